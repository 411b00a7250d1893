/* The messages between the library and the reader program, in the machine's own byte order.
 *
 * The program starts with REPLY_READY. It answers each request with any number of REPLY_PROGRESS,
 * and then with documents and REPLY_END, with one REPLY_IMAGE, or with one REPLY_FAILURE. */
#ifndef DOCUMENT_PROTOCOL_H
#define DOCUMENT_PROTOCOL_H

#include "document/document.h"

#define PROTOCOL_VERSION EXTRACT_VERSION "/2"

enum {
    MAX_FILE_MIB = 1024,
    MAX_REPLY_MIB = 1024, /* of all the replies to one request */
    MAX_READER_MEMORY_GIB = 4,
};

typedef enum { IMAGE_AS_JPEG, IMAGE_AS_PNG, IMAGE_AS_RGB } ImageEncoding;

/* An image of a page. */
typedef struct {
    uint32_t page_number; /* from 1 */
    float rotation;       /* degrees clockwise */
    uint32_t longest_side;
    uint32_t width, height; /* exactly; or 0 for what follows from the longest side */
    uint32_t encoding;      /* ImageEncoding */
} ImageRequest;

/* The three texts and the file follow, each with a NUL after it. An empty option is the default. */
typedef struct {
    uint32_t encoding_length, language_length, name_length, file_length;
    uint32_t no_ocr, pages;
    /* Of the document with the name. With 0 for its page the documents are asked for, and the name
     * has a line for each attachment that is to fail without being read. */
    ImageRequest image;
} ReadRequest;

typedef enum {
    REPLY_READY = 1, /* PROTOCOL_VERSION */
    REPLY_PROGRESS,  /* the name of the document that is now read, at each page too */
    REPLY_DOCUMENT,
    REPLY_END,
    REPLY_IMAGE,   /* in the encoding that was asked for */
    REPLY_FAILURE, /* a message */
} ReplyKind;

typedef struct {
    uint32_t kind, length; /* of the bytes that follow */
} ReplyHeader;

/* Appends the bytes of a REPLY_DOCUMENT. */
void protocol_write_document(const Document *document, Buffer *out);
/* Fills in an empty document from bytes that are not trusted. False if they break a promise of
 * ExtractDocument, or if the document is incomplete. The caller frees it in any case. */
bool protocol_read_document(const char *bytes, size_t length, Document *document);
/* Ends the text at its first byte that is no printable UTF-8, or at `size` - 1. */
void protocol_clean_message(char *text, size_t size);

#endif
