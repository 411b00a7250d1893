/* Runs libxml2's parser with everything external turned off. */
#include "document/reader/markup/tree.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ElementVisitor *visitor;
    Error *error;
    bool has_failed;
} Parse;

static void stop(xmlParserCtxt *parser, const char *cause) {
    Parse *parse = parser->_private;
    if (!parse->has_failed)
        error_set(parse->error, "%s", cause);
    parse->has_failed = true;
    xmlStopParser(parser);
}

static bool may_descend(xmlParserCtxt *parser) {
    if (parser->nodeNr < MAX_ELEMENT_DEPTH)
        return true;
    stop(parser, "its elements are nested too deeply");
    return false;
}

static void start_xml_element(void *parser, const xmlChar *name, const xmlChar *prefix,
                              const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                              int attribute_count, int defaulted_count,
                              const xmlChar **attributes) {
    if (may_descend(parser))
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces,
                              attribute_count, defaulted_count, attributes);
}

static void end_xml_element(void *context, const xmlChar *name, const xmlChar *prefix,
                            const xmlChar *uri) {
    xmlParserCtxt *parser = context;
    const ElementVisitor *visitor = ((Parse *)parser->_private)->visitor;
    if (visitor && xml_is_any(parser->node, visitor->names)) {
        visitor->visit(visitor->context, parser->node);
        xmlNodeSetContent(parser->node, NULL);
    }
    xmlSAX2EndElementNs(parser, name, prefix, uri);
}

static void refuse_entity(void *parser, const xmlChar *name G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                          const xmlChar *public_id G_GNUC_UNUSED,
                          const xmlChar *system_id G_GNUC_UNUSED, xmlChar *content G_GNUC_UNUSED) {
    stop(parser, "it declares entities, which are not expanded");
}

/* Keeps the first fatal error. Later releases of libxml2 make `problem` const, hence the cast where
 * this is installed. */
static void note_error(void *context, const xmlError *problem) {
    Parse *parse = ((xmlParserCtxt *)context)->_private;
    if (problem->level != XML_ERR_FATAL || parse->has_failed)
        return;
    const char *message = problem->message ? problem->message : "";
    g_autofree char *valid = g_utf8_make_valid(message, (gssize)strcspn(message, "\n"));
    error_set(parse->error, "line %d: %s", problem->line, valid);
    parse->has_failed = true;
}

static void ignore_message(void *context G_GNUC_UNUSED, const char *format G_GNUC_UNUSED, ...) {}

static xmlDoc *finish(xmlParserCtxt *parser, xmlDoc *tree) {
    Parse *parse = parser->_private;
    if (!tree || parser->errNo == XML_ERR_NO_MEMORY)
        stop(parser, "it cannot be parsed");
    xmlFreeParserCtxt(parser);
    if (!parse->has_failed)
        return tree;
    xmlFreeDoc(tree);
    return NULL;
}

/* The option HUGE admits long texts. Depth and entities, which it also frees, are limited here. */
xmlDoc *xml_parse(Bytes bytes, const ElementVisitor *visitor, Error *error) {
    xmlParserCtxt *parser = bytes.length <= INT_MAX ? xmlNewParserCtxt() : NULL;
    if (!parser)
        return (void)fail_memory(error), NULL;
    while (bytes.length > 0 && g_ascii_isspace(*bytes.data))
        bytes = (Bytes){bytes.data + 1, bytes.length - 1};
    Parse parse = {visitor, error, false};
    parser->_private = &parse;
    parser->sax->startElementNs = start_xml_element;
    parser->sax->endElementNs = end_xml_element;
    parser->sax->entityDecl = refuse_entity;
    parser->sax->serror = (xmlStructuredErrorFunc)note_error;
    parser->sax->externalSubset = NULL;
    parser->sax->comment = NULL;
    parser->sax->processingInstruction = NULL;
    xmlSetGenericErrorFunc(NULL, ignore_message);
    return finish(parser, xmlCtxtReadMemory(parser, bytes.data, (int)bytes.length, NULL, NULL,
                                            XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_HUGE |
                                                XML_PARSE_COMPACT));
}

const xmlNode *xml_root(const xmlDoc *tree) {
    return tree ? xmlDocGetRootElement(tree) : NULL;
}

const char *xml_name(const xmlNode *element) {
    return element ? (const char *)element->name : "";
}

bool xml_is(const xmlNode *node, const char *name) {
    return node && node->type == XML_ELEMENT_NODE && (!name || strcmp(xml_name(node), name) == 0);
}

bool xml_is_any(const xmlNode *node, const char *names) {
    if (!xml_is(node, NULL))
        return false;
    const char *name = xml_name(node);
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static const xmlNode *first_from(const xmlNode *node, const char *name) {
    while (node && !xml_is(node, name))
        node = node->next;
    return node;
}

const xmlNode *xml_child(const xmlNode *parent, const char *name) {
    return parent ? first_from(parent->children, name) : NULL;
}

const xmlNode *xml_next(const xmlNode *element, const char *name) {
    return element ? first_from(element->next, name) : NULL;
}

const xmlNode *xml_find(const xmlNode *parent, const char *name) {
    FOR_CHILDREN(child, parent, NULL) {
        const xmlNode *found = xml_is(child, name) ? child : xml_find(child, name);
        if (found)
            return found;
    }
    return NULL;
}

static const char *text_of(const xmlNode *node) {
    bool is_text = node && (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE);
    return is_text && node->content ? (const char *)node->content : "";
}

const char *xml_text(const xmlNode *element) {
    return element ? text_of(element->children) : NULL;
}

const char *xml_attribute(const xmlNode *element, const char *name) {
    for (const xmlAttr *at = xml_is(element, NULL) ? element->properties : NULL; at; at = at->next)
        if (strcmp((const char *)at->name, name) == 0)
            return text_of(at->children);
    return NULL;
}

bool xml_attribute_is(const xmlNode *element, const char *name, const char *value) {
    const char *found = xml_attribute(element, name);
    return found && value && g_ascii_strcasecmp(found, value) == 0;
}

long xml_integer(const xmlNode *element, const char *name, long otherwise) {
    enum { MAX_INTEGER = 1000000000 }; /* so that sums fit a long of 32 bits */
    const char *text = xml_attribute(element, name);
    long value = text ? strtol(text, NULL, 10) : otherwise;
    return CLAMP(value, -MAX_INTEGER, MAX_INTEGER);
}

bool xml_flag(const xmlNode *element, const char *name, bool otherwise) {
    const char *text = xml_attribute(element, name);
    return text ? !strcmp(text, "1") || !strcmp(text, "true") || !strcmp(text, "on") : otherwise;
}
