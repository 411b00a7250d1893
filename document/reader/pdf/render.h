/* Makes the image of a PDF's page. */
#ifndef DOCUMENT_READER_PDF_RENDER_H
#define DOCUMENT_READER_PDF_RENDER_H

#include "document/reader/reader.h"

/* As Format's `render`. */
bool render_pdf_page(Bytes bytes, size_t page_number, Page page, int longest_side, Buffer *jpeg,
                     Error *error);

#endif
