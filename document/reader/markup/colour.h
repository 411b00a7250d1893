/* Tells text that cannot be seen for its colour or its size. What is in doubt counts as seen. */
#ifndef DOCUMENT_READER_MARKUP_COLOUR_H
#define DOCUMENT_READER_MARKUP_COLOUR_H

#include <stdbool.h>
#include <stdint.h>

/* One of these, or COLOUR_BLACK plus 0xRRGGBB. */
typedef uint32_t Colour;
enum {
    COLOUR_UNSET,
    COLOUR_CLEAR,
    COLOUR_UNKNOWN, /* a picture, a blend, or one that is chosen to contrast */
    COLOUR_BLACK = 0x1000000,
    COLOUR_WHITE = 0x1FFFFFF,
};

/* In points. Text of this size is a speck. */
#define MAX_UNSEEN_SIZE 1.5F

/* From "RGB", "RRGGBB" or "AARRGGBB" after an optional "#", or from a name. Unset for NULL. */
Colour colour_parse(const char *text);
/* `own` unless it is unset or clear. */
Colour colour_over(Colour own, Colour behind);
bool colour_hides(Colour ink, Colour backdrop);

#endif
