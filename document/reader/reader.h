/* What the readers of file formats share. They run only in the reader process, one file at a time,
 * and make no calls to the operating system. */
#ifndef DOCUMENT_READER_READER_H
#define DOCUMENT_READER_READER_H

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

/* Of one file with all that it contains. */
enum {
    MAX_CONTAINER_DEPTH = 8,
    MAX_DOCUMENTS = 10000,
    MAX_UNPACKED_MIB = 512,
    MAX_UNPACKED_BYTES = MAX_UNPACKED_MIB << 20,
};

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
    Buffer documents;      /* Document *, in order: the file's own, then those attached to it */
    size_t depth;          /* of containers around what is being read */
    size_t unpacked_bytes; /* taken out of containers so far */
    void *names;           /* those given to attachments so far */
    PageImage *image;      /* if set, only the containers around its document are read */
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

/* Reads a file into reader->documents. A file that cannot be read gives a document with its error.
 * False only without memory. */
bool read_file(Reader *reader, Bytes bytes);
/* The same for a file that is attached to `parent`, within the limits on nesting and size. */
bool read_attachment(Reader *reader, const Document *parent, const char *name, Bytes bytes);
/* Adds an empty document for an attachment that the caller fills in or fails. Equal names are made
 * distinct. NULL without memory, or past MAX_DOCUMENTS, which one last document reports. */
Document *add_attachment(Reader *reader, const Document *parent, const char *name);
/* Draws the image, or returns false with its error set. */
bool render_page(Reader *reader, Bytes bytes, PageImage *image);
/* Reports that a page is begun. The time limit starts again. */
void reader_report_progress(const Reader *reader, const Document *document);
/* Frees the documents too. */
void reader_free(Reader *reader);

/* The format that the bytes have; plain text if they have no other. */
const Format *format_of(Bytes bytes);

/* Whether the bytes are an e-invoice in XML. If so, appends it as labelled text. */
bool invoice_xml_read(Bytes bytes, Buffer *text);

extern const Format PDF_FORMAT, IMAGE_FORMAT;

#endif
