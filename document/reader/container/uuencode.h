/* Files that are uuencoded in the text of a mail. */
#ifndef DOCUMENT_READER_CONTAINER_UUENCODE_H
#define DOCUMENT_READER_CONTAINER_UUENCODE_H

#include "document/reader/reader.h"

/* Reads each as an attachment of `parent`, and cuts its lines out of the text. */
void uuencoded_files_take(Reader *reader, Document *parent, Buffer *text);

#endif
