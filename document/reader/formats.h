/* The formats that flow or contain other files, and what the latter ask of the reader. */
#ifndef DOCUMENT_READER_FORMATS_H
#define DOCUMENT_READER_FORMATS_H

#include "document/reader/reader.h"

extern const Format OFFICE_FORMAT, ZIP_FORMAT, COMPOUND_FORMAT, MAIL_FORMAT, MBOX_FORMAT,
    HTML_FORMAT, XML_FORMAT;

/* As read_attachment, for a file whose format its container tells. */
bool read_attachment_as(Reader *reader, const Document *parent, const char *name, Bytes bytes,
                        const Format *format);
/* False after failing `attachment`, if it lies in too many containers. */
bool reader_may_descend(const Reader *reader, Document *attachment);
/* Whether no more attachments are taken. */
bool reader_is_full(const Reader *reader);
/* Whether a document that gives a record was added since reader->documents had that length. */
bool reader_has_documents_after(const Reader *reader, size_t length);

#endif
