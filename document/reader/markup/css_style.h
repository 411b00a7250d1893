/* The properties of CSS that are read, and their values. */
#ifndef DOCUMENT_READER_MARKUP_CSS_STYLE_H
#define DOCUMENT_READER_MARKUP_CSS_STYLE_H

#include <stdint.h>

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

#endif
