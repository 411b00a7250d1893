/* Decodes a page, has Gumbo parse it, and copies the tree. */
#include "document/reader/markup/html_tree.h"

#include <gumbo.h>
#include <string.h>

#include "document/reader/markup/charset.h"
#include "document/text.h"

enum { MAX_PRESCAN_BYTES = 8192 };

/* The label in a meta element or an XML declaration, or NULL. The caller frees it. */
static char *own_charset(Bytes bytes) {
    g_autofree char *head = g_strndup(bytes.data, MIN(bytes.length, MAX_PRESCAN_BYTES));
    g_autoptr(GRegex) pattern =
        g_regex_new("<!--.*?-->(*SKIP)(*FAIL)|<(?:meta\\s[^<>]*?charset|\\?xml\\s[^<>]*?encoding)"
                    "\\s*=\\s*[\"']?([\\w.:-]+)",
                    G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *label = g_regex_match(pattern, head, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    /* A label that was found as ASCII is not in UTF-16. */
    if (label && g_ascii_strncasecmp(label, "utf-16", 6) == 0)
        g_clear_pointer(&label, g_free);
    return label;
}

static char *replace(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    return result ? result : g_strdup(text);
}

/* An element that stays open would swallow the rest of the page: one that closes itself as in
 * XHTML, or a dialog, which Gumbo does not know, around an open paragraph. The caller frees the
 * text. */
static char *close_elements(const char *text) {
    g_autofree char *closed = replace(text,
                                      g_str_has_prefix(text, "<?xml")
                                          ? "<(?!br\\b)([a-z]++[1-6]?+)(\\s[^<>]*)?/>"
                                          : "<(script|style|title|textarea|iframe)(\\s[^<>]*)?/>",
                                      "<\\1\\2></\\1>");
    return replace(closed, "</dialog>", "</p>\\0");
}

/* Gumbo would free its tree by a recursion as deep as the tree, so its memory is kept in a ring. */
typedef struct Block {
    struct Block *previous, *next;
} Block;

static void *allocate(void *head, size_t size) {
    Block *block = g_malloc(sizeof *block + size), *ring = head;
    *block = (Block){ring, ring->next};
    ring->next = ring->next->previous = block;
    return block + 1;
}

static void release(void *head G_GNUC_UNUSED, void *memory) {
    Block *block = memory ? (Block *)memory - 1 : NULL;
    if (block) {
        block->previous->next = block->next;
        block->next->previous = block->previous;
    }
    g_free(block);
}

static xmlNode *copy_element(xmlDoc *tree, const GumboElement *element) {
    GumboStringPiece tag = element->original_tag;
    if (element->tag == GUMBO_TAG_UNKNOWN && tag.length > 0)
        gumbo_tag_from_original_text(&tag);
    g_autofree char *name = element->tag == GUMBO_TAG_UNKNOWN && tag.length > 0
                                ? g_ascii_strdown(tag.data, (gssize)tag.length)
                                : g_strdup(gumbo_normalized_tagname(element->tag));
    xmlNode *copy = xmlNewDocNode(tree, NULL, (const xmlChar *)name, NULL);
    for (unsigned i = 0; copy && i < element->attributes.length; i++) {
        const GumboAttribute *attribute = element->attributes.data[i];
        xmlNewProp(copy, (const xmlChar *)attribute->name, (const xmlChar *)attribute->value);
    }
    return copy;
}

static bool copy_node(xmlNode *parent, const GumboNode *node, int depth, Error *error) {
    if (node->type == GUMBO_NODE_COMMENT)
        return true;
    if (depth > MAX_ELEMENT_DEPTH)
        return fail(error,
                    "the HTML cannot be read: its elements are nested too deeply; print it to PDF");
    bool is_element = node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE;
    xmlNode *copy = is_element ? copy_element(parent->doc, &node->v.element)
                               : xmlNewDocText(parent->doc, (const xmlChar *)node->v.text.text);
    if (!copy || !xmlAddChild(parent, copy))
        return fail_memory(error);
    for (unsigned i = 0; is_element && i < node->v.element.children.length; i++)
        if (!copy_node(copy, node->v.element.children.data[i], depth + 1, error))
            return false;
    return true;
}

static xmlDoc *parse(const char *source, Error *error) {
    Block ring = {&ring, &ring};
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = &ring;
    options.max_errors = 0;
    const GumboOutput *output = gumbo_parse_with_options(&options, source, strlen(source));
    xmlDoc *tree = xmlNewDoc(NULL);
    if (tree && output->document->v.document.doc_type_quirks_mode != GUMBO_DOCTYPE_QUIRKS)
        xmlCreateIntSubset(tree, (const xmlChar *)"html", NULL, NULL);
    if (!(tree ? copy_node((xmlNode *)tree, output->root, 0, error) : fail_memory(error)))
        g_clear_pointer(&tree, xmlFreeDoc);
    for (Block *block = ring.next, *next; block != &ring; block = next) {
        next = block->next;
        g_free(block);
    }
    return tree;
}

static size_t count_tags(const char *lower, const char *start) {
    size_t count = 0, length = strlen(start);
    for (const char *at = lower; (at = strstr(at, start)); at += length)
        count += !g_ascii_isalnum(at[length]);
    return count;
}

/* End tags may be left out, so their lack alone shows nothing. A page is cut short if it also ends
 * within a tag or a table, or, having opened its body, within a block or a text. */
static bool lacks_its_end(const char *source) {
    g_autofree char *lower = g_strchomp(g_ascii_strdown(source, -1));
    const char *tag = strrchr(lower, '<');
    if (!tag || count_tags(lower, "</body") + count_tags(lower, "</html") > 0)
        return false;
    bool is_in_tag =
        !strchr(tag, '>') && (!tag[1] || g_ascii_isalpha(tag[1]) || strchr("/!", tag[1]));
    if (is_in_tag || count_tags(lower, "<table") > count_tags(lower, "</table"))
        return true;
    return count_tags(lower, "<body") + count_tags(lower, "<html") > 0 &&
           (!g_str_has_suffix(lower, ">") ||
            count_tags(lower, "<div") > count_tags(lower, "</div"));
}

xmlDoc *html_parse(Bytes bytes, const char *declared, const char *otherwise, bool *is_cut_short,
                   Error *error) {
    g_autofree char *own = declared ? NULL : own_charset(bytes);
    const char *encoding = declared ? declared : charset_encoding(own, otherwise);
    Buffer text = {0};
    g_autofree char *source = plain_text_decode(bytes.data, bytes.length, encoding, &text, error)
                                  ? close_elements(text.length ? text.data : "")
                                  : NULL;
    buffer_free(&text);
    if (is_cut_short)
        *is_cut_short = source && lacks_its_end(source);
    return source ? parse(source, error) : NULL;
}
