/* What a file format implements, and the state of the reading that it is given. */
#ifndef DOCUMENT_READER_FORMAT_H
#define DOCUMENT_READER_FORMAT_H

#include "document/document.h"

typedef struct {
    const char *data;
    size_t length;
} Bytes;

typedef struct {
    const char *encoding;     /* of text without a mark or a declaration; NULL is UTF-8 */
    const char *ocr_language; /* as Tesseract names it: "eng+deu"; NULL is "eng" */
    bool no_ocr;
} ReadOptions;

/* The image of a page of one of a file's documents. */
typedef struct {
    const char *name; /* of the document */
    size_t page_number;
    Page page;
    int longest_side;
    bool is_found, is_drawn;
    Buffer jpeg;
    Error error;
} PageImage;

/* The reading of one file, with all that it contains. Starts as {options}. */
typedef struct {
    ReadOptions options;
    Buffer documents;          /* Document *, in order: the file's own, then those attached to it */
    size_t depth;              /* of containers around what is being read */
    size_t unpacked_bytes;     /* taken out of containers so far */
    void *names;               /* those given to attachments so far */
    PageImage *image;          /* if set, only the containers around its document are read */
    const char *skipped_names; /* a line for each attachment that fails unread; may be NULL */
    void (*on_progress)(const Document *document); /* may be NULL */
} Reader;

typedef struct {
    bool (*recognises)(Bytes bytes);
    /* Fills in the document, or returns false after document_fail. A container that has no text of
     * its own leaves the document without pages, and gives no record if it has attachments. */
    bool (*read)(Reader *reader, Bytes bytes, Document *document);
    /* Appends a JPEG of the upright page, at most `longest_side` pixels; NULL if there are none. */
    bool (*render)(Bytes bytes, size_t page_number, Page page, int longest_side, Buffer *jpeg,
                   Error *error);
} Format;

#endif
