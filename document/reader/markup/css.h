/* The part of CSS that says whether text shows, and on which line. Selectors are made of element
 * names, classes, ids, attributes and places among siblings, with the descendant and child
 * combinators and ::before and ::after; any other is ignored. */
#ifndef DOCUMENT_READER_MARKUP_CSS_H
#define DOCUMENT_READER_MARKUP_CSS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ELEMENT_CLASSES = 64 };

typedef enum {
    DISPLAY_INLINE = 1,
    DISPLAY_NONE,
    DISPLAY_INLINE_BLOCK,
    DISPLAY_BLOCK,
    DISPLAY_FLEX,
    DISPLAY_GRID,
    DISPLAY_TABLE,
    DISPLAY_ROW,
    DISPLAY_CELL,
} Display;

typedef enum {
    CSS_DISPLAY,   /* a Display */
    CSS_INK,       /* a Colour */
    CSS_BACKDROP,  /* a Colour */
    CSS_FONT_SIZE, /* in hundredths of a point, or CSS_RELATIVE plus a percentage */
    CSS_COLUMNS,   /* of a grid */
    CSS_CONTENT,   /* this and the next two are GQuarks of text */
    CSS_BEFORE,
    CSS_AFTER,
    CSS_PATTERNED, /* from here on each is CSS_NO or CSS_YES */
    CSS_POSITIONED,
    CSS_INVISIBLE,
    CSS_TRANSPARENT,
    CSS_NO_HEIGHT,
    CSS_NO_WIDTH,
    CSS_CLIPPED,
    CSS_CLIPPED_AWAY,
    CSS_SPACE_BEFORE,
    CSS_SPACE_AFTER,
    CSS_OFF_SCREEN,
    CSS_STRUCK,
    CSS_RAISED,
    CSS_PREFORMATTED,
    CSS_FLOATED,
    CSS_FLEX_COLUMN,
    CSS_PROPERTIES,
} CssProperty;

enum { CSS_UNSET, CSS_NO, CSS_YES };
enum { CSS_RELATIVE = 1 << 28, CSS_UNKNOWN_SIZE = 1 << 29 };

typedef struct {
    uint32_t values[CSS_PROPERTIES];
} CssStyle;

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
