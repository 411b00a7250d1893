/* The documents of a file, as the library's caller sees them. */
#ifndef DOCUMENT_FILE_H
#define DOCUMENT_FILE_H

#include "base/arena.h"
#include "document/document.h"

/* Without documents; NULL without memory. Its images point to the bytes, which are not copied. */
ExtractFile *document_file_new(const char *bytes, size_t length, const char *encoding);
/* Takes over the document, and leaves it as {0}. False without memory. */
bool document_file_add(ExtractFile *file, Document *document);
/* Memory that lives as long as the file. */
Arena *document_file_arena(ExtractFile *file);
/* Gives the first images the pixels that `draw` allocates, until one fails or has no room. */
void document_file_draw(ExtractFile *file, size_t room,
                        uint8_t *(*draw)(void *context, const ExtractImage *image), void *context);

#endif
