/* Reads a page's annotations and form fields. */
#ifndef DOCUMENT_READER_PDF_CONTENT_ANNOTATIONS_H
#define DOCUMENT_READER_PDF_CONTENT_ANNOTATIONS_H

#include "document/reader/pdf/content/content.h"

/* Adds them to the content, which `recorder` fills. */
void annotations_record(fz_context *context, Content *content, fz_device *recorder,
                        fz_cookie *cookie);
/* Sends any other device the same drawings, in the same order. */
void annotations_draw(fz_context *context, pdf_page *page, fz_device *device, fz_cookie *cookie);

#endif
