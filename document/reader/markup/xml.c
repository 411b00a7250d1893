/* Writes XML as lines of "name: value". The fields of a record share one line. */
#include "document/reader/markup/xml.h"

#include <string.h>

#include "document/text.h"

enum { MIN_BASE64_BYTES = 256, MIN_BASE64_LINE = 60 };

static bool is_base64(const char *text) {
    size_t count = 0, runs = 0;
    bool has_letter = false;
    for (const char *at = text; *at; at++) {
        if (g_ascii_isspace(*at))
            continue;
        if (!g_ascii_isalnum(*at) && !strchr("+/=", *at))
            return false;
        count++;
        runs += at == text || g_ascii_isspace(at[-1]);
        has_letter |= g_ascii_isalpha(*at);
    }
    return has_letter && count >= MIN_BASE64_BYTES && count >= (runs - 1) * MIN_BASE64_LINE;
}

bool xml_is_opaque(const xmlNode *element) {
    return (element->ns && xmlStrstr(element->ns->href, (const xmlChar *)"/xmldsig#")) ||
           g_str_has_suffix(xml_name(element), "BinaryObject") ||
           (!xml_child(element, NULL) && is_base64(xml_text(element)));
}

static void write_label(const xmlChar *name, Writer *writer) {
    writer_add(writer, (const char *)name, TEXT_COLLAPSED);
    writer_add(writer, ": ", TEXT_COLLAPSED);
}

static void write_attributes(const xmlNode *element, Writer *writer) {
    for (const xmlAttr *at = element->properties; at; at = at->next) {
        const char *value = at->children ? (const char *)at->children->content : NULL;
        bool is_schema = at->ns && xmlStrstr(at->ns->href, (const xmlChar *)"XMLSchema-instance");
        if (value && *value && !is_schema && !is_base64(value)) {
            writer_gap(writer, GAP_CELL);
            write_label(at->name, writer);
            writer_add(writer, value, TEXT_COLLAPSED);
        }
    }
}

static bool has_own_text(const xmlNode *element) {
    for (const xmlNode *child = element->children; child; child = child->next)
        if (child->type == XML_TEXT_NODE &&
            !plain_text_is_blank((const char *)child->content, (size_t)xmlStrlen(child->content)))
            return true;
    return false;
}

/* Elements within text mark parts of it, and get no label. */
static void write_mixed_content(const xmlNode *element, Writer *writer) {
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_TEXT_NODE) {
            writer_add(writer, (const char *)child->content, TEXT_COLLAPSED);
        } else if (xml_is(child, NULL) && !xml_is_opaque(child)) {
            writer_gap(writer, GAP_SPACE);
            write_mixed_content(child, writer);
            /* An empty one marks nothing: its attributes are all that it says. */
            if (!child->children && child->properties) {
                write_label(child->name, writer);
                write_attributes(child, writer);
            }
            writer_gap(writer, GAP_SPACE);
        }
    }
}

static bool is_record(const xmlNode *element) {
    FOR_CHILDREN(child, element, NULL) {
        if (xml_child(child, NULL) || child->properties)
            return false;
    }
    return xml_is(element->parent, NULL);
}

void xml_write(const xmlNode *element, Writer *writer) {
    bool has_text = has_own_text(element);
    if (xml_is_opaque(element) || (!has_text && !element->properties && !xml_child(element, NULL)))
        return;
    write_label(element->name, writer);
    if (has_text)
        write_mixed_content(element, writer);
    write_attributes(element, writer);
    if (has_text)
        return;
    bool shares_line = is_record(element);
    FOR_CHILDREN(child, element, NULL) {
        writer_gap(writer, shares_line ? GAP_CELL : GAP_LINE);
        xml_write(child, writer);
    }
    /* An empty line shows where a group of several lines ends. */
    writer_gap(writer, shares_line ? GAP_LINE : GAP_PARAGRAPH);
}
