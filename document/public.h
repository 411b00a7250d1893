/* The part of extract.h that reads files. */
#ifndef DOCUMENT_PUBLIC_H
#define DOCUMENT_PUBLIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/public.h"

/* Documents: what a person sees in a text, a PDF, a scan, a mail, an Office file, HTML or XML. A
 * caller may also fill one in; fields left at zero mean that there is none of a thing. */

/* In shares of the upright page, from its top left. */
typedef struct {
    float x0, y0, x1, y1;
} ExtractBox;

typedef struct {
    uint32_t start, end; /* bytes of the document's text, the end excluded */
    ExtractBox box;
    float confidence; /* of OCR, from 0 to 1; otherwise 1 */
} ExtractWord;

typedef struct {
    uint32_t start; /* in the document's text */
    /* Of the upright page: in points, or in pixels for an image; 0 if words have no boxes. */
    float width, height;
    float rotation; /* degrees clockwise that made it upright: quarter turns and skew together */
} ExtractPage;

typedef struct {
    const char *code; /* "page_not_read", "attachment_not_read" */
    size_t page;      /* from 1, or 0 */
    const char *message;
} ExtractDocumentWarning;

/* What a model is shown of a page. All but the first need a model with a vision tower. */
typedef enum {
    EXTRACT_PAGES_TEXT,
    EXTRACT_PAGES_SCANS, /* image and text of scans and photos, and the text of other pages */
    EXTRACT_PAGES_IMAGE, /* the image in place of the text, for every page of a PDF too */
    EXTRACT_PAGES_BOTH,
} ExtractPages;

/* The page of a file that an image is drawn from. */
typedef struct {
    const char *bytes; /* of the whole file */
    size_t length;
    const char *name;     /* of the document within it; may be NULL for the file itself */
    const char *encoding; /* that it was read with, or NULL */
    uint64_t digest; /* of that document's own bytes, to tell images apart without drawing them */
    uint32_t page;   /* from 1 */
    uint32_t quarter_turns; /* clockwise, that make it upright */
} ExtractImageSource;

/* An upright page as a model sees it. */
typedef struct {
    uint32_t start, end; /* the bytes of the document's text that it shows; there may be none */
    uint32_t width, height;
    bool is_scan;          /* so that text is OCR's, and may be wrong */
    const uint8_t *pixels; /* [height][width][red, green, blue]; NULL to draw them when needed */
    ExtractImageSource source;
} ExtractImage;

typedef struct {
    const char *name; /* its path within the file, as "a.zip/b.pdf"; "" for the file itself */
    const char *text; /* a line feed ends a line, and a form feed stands between pages */
    size_t length;
    const ExtractPage *pages;
    size_t page_count;
    const ExtractWord *words; /* in the order of the text; none if the format has no boxes */
    size_t word_count;
    const ExtractDocumentWarning *warnings;
    size_t warning_count;
    const char *invoice; /* an e-invoice that is embedded beside the pages, as labelled text */
    size_t invoice_length;
    /* NULL, or why there is no text: "unreadable", "no_text", "empty", "too_long", "timeout" */
    const char *error_code;
    const ExtractError *error;  /* set with `error_code` */
    const ExtractImage *images; /* in the order of the text, which may then be blank */
    size_t image_count;
} ExtractDocument;

/* The documents of one file, at least one: its own, then those attached to it. A container that
 * has attachments and no text has none of its own. */
typedef struct {
    const ExtractDocument *const *documents;
    size_t count;
} ExtractFile;

typedef struct {
    size_t size;
    const char *encoding;     /* of text without a mark or a declaration; default: UTF-8 */
    const char *ocr_language; /* as Tesseract names it: "eng+deu"; default: "eng" */
    bool no_ocr;
    /* For the whole file. By default only a page that takes minutes ends the reading. */
    double timeout_seconds;
    /* A file whose text and boxes take more is the error "too_long". Default and most: 1024. */
    size_t max_result_mib;
    /* Says which pages get an image. The images point to the file's bytes, which must then outlive
     * the result. */
    ExtractPages pages;
    size_t draw_ahead_mib; /* the first images get their pixels at once, up to this size */
} ExtractReadOptions;

/* Reads all but plain text in a child process, the program extract-reader, which it starts when a
 * file first needs it. For one thread at a time; open several to use several cores. */
typedef struct ExtractReader ExtractReader;

/* Whether the file's first bytes show it to be plain text, which is read at once and in process. */
bool extract_is_plain_text(const char *bytes, size_t length);
ExtractReader *extract_reader_open(ExtractError *error);
/* A file that cannot be read gives a document with its error. NULL only without memory. */
ExtractFile *extract_reader_read(ExtractReader *reader, const char *bytes, size_t length,
                                 const ExtractReadOptions *options, ExtractError *error);
void extract_file_free(ExtractFile *file);
/* The file as one document, which lives as long as the file. Its own text and its only attachment
 * are joined, with the warning "attachment_joined". Any other two or more documents give the error
 * "several_documents". Messages name `option` as the way to get each. NULL only without memory. */
const ExtractDocument *extract_file_join(ExtractFile *file, const char *option,
                                         ExtractError *error);
/* A JPEG of an upright page, from 1, with at most `longest_side` pixels a side. Bytes and options
 * are those that the document was read with. Only a page with a width has an image. The caller
 * frees it with free(). */
char *extract_reader_render(ExtractReader *reader, const char *bytes, size_t length,
                            const ExtractReadOptions *options, const ExtractDocument *document,
                            size_t page, int longest_side, size_t *jpeg_length,
                            ExtractError *error);
/* An image's pixels, or the same as a PNG file, drawn from its source. A time limit of 0 is the
 * default one. The caller frees them with free(). */
uint8_t *extract_reader_draw(ExtractReader *reader, const ExtractImage *image,
                             double timeout_seconds, ExtractError *error);
char *extract_reader_draw_png(ExtractReader *reader, const ExtractImage *image,
                              double timeout_seconds, size_t *length, ExtractError *error);
/* From any thread: makes the reader's present and later work in its child process fail at once. */
void extract_reader_cancel(ExtractReader *reader);
void extract_reader_close(ExtractReader *reader);

#endif
