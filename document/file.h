/* The documents of a file, as the library's caller sees them. */
#ifndef DOCUMENT_FILE_H
#define DOCUMENT_FILE_H

#include "document/document.h"

/* Without documents; NULL without memory. */
ExtractFile *document_file_new(void);
/* Takes over the document, and leaves it as {0}. False without memory. */
bool document_file_add(ExtractFile *file, Document *document);

#endif
