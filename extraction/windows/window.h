/* A part of a document that the model reads in one sequence, and what it answered for it. */
#ifndef EXTRACTION_WINDOWS_WINDOW_H
#define EXTRACTION_WINDOWS_WINDOW_H

#include "extraction/extract.h"
#include "extraction/rows/table.h"

typedef enum {
    WINDOW_WHOLE,  /* the document */
    WINDOW_TEXT,   /* a part of it, asked for all that it has */
    WINDOW_SAMPLE, /* the start of a long table, from which its rows are learned */
    WINDOW_ROWS,   /* some rows, asked for their list alone */
    WINDOW_STRICT, /* a part that must give the values which all others left null */
} WindowKind;

/* One item of a window's answer. Offsets are the document's. */
typedef struct {
    size_t place; /* or NO_PLACE */
    bool is_on_row, was_led;
    bool is_dropped; /* it is no item of the document, or another window has it whole */
} WindowItem;

typedef struct {
    WindowItem *items;
    size_t count;
} WindowList;

/* The image of one of the document's pages. */
typedef struct {
    ExtractImage image;
    TextSpan span; /* of the plan's text, which it shows */
    size_t tokens;
} WindowImage;

/* All that it points to lives as long as the document's plan. */
typedef struct Window {
    WindowKind kind;
    const TextSpan *spans; /* [span_count] of the document, in order */
    size_t span_count;
    size_t carried; /* the first of them, which are only context */
    /* The table whose rows a WINDOW_ROWS has, or that have been taken out of a WINDOW_TEXT. */
    size_t table;
    const TableModel *model; /* of that table, or NULL */
    size_t attempt;          /* how often its rows have been asked for before */
    size_t failures; /* unfinished answers, of it and of the windows that it was split from */
    const WindowImage *images; /* [image_count], of whole pages within its spans */
    size_t image_count;
    bool hides_text;             /* the model is not shown the text of those pages */
    const GrammarMember *member; /* that a second look asks for alone; otherwise NULL */

    const Json *value;    /* NULL until it is answered */
    ExtractLeaf **leaves; /* with their bytes in the document's text, and no other position */
    size_t leaf_count;
    WindowList *lists; /* one for each of the job's tables */

    struct Window *next;
} Window;

/* Appends the window's spans, each on its own lines. `body` gets the offset after the carried ones.
 */
bool window_text(const Window *window, const char *document, Buffer *text, size_t *body);
/* From an offset of that text to one of the document. */
size_t window_offset(const Window *window, size_t offset);
TextSpan window_span(const Window *window, TextSpan span);
/* Tokens that the answer for its rows stays well within, unless the model runs away; or SIZE_MAX.
 */
size_t window_answer_limit(const Window *window);
/* Whether the model sees a page of it whose text is only OCR's. */
bool window_shows_scan(const Window *window);
/* From the start of its first span that is not carried to the end of its last. */
TextSpan window_body(const Window *window);

#endif
