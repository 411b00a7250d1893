/* Prepares the bytes of a page for libxml2, whose parser knows only HTML 4. */
#ifndef DOCUMENT_READER_MARKUP_HTML_SOURCE_H
#define DOCUMENT_READER_MARKUP_HTML_SOURCE_H

#include "document/reader/reader.h"

/* Appends the page as UTF-8. Its encoding is that of its byte-order mark, else `declared`, else the
 * one that it names itself, else `otherwise`, else UTF-8. */
bool html_source_decode(Bytes bytes, const char *declared, const char *otherwise, Buffer *source,
                        Error *error);

#endif
