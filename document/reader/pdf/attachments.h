/* Reads the files that are embedded in a PDF. */
#ifndef DOCUMENT_READER_PDF_ATTACHMENTS_H
#define DOCUMENT_READER_PDF_ATTACHMENTS_H

#include "document/reader/pdf/file.h"

/* The first e-invoice goes to document->invoice, unless the PDF is a portfolio. Other documents
 * get records of their own, and their count is returned. */
size_t attachments_read(PdfFile *file, Reader *reader, Document *document, bool is_portfolio);

#endif
