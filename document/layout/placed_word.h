/* A word with its place, as a reader gives it to the layout. */
#ifndef DOCUMENT_LAYOUT_PLACED_WORD_H
#define DOCUMENT_LAYOUT_PLACED_WORD_H

#include "document/document.h"

/* A run of characters without spaces, in logical order, on the upright page. Places are in the
 * page's units, from its top left. */
typedef struct {
    const char *text; /* UTF-8 */
    size_t length;
    float x0, y0, x1, y1;
    float baseline;
    float size;       /* of its font, or of its line of OCR */
    float confidence; /* 1 unless it comes from OCR */
    bool starts_cell; /* however near the word on its left is */
} PlacedWord;

#endif
