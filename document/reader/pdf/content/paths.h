/* Reduces a path to the areas, rules and small figures that it paints. */
#ifndef DOCUMENT_READER_PDF_CONTENT_PATHS_H
#define DOCUMENT_READER_PDF_CONTENT_PATHS_H

#include "document/reader/pdf/content/content.h"

/* `paint` says how the path is painted; its box is the clip, and `fills_box` is false if the clip
 * is no rectangle. */
void path_record_fill(fz_context *context, Content *content, const fz_path *path, bool even_odd,
                      fz_matrix transform, Paint paint);
void path_record_stroke(fz_context *context, Content *content, const fz_path *path, float width,
                        fz_matrix transform, Paint paint);
/* Whether it is one upright rectangle. */
bool path_is_rectangle(fz_context *context, const fz_path *path, fz_matrix transform);
/* Whether a contour runs against the largest one, as the inside of an "o" does. */
bool path_has_hole(fz_context *context, const fz_path *path);

#endif
