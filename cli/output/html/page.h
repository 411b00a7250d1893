/* One self-contained HTML page for review: each document beside its values, least certain first. */
#ifndef CLI_OUTPUT_HTML_PAGE_H
#define CLI_OUTPUT_HTML_PAGE_H

#include "cli/output/record.h"

/* Starts as {0}. Sorting needs every document, so the page is held in memory. */
typedef struct {
    Buffer html, sections;
    size_t failed, warned;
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
    const Difference *differences; /* sorted by pointer, as strcmp does */
    size_t difference_count;
} PageItem;

void page_add(Page *page, const PageItem *item);
/* `summary` is HTML that stands above the documents. */
void page_write(Page *page, const char *summary, Buffer *out);
void page_free(Page *page);

#endif
