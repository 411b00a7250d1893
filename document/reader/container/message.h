/* A mail's own text, whichever format it came in. */
#ifndef DOCUMENT_READER_CONTAINER_MESSAGE_H
#define DOCUMENT_READER_CONTAINER_MESSAGE_H

#include "document/reader/markup/writer.h"
#include "document/reader/reader.h"

typedef struct {
    Reader *reader;
    Document *document;
    size_t documents_length; /* of the reader's list, before any attachment */
    Writer headers, body;
} Message;

Message message_start(Reader *reader, Document *document);
/* Adds nothing if the value is NULL or empty. */
void message_add_header(Message *message, const char *name, const char *value);
/* `encoding` is the declared one, or NULL. Both fail the document if the bytes do not fit it. */
void message_add_html(Message *message, Bytes bytes, const char *encoding);
/* Lines that were wrapped for transport (RFC 3676) are joined. */
typedef enum { LINES_FIXED, LINES_FLOWED, LINES_FLOWED_WITH_SPACE } Wrapping;
void message_add_text(Message *message, Bytes bytes, const char *encoding, Wrapping wrapping);
/* Fills in the document and frees the message. A mail with attachments and no body gets no pages.
 */
bool message_finish(Message *message);

#endif
