/* A document as a person sees it: pages of lines of words, and the text that the model reads. */
#ifndef DOCUMENT_DOCUMENT_H
#define DOCUMENT_DOCUMENT_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "document/public.h"

typedef ExtractBox Box; /* all zero where the format has no places */
typedef ExtractWord Word;
typedef ExtractPage Page;

typedef enum {
    WARNING_PAGE_NOT_READ,       /* some or all of the page has content that could not be read */
    WARNING_ATTACHMENT_NOT_READ, /* an attached file that may be a document could not be read */
    WARNING_KINDS,
} WarningKind;

typedef struct {
    WarningKind kind;
    uint32_t page; /* from 1, or 0 */
    char detail[200];
} Warning;

/* Of an image for a model. An A4 page has 180 dots an inch. */
enum { MAX_DRAWN_PIXELS = 2048 * 1536, MAX_DRAWN_SIDE = 8192 };

/* A page that the model is shown as an image of this size. */
typedef struct {
    uint32_t page; /* from 1 */
    uint32_t width, height;
    uint32_t is_scan;
    uint64_t digest; /* of the document's bytes */
} PageImage;

/* Starts as {0}. */
typedef struct {
    Buffer name;   /* the path within its container, as "a.zip/b.pdf"; empty for the file itself */
    Buffer text;   /* UTF-8; a line feed ends a line, and a form feed stands between pages */
    Buffer words;  /* Word, in the order of the text; empty if no word has a box */
    Buffer pages;  /* Page */
    Buffer images; /* PageImage, in the order of the pages */
    Buffer warnings; /* Warning */
    Buffer invoice;  /* an e-invoice that is embedded beside the pages, as labelled text */
    /* NULL, or why there is no text: "unreadable", "no_text", "empty", "too_long", "timeout". */
    const char *error_code;
    Error error;
} Document;

/* Starts the next page, after a form feed unless it is the first. */
void document_add_page(Document *document, float width, float height, float rotation);
size_t document_page_count(const Document *document);
/* Gives the last page an image, with at most `scale` pixels for each unit of its size. */
void document_add_image(Document *document, float scale, bool is_scan);
bool image_size_is_drawn(uint32_t width, uint32_t height);
/* Appends the text and records it as a word. */
void document_add_word(Document *document, const char *text, size_t length, Box box,
                       float confidence);
void document_warn(Document *document, WarningKind kind, size_t page, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Sets the error, and returns false. */
bool document_fail(Document *document, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Leaves it without text, words, pages and images. */
void document_drop_content(Document *document);
/* Whether memory ran out while it was built. */
bool document_is_incomplete(const Document *document);
/* Leaves the document as {0}. */
void document_free(Document *document);

#endif
