/* The formats that are read. */
#ifndef DOCUMENT_READER_FORMATS_H
#define DOCUMENT_READER_FORMATS_H

#include "document/reader/format.h"

extern const Format OFFICE_FORMAT, ZIP_FORMAT, COMPOUND_FORMAT, MAIL_FORMAT, MBOX_FORMAT,
    PDF_FORMAT, IMAGE_FORMAT, HTML_FORMAT, XML_FORMAT;

/* The format that the bytes have; plain text if they have no other. */
const Format *format_of(Bytes bytes);

#endif
