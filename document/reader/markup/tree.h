/* Parses XML into libxml2's tree, and finds things in it. No entity, DTD, file or URL is
 * ever loaded. Names are compared without their namespace, and any node may be NULL. */
#ifndef DOCUMENT_READER_MARKUP_TREE_H
#define DOCUMENT_READER_MARKUP_TREE_H

#include <glib.h>
#include <libxml/tree.h>

#include "document/reader/reader.h"

enum { MAX_ELEMENT_DEPTH = 1000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* Sees each element that has one of the names, as in xml_is_any, as soon as it ends. Its content is
 * then freed, so that a long list needs little memory. */
typedef struct {
    const char *names;
    void (*visit)(void *context, const xmlNode *element);
    void *context;
} ElementVisitor;

/* NULL if the XML is malformed, is nested too deeply or declares entities. `visitor` may be NULL.
 */
xmlDoc *xml_parse(Bytes bytes, const ElementVisitor *visitor, Error *error);

const xmlNode *xml_root(const xmlDoc *tree);
const char *xml_name(const xmlNode *element);
bool xml_is(const xmlNode *node, const char *name);
/* `names` has a space before and after each name. */
bool xml_is_any(const xmlNode *node, const char *names);
/* The first child and the next sibling with that name, or with any if it is NULL. */
const xmlNode *xml_child(const xmlNode *parent, const char *name);
const xmlNode *xml_next(const xmlNode *element, const char *name);
/* The first element with that name at any depth below `parent`. */
const xmlNode *xml_find(const xmlNode *parent, const char *name);
/* The text before the element's first child element; NULL without an element. */
const char *xml_text(const xmlNode *element);
/* NULL if it is missing. */
const char *xml_attribute(const xmlNode *element, const char *name);
bool xml_attribute_is(const xmlNode *element, const char *name, const char *value);
/* `otherwise` if it is missing. It is clamped to a billion either way. */
long xml_integer(const xmlNode *element, const char *name, long otherwise);
/* "1", "true" and "on" are true; `otherwise` if it is missing. */
bool xml_flag(const xmlNode *element, const char *name, bool otherwise);

#define FOR_CHILDREN(child, parent, name)                                                          \
    for (const xmlNode *(child) = xml_child(parent, name); (child); (child) = xml_next(child, name))

#endif
