/* Finds the parts of a page that may hold writing but have no usable text. */
#ifndef DOCUMENT_READER_PDF_OCR_REGIONS_H
#define DOCUMENT_READER_PDF_OCR_REGIONS_H

#include "document/reader/pdf/text/frame.h"
#include "document/reader/pdf/visibility/grid.h"

typedef enum {
    REGION_SCAN,    /* the whole page, which may lie any way up */
    REGION_INSET,   /* a large picture beside text, which may lie any way up */
    REGION_PICTURE, /* any other picture, the same way up as the page's text */
    REGION_CURVES,
    REGION_GLYPHS, /* unreadable ones */
} RegionKind;

typedef struct {
    RegionKind kind;
    fz_rect box;
    float resolution; /* of its pictures in pixels a point, or 0 if it has none */
} Region;

/* Fills `regions` with Region. A scan is the only one. Logos, icons and codes are passed over. */
void regions_find(fz_context *context, const Content *content, Grid *grid, const Frame *frame,
                  Buffer *regions);

#endif
