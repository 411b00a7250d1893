/* The review page's images of a document's pages, with a mark on each value. */
#ifndef CLI_OUTPUT_HTML_IMAGES_H
#define CLI_OUTPUT_HTML_IMAGES_H

#include "base/json.h"
#include "cli/input/document.h"

/* docs/review.md states these. */
enum { MAX_DOCUMENT_IMAGES = 8, MAX_IMAGES_MIB = 64 };

/* The images of one review page. Starts as {0}, then the owner sets `reading`. */
typedef struct {
    ExtractReadOptions reading; /* that the documents were read with */
    ExtractReader *reader;      /* opened when it is first needed, unless the owner gives one */
    size_t max_bytes;           /* default: MAX_IMAGES_MIB */
    size_t bytes;
    size_t left_out; /* pages with values that have no image because of a limit */
} Images;

typedef struct {
    const char *pointer, *class_name;
    bool needs_look;
    size_t page; /* from 1; 0 for a value without a box */
    double box[4];
    bool is_drawn;
    double confidence; /* INFINITY without one */
    size_t start, end; /* bytes of the text; end is 0 without a span */
} Mark;

typedef struct {
    size_t numbers[MAX_DOCUMENT_IMAGES], count; /* from 1, in the order of their figures */
} ShownPages;

/* Takes page and box from a value's evidence, which may be NULL or malformed. */
void mark_place(Mark *mark, const Json *evidence);
/* Whether a page would still get an image, so that it is worth reading its file. */
bool images_have_room(const Images *images, bool needs_look);
/* Writes a figure for each page that holds marks, or without marks for the first and last. Within
 * the limits, the pages of earlier marks are preferred. Mark i gets the id "d<number>b<i>".
 * `document` is NULL if the file was not read. */
ShownPages images_write(Images *images, const Document *document, size_t number, Mark *marks,
                        size_t count, Buffer *out);
void images_free(Images *images);

#endif
