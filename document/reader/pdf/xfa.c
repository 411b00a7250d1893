/* Reads the values of an XFA form from its datasets, with the captions of its template. */
#include "document/reader/pdf/xfa.h"

#include <libxml/hash.h>
#include <libxml/parser.h>
#include <string.h>

#define MAX_XFA_BYTES (64 << 20)

typedef struct {
    PdfFile *file;
    Buffer xml;
    xmlHashTable *fields; /* from a name to its field in the template, or to the root if several */
    xmlNode *root;
    Buffer *text;
} Form;

/* The form is one stream, or an array of the names and streams of its parts. */
static void load_parts(fz_context *context, void *state) {
    Form *form = state;
    pdf_obj *parts = file_lookup(form->file, "AcroForm/XFA");
    if (!pdf_is_array(context, parts))
        file_read_stream(form->file, parts, MAX_XFA_BYTES, &form->xml);
    for (int i = 1; i < pdf_array_len(context, parts); i += 2)
        file_read_stream(form->file, pdf_array_get(context, parts, i), MAX_XFA_BYTES, &form->xml);
}

static bool is_named(const xmlNode *node, const char *name) {
    return strcmp((const char *)node->name, name) == 0;
}

static xmlNode *find_child(xmlNode *parent, const char *name) {
    xmlNode *child = xmlFirstElementChild(parent);
    while (child && !is_named(child, name))
        child = xmlNextElementSibling(child);
    return child;
}

static void index_fields(Form *form, xmlNode *parent) {
    for (xmlNode *node = xmlFirstElementChild(parent); node; node = xmlNextElementSibling(node)) {
        xmlChar *name = is_named(node, "field") ? xmlGetProp(node, (const xmlChar *)"name") : NULL;
        if (name)
            xmlHashUpdateEntry(form->fields, name,
                               xmlHashLookup(form->fields, name) ? form->root : node, NULL);
        else
            index_fields(form, node);
        xmlFree(name);
    }
}

/* Appends the text within the node, with single spaces between its words. */
static void add_words(Buffer *out, size_t start, const xmlNode *node) {
    for (const xmlNode *child = node ? node->children : NULL; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE)
            add_words(out, start, child);
        if (child->type != XML_TEXT_NODE)
            continue;
        const char *at = (const char *)child->content;
        for (size_t length; at += strspn(at, " \t\r\n"), *at; at += length) {
            length = strcspn(at, " \t\r\n");
            buffer_add_text(out, out->length > start ? " " : "");
            buffer_add(out, at, length);
        }
    }
}

static bool is_value(xmlNode *node) {
    xmlNode *child = xmlFirstElementChild(node);
    return !child || is_named(child, "body"); /* rich text */
}

/* Returns whether the field is filled and visible. */
static bool add_field(Form *form, xmlNode *node, const char *separator) {
    Buffer *text = form->text;
    xmlNode *field = xmlHashLookup(form->fields, node->name);
    xmlNode *widget = xmlFirstElementChild(find_child(field, "ui"));
    if (widget && (is_named(widget, "imageEdit") || is_named(widget, "passwordEdit")))
        return false;
    size_t before = text->length;
    buffer_add_text(text, separator);
    size_t start = text->length;
    add_words(text, start, find_child(find_child(field, "caption"), "value"));
    if (text->length == start)
        buffer_add_text(text, (const char *)node->name);
    buffer_add_text(text, !text->failed && text->data[text->length - 1] == ':' ? " " : ": ");
    start = text->length;
    add_words(text, start, node);
    if (text->length == start) {
        buffer_truncate(text, before);
        return false;
    }
    if (widget && is_named(widget, "checkButton") && text->length == start + 1 &&
        strchr("01", text->data[start])) {
        bool is_ticked = text->data[start] == '1';
        buffer_truncate(text, start);
        buffer_add_text(text, is_ticked ? "[x]" : "[ ]");
    }
    return true;
}

static bool is_repeated(xmlNode *node) {
    xmlNode *before = xmlPreviousElementSibling(node), *after = xmlNextElementSibling(node);
    return (before && xmlStrEqual(before->name, node->name)) ||
           (after && xmlStrEqual(after->name, node->name));
}

static void add_group(Form *form, xmlNode *group) {
    bool is_row = is_repeated(group), has_open_line = false;
    for (xmlNode *node = xmlFirstElementChild(group); node; node = xmlNextElementSibling(node)) {
        if (is_value(node)) {
            has_open_line |= add_field(form, node, !has_open_line ? "" : is_row ? "  " : "\n");
        } else {
            buffer_add_text(form->text, has_open_line ? "\n" : "");
            has_open_line = false;
            add_group(form, node);
        }
    }
    buffer_add_text(form->text, has_open_line ? "\n" : "");
}

static bool read_xml(Form *form) {
    xmlDoc *xml = xmlReadMemory(form->xml.data, (int)form->xml.length, NULL, NULL,
                                XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                                    XML_PARSE_NOCDATA);
    form->root = xmlDocGetRootElement(xml);
    form->fields = xmlHashCreate(0);
    bool is_parsed = form->root && form->fields && !xml->intSubset;
    if (is_parsed) {
        index_fields(form, find_child(form->root, "template"));
        xmlNode *datasets =
            is_named(form->root, "datasets") ? form->root : find_child(form->root, "datasets");
        xmlNode *data = find_child(datasets, "data");
        if (data)
            add_group(form, data);
    } else {
        fz_strlcpy(form->file->damage, "its XML is malformed", sizeof form->file->damage);
    }
    xmlHashFree(form->fields, NULL);
    xmlFreeDoc(xml);
    return is_parsed;
}

bool xfa_read(PdfFile *file, Buffer *text) {
    Form form = {.file = file, .text = text};
    bool is_read = file_try(file, load_parts, &form) && read_xml(&form);
    buffer_free(&form.xml);
    return is_read;
}
