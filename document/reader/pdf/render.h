/* Makes the image of a PDF's page. */
#ifndef DOCUMENT_READER_PDF_RENDER_H
#define DOCUMENT_READER_PDF_RENDER_H

#include "document/reader/reader.h"

/* As Format's `render`. */
struct Pix *render_pdf_page(Bytes bytes, ImageRequest request, Error *error);

#endif
