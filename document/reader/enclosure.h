/* Decides which files in a mail, a page or an Office file are documents, and reads those. */
#ifndef DOCUMENT_READER_ENCLOSURE_H
#define DOCUMENT_READER_ENCLOSURE_H

#include "document/reader/reader.h"

typedef enum {
    PLACED_BESIDE,       /* an attachment */
    PLACED_IN_BODY,      /* a small picture is a document only if its text has substance */
    PLACED_ILLUSTRATION, /* the same for a picture of any size */
} Placement;

/* Each text may be NULL. */
typedef struct {
    const char *name, *media_type, *encoding;
    Placement placement;
    Bytes bytes;
} Enclosure;

/* Signatures, keys, contact cards and pictures that only decorate give no document. */
void enclosure_read(Reader *reader, Document *parent, Enclosure enclosure);

#endif
