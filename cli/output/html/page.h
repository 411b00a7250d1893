/* One self-contained HTML page for review: each document beside its values, least certain first. */
#ifndef CLI_OUTPUT_HTML_PAGE_H
#define CLI_OUTPUT_HTML_PAGE_H

#include "cli/output/html/images.h"
#include "cli/output/record.h"

/* Starts as {0}, but for `images`. Sorting needs every document, so the page is held in memory. */
typedef struct {
    Buffer html, sections;
    size_t failed, warned;
    Images images;
} Page;

/* Where a record departs from the golden file. */
typedef struct {
    const char *pointer;  /* of the record's value, or of the golden one if the record has none */
    const char *kind;     /* "wrong", "invented", "missed" */
    const Json *expected; /* NULL for nothing */
    bool is_absent;       /* the record has no such value */
} Difference;

typedef struct {
    const char *name;
    const Record *record;
    const char *text; /* NULL if it cannot be had */
    size_t text_length;
    size_t text_start;             /* of a part: the code points of the whole before it */
    const Document *document;      /* for the images of its pages, or NULL */
    const Difference *differences; /* sorted by pointer, as strcmp does */
    size_t difference_count;
} PageItem;

/* Whether the record has a box, and the page has room for its image. */
bool page_wants_images(const Page *page, const Record *record, bool differs);
void page_add(Page *page, const PageItem *item);
/* `summary` is HTML that stands above the documents. */
void page_write(Page *page, const char *summary, Buffer *out);
void page_free(Page *page);

#endif
