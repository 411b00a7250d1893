/* Decodes a page, and rewrites what a browser reads and libxml2 does not. */
#include "document/reader/markup/html_source.h"

#include <glib.h>
#include <libxml/HTMLparser.h>
#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/charset.h"
#include "document/text.h"

enum { MAX_PRESCAN_BYTES = 8192, MAX_ENTITY_BYTES = 20 };

/* The names that HTML 5 added for punctuation, spaces and marks. */
static const struct {
    const char *name;
    unsigned character;
} ENTITIES[] = {
    {"AMP", '&'},        {"LT", '<'},
    {"GT", '>'},         {"QUOT", '"'},
    {"Tab", '\t'},       {"NewLine", '\n'},
    {"excl", '!'},       {"num", '#'},
    {"dollar", '$'},     {"percnt", '%'},
    {"lpar", '('},       {"rpar", ')'},
    {"ast", '*'},        {"plus", '+'},
    {"comma", ','},      {"period", '.'},
    {"sol", '/'},        {"colon", ':'},
    {"semi", ';'},       {"equals", '='},
    {"quest", '?'},      {"commat", '@'},
    {"lsqb", '['},       {"lbrack", '['},
    {"rsqb", ']'},       {"rbrack", ']'},
    {"bsol", '\\'},      {"lowbar", '_'},
    {"vert", '|'},       {"verbar", '|'},
    {"half", U'½'},      {"hyphen", U'‐'},
    {"dash", U'‐'},      {"numero", U'№'},
    {"check", U'✓'},     {"checkmark", U'✓'},
    {"cross", U'✗'},     {"phone", U'☎'},
    {"bullet", U'•'},    {"centerdot", U'·'},
    {"star", U'☆'},      {"starf", U'★'},
    {"numsp", 0x2007},   {"hairsp", 0x200A},
    {"NoBreak", 0x2060}, {"ZeroWidthSpace", 0x200B},
};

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

static unsigned named_character(const char *name, bool has_semicolon) {
    for (size_t i = 0; has_semicolon && i < G_N_ELEMENTS(ENTITIES); i++)
        if (strcmp(name, ENTITIES[i].name) == 0)
            return ENTITIES[i].character;
    /* The names of Latin-1 need no semicolon. */
    const htmlEntityDesc *entity = has_semicolon ? NULL : htmlEntityLookup((const xmlChar *)name);
    return entity && entity->value <= 0xFF ? entity->value : 0;
}

/* Each of these appends what starts at `at`, or some of it, and returns the rest. */

static const char *rewrite_named_reference(const char *at, Buffer *source) {
    char name[MAX_ENTITY_BYTES] = "";
    size_t length = 0;
    for (; length + 1 < sizeof name && g_ascii_isalnum(at[1 + length]); length++)
        name[length] = at[1 + length];
    bool has_semicolon = at[1 + length] == ';';
    unsigned character = length ? named_character(name, has_semicolon) : 0;
    if (!character) {
        buffer_add_text(source, "&");
        return at + 1;
    }
    buffer_printf(source, "&#%u;", character);
    return at + 1 + length + has_semicolon;
}

/* The numbers of the C1 controls mean the characters of windows-1252. */
static const char *rewrite_numeric_reference(const char *at, Buffer *source) {
    bool is_hex = g_ascii_tolower(at[2]) == 'x';
    char *end;
    unsigned long number = strtoul(at + 2 + is_hex, &end, is_hex ? 16 : 10);
    if (number >= 0x80 && number <= 0x9F)
        plain_text_decode(&(char){(char)number}, 1, "windows-1252", source, &(Error){0});
    else if (end > at + 2 + is_hex)
        buffer_printf(source, "&#%lu;", number);
    else
        buffer_add_text(source, "&amp;#");
    return end > at + 2 + is_hex ? end + (*end == ';') : at + 2;
}

static bool starts_tag(const char *at, const char *tag) {
    return g_ascii_strncasecmp(at, tag, strlen(tag)) == 0 && strchr(" \t\r\n/>", at[strlen(tag)]);
}

/* What follows the next `closer`, or the end. */
static const char *past(const char *at, const char *closer) {
    size_t length = strlen(closer);
    while (*at && g_ascii_strncasecmp(at, closer, length) != 0)
        at++;
    return *at ? at + length : at;
}

/* libxml2 would end a script at any closing tag, and the page at its own. */
static const char *rewrite_markup(const char *at, Buffer *source) {
    if (strncmp(at, "<!--", 4) == 0)
        return past(at + 2, "-->");
    if (starts_tag(at, "<script")) {
        const char *content = past(at, ">");
        return content[-2] == '/' ? content : past(past(content, "</script"), ">");
    }
    /* Office's "<![if ...]>" is a comment. */
    if (at[1] == '?' || strncmp(at, "<![", 3) == 0 || starts_tag(at, "</html") ||
        starts_tag(at, "</body"))
        return past(at, ">");
    if (starts_tag(at, "<style")) {
        const char *end = past(at, "</style");
        buffer_add(source, at, (size_t)(end - at));
        return end;
    }
    bool is_tag = g_ascii_isalpha(at[1]) || at[1] == '/' || at[1] == '!';
    buffer_add_text(source, is_tag ? "<" : "&lt;");
    /* It would also take Office's "o:p" for a paragraph. */
    for (at++; is_tag && (g_ascii_isalnum(*at) || *at == '/' || *at == ':'); at++)
        buffer_add(source, *at == ':' ? "-" : at, 1);
    return at;
}

bool html_source_decode(Bytes bytes, const char *declared, const char *otherwise, Buffer *source,
                        Error *error) {
    g_autofree char *own = declared ? NULL : own_charset(bytes);
    const char *encoding = declared ? declared : charset_encoding(own, otherwise);
    Buffer text = {0};
    bool is_decoded = plain_text_decode(bytes.data, bytes.length, encoding, &text, error);
    for (const char *at = is_decoded ? text.data : ""; *at;) {
        size_t length = strcspn(at, "&<");
        buffer_add(source, at, length);
        at += length;
        if (*at == '<')
            at = rewrite_markup(at, source);
        else if (*at == '&')
            at = (at[1] == '#' ? rewrite_numeric_reference : rewrite_named_reference)(at, source);
    }
    buffer_free(&text);
    return is_decoded && (buffer_add_text(source, "\n") || fail_memory(error));
}
