/* Reads MIME with GMime. */
#ifndef DOCUMENT_READER_CONTAINER_MIME_H
#define DOCUMENT_READER_CONTAINER_MIME_H

#include "document/reader/container/message.h"

/* Adds the bodies and attachments of a MIME entity, or of the one that a signature wraps. */
void mime_add_entity(Message *message, Bytes bytes);

#endif
