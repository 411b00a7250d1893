/* Decodes plain text. An encoding is never guessed. */
#ifndef DOCUMENT_TEXT_H
#define DOCUMENT_TEXT_H

#include "document/document.h"

/* The encoding that a byte-order mark of UTF-8, UTF-16 or UTF-32 names, and the mark's length;
 * NULL and 0 without one. */
const char *plain_text_mark(const char *bytes, size_t length, size_t *mark_length);
/* Appends the bytes as UTF-8, without their byte-order mark. The mark wins over `encoding`, which
 * is any name that ICU knows, or NULL for UTF-8. Bytes that do not fit, and NULs, are errors. */
bool plain_text_decode(const char *bytes, size_t length, const char *encoding, Buffer *text,
                       Error *error);
/* Whether the UTF-8 holds only white space. */
bool plain_text_is_blank(const char *text, size_t length);
/* Fills in an empty document, whose pages the form feeds part, or fails it. */
bool plain_text_read(const char *bytes, size_t length, const char *encoding, Document *document);

#endif
