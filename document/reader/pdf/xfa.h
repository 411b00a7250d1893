/* Reads the values of an XFA form, whose pages only a special viewer can lay out. */
#ifndef DOCUMENT_READER_PDF_XFA_H
#define DOCUMENT_READER_PDF_XFA_H

#include "document/reader/pdf/file.h"

/* Appends a line "label: value" for each filled field, or for each row of a table. False, with
 * file->damage, if the form cannot be parsed. */
bool xfa_read(PdfFile *file, Buffer *text);

#endif
