/* Reads an Outlook message (MS-OXMSG) from its compound file. */
#ifndef DOCUMENT_READER_CONTAINER_OUTLOOK_H
#define DOCUMENT_READER_CONTAINER_OUTLOOK_H

#include <gsf/gsf.h>

#include "document/reader/reader.h"

#define OUTLOOK_PROPERTIES "__properties_version1.0"

bool outlook_read(Reader *reader, GsfInfile *root, Document *document);

#endif
