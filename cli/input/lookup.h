/* Documents by path or id, outside a job's order. */
#ifndef CLI_INPUT_LOOKUP_H
#define CLI_INPUT_LOOKUP_H

#include "cli/input/document.h"

/* Loads, reads and splits the file. */
void document_read_all(const char *path, const Options *options, Buffer *documents);
/* The document with that id: a path, or a path and a member, as "mail.eml/invoice.pdf", or a part,
 * as "scan.pdf#page=3". A failure is left in the document. */
Document *document_read(const char *id, const Options *options);
/* The length of the start of the id that names a plain file, or 0. */
size_t document_file_length(const char *id);

#endif
