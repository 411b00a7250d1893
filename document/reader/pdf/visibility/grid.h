/* Finds the glyphs in an area of a page, in a time that does not grow with the page's others. */
#ifndef DOCUMENT_READER_PDF_VISIBILITY_GRID_H
#define DOCUMENT_READER_PDF_VISIBILITY_GRID_H

#include "document/reader/pdf/content/content.h"

/* Starts as {0}. It is valid until glyphs are added to the content. */
typedef struct {
    Glyph *glyphs;
    fz_point corner, scale; /* from the page to cells */
    int side;               /* in cells */
    uint32_t *starts;       /* [side * side + 1], into `entries` */
    struct GridEntry *entries;
    Glyph **found; /* the result of the last search */
} Grid;

/* May be called again on the same grid. */
void grid_build(fz_context *context, Grid *grid, Content *content);
/* Puts the glyphs whose centres lie in the area into `found`, and returns their count. */
size_t grid_find(Grid *grid, fz_rect area);
void grid_free(fz_context *context, Grid *grid);

#endif
