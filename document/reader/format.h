/* What a file format implements, and the state of the reading that it is given. */
#ifndef DOCUMENT_READER_FORMAT_H
#define DOCUMENT_READER_FORMAT_H

#include "document/protocol.h"

typedef struct {
    const char *data;
    size_t length;
} Bytes;

typedef struct {
    const char *encoding;     /* of text without a mark or a declaration; NULL is UTF-8 */
    const char *ocr_language; /* as Tesseract names it: "eng+deu"; NULL is "eng" */
    bool no_ocr;
    ExtractPages pages;
} ReadOptions;

/* The image of a page of one of a file's documents. */
typedef struct {
    const char *name; /* of the document */
    ImageRequest request;
    bool is_found, is_drawn;
    Buffer encoded;
    Error error;
} Drawing;

/* The reading of one file, with all that it contains. Starts as {options}. */
typedef struct {
    ReadOptions options;
    Buffer documents;          /* Document *, in order: the file's own, then those attached to it */
    size_t depth;              /* of containers around what is being read */
    size_t unpacked_bytes;     /* taken out of containers so far */
    void *names;               /* those given to attachments so far */
    Drawing *image;            /* if set, only the containers around its document are read */
    const char *skipped_names; /* a line for each attachment that fails unread; may be NULL */
    void (*on_progress)(const Document *document); /* may be NULL */
} Reader;

typedef struct {
    bool (*recognises)(Bytes bytes);
    /* Fills in the document, or returns false after document_fail. A container that has no text of
     * its own leaves the document without pages, and gives no record if it has attachments. */
    bool (*read)(Reader *reader, Bytes bytes, Document *document);
    /* The turned page within the longest side, in 8-bit grey or 32-bit colour, or NULL after a
     * failure. A format without images has no such function. */
    struct Pix *(*render)(Bytes bytes, ImageRequest request, Error *error);
} Format;

#endif
