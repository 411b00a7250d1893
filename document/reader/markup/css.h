/* The part of CSS that says whether text shows, and on which line. Selectors are made of element
 * names, classes and ids, with the descendant and child combinators; any other is ignored. */
#ifndef DOCUMENT_READER_MARKUP_CSS_H
#define DOCUMENT_READER_MARKUP_CSS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_ELEMENT_CLASSES = 32 };

typedef enum {
    DISPLAY_INLINE = 1,
    DISPLAY_NONE,
    DISPLAY_INLINE_BLOCK,
    DISPLAY_BLOCK,
    DISPLAY_FLEX,
    DISPLAY_TABLE,
    DISPLAY_ROW,
    DISPLAY_CELL,
} Display;

typedef enum {
    CSS_DISPLAY, /* a Display; each of the others is CSS_NO or CSS_YES */
    CSS_INVISIBLE,
    CSS_TRANSPARENT,
    CSS_TINY_FONT,
    CSS_NO_HEIGHT,
    CSS_CLIPPED,
    CSS_OFF_SCREEN,
    CSS_STRUCK,
    CSS_RAISED,
    CSS_PREFORMATTED,
    CSS_FLOATED,
    CSS_FLEX_COLUMN,
    CSS_PROPERTIES,
} CssProperty;

enum { CSS_UNSET, CSS_NO, CSS_YES };

typedef struct {
    uint8_t values[CSS_PROPERTIES];
} CssStyle;

/* Names are hashes, and 0 is none. */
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
/* What the rules and the style attribute, which may be NULL, declare for the element itself. */
CssStyle css_style(const StyleSheet *sheet, const CssElement *element, const char *attribute);
void css_free(StyleSheet *sheet);

#endif
