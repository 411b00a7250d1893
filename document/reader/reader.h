/* What the readers of file formats share. They run only in the reader process, one file at a time,
 * and make no calls to the operating system. */
#ifndef DOCUMENT_READER_READER_H
#define DOCUMENT_READER_READER_H

#include "document/reader/format.h"

/* Of one file with all that it contains. */
enum {
    MAX_CONTAINER_DEPTH = 8,
    MAX_DOCUMENTS = 10000,
    MAX_UNPACKED_MIB = 512,
    MAX_UNPACKED_BYTES = MAX_UNPACKED_MIB << 20,
};

/* Reads a file into reader->documents. A file that cannot be read gives a document with its error.
 * False only without memory. */
bool read_file(Reader *reader, Bytes bytes);
/* The same for a file that is attached to `parent`, within the limits on nesting and size. */
bool read_attachment(Reader *reader, const Document *parent, const char *name, Bytes bytes);
/* Adds an empty document for an attachment that the caller fills in or fails. Equal names are made
 * distinct. NULL without memory, or past MAX_DOCUMENTS, which one last document reports. */
Document *add_attachment(Reader *reader, const Document *parent, const char *name);
/* As read_attachment, for a file whose format its container tells. */
bool read_attachment_as(Reader *reader, const Document *parent, const char *name, Bytes bytes,
                        const Format *format);
/* False after failing `attachment`, if it lies in too many containers. */
bool reader_may_descend(const Reader *reader, Document *attachment);
/* Whether no more attachments are taken. */
bool reader_is_full(const Reader *reader);
/* Whether a document that gives a record was added since reader->documents had that length. */
bool reader_has_documents_after(const Reader *reader, size_t length);
/* Draws the image, or returns false with its error set. */
bool render_page(Reader *reader, Bytes bytes, Drawing *image);
/* Reports that a page is begun. The time limit starts again. */
void reader_report_progress(const Reader *reader, const Document *document);
/* Frees the documents too. */
void reader_free(Reader *reader);

/* Whether the bytes are an e-invoice in XML. If so, appends it as labelled text. */
bool invoice_xml_read(Bytes bytes, Buffer *text);

#endif
