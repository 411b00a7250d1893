/* Reads HTML as a browser shows it, without running scripts or loading anything. */
#ifndef DOCUMENT_READER_MARKUP_HTML_H
#define DOCUMENT_READER_MARKUP_HTML_H

#include "document/reader/markup/writer.h"
#include "document/reader/reader.h"

/* `declared` is the encoding that the page's container names, or NULL. The document gets the
 * warnings, and the files that the page holds as its attachments. */
bool html_write(Reader *reader, Document *document, Bytes bytes, const char *declared,
                Writer *writer, Error *error);

#endif
