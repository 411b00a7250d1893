/* The part of CSS that says whether text shows, and on which line. Selectors are made of element
 * names, classes, ids, attributes and places among siblings, with the descendant and child
 * combinators and ::before and ::after; any other is ignored. */
#ifndef DOCUMENT_READER_MARKUP_CSS_H
#define DOCUMENT_READER_MARKUP_CSS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "document/reader/markup/css_style.h"

enum { MAX_ELEMENT_CLASSES = 64 };

/* Names are hashes, and 0 is none. Attributes and places among siblings count as classes. */
typedef struct CssElement {
    const struct CssElement *parent;
    uint64_t name, id, classes[MAX_ELEMENT_CLASSES];
    int class_count;
} CssElement;

typedef struct StyleSheet StyleSheet;

StyleSheet *css_new(void);
void css_add_rules(StyleSheet *sheet, const char *text);
/* Whether a media query holds on a wide screen. */
bool css_media_applies(const char *query);
/* `name` is in lower case. Each of the others may be NULL. */
CssElement css_element(const CssElement *parent, const char *name, const char *id,
                       const char *classes);
void css_add_attribute(CssElement *element, const char *name, const char *value);
/* Places count from 1. */
void css_add_place(CssElement *element, size_t place, bool is_last);
/* Whether the sheet has rules that were not followed and that may colour something. */
bool css_has_unknown_colours(const StyleSheet *sheet);
/* What the rules and the style attribute, which may be NULL, declare for the element itself. */
CssStyle css_style(const StyleSheet *sheet, const CssElement *element, const char *attribute);
void css_free(StyleSheet *sheet);

#endif
