/* Decides which of a page's glyphs a person reads. The steps are taken in this order. */
#ifndef DOCUMENT_READER_PDF_VISIBILITY_VISIBILITY_H
#define DOCUMENT_READER_PDF_VISIBILITY_VISIBILITY_H

#include "document/reader/pdf/visibility/grid.h"

/* Hides what does not show, and finds the OCR layer of a scan. No glyph stays GLYPH_UNPAINTED. */
void hide_invisible_glyphs(fz_context *context, Content *content, Grid *grid);
/* Hides the second print of a glyph, and marks large glyphs that lie across others. */
void resolve_overprinting(Content *content, Grid *grid);
void hide_struck_glyphs(fz_context *context, Content *content, Grid *grid);
/* Adds a glyph for each minus sign that is drawn as a line, and builds the grid again. */
void read_drawn_minus_signs(fz_context *context, Content *content, Grid *grid);
/* Adds a glyph for each check box that is drawn and no form field, and builds the grid again. */
void read_drawn_check_boxes(fz_context *context, Content *content, Grid *grid);

#endif
