/* Renders part of a page without some of its glyphs. */
#ifndef DOCUMENT_READER_PDF_CONTENT_RASTER_H
#define DOCUMENT_READER_PDF_CONTENT_RASTER_H

#include "document/reader/pdf/content/content.h"

/* `transform` maps the page to pixels, of which `area` is rendered on white. `is_omitted` may be
 * NULL. The caller drops the pixmap. */
fz_pixmap *raster_render(fz_context *context, const Content *content, fz_matrix transform,
                         fz_irect area, fz_colorspace *space, bool (*is_omitted)(const Glyph *));

#endif
