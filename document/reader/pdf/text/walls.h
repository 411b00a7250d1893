/* The upright rules of a page, which part the cells of its tables. */
#ifndef DOCUMENT_READER_PDF_TEXT_WALLS_H
#define DOCUMENT_READER_PDF_TEXT_WALLS_H

#include "document/reader/pdf/text/frame.h"

/* Replaces `walls` with the rules that are upright in the frame. */
void walls_find(fz_context *context, Buffer *walls, const Content *content, const Frame *frame);
/* The place of the leftmost wall in the range that passes a line of text; or NAN. */
float wall_between(const Buffer *all, float from, float to, float baseline, float size);

#endif
