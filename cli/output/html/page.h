/* One self-contained HTML page for review: each document beside its values, least certain first. */
#ifndef CLI_OUTPUT_HTML_PAGE_H
#define CLI_OUTPUT_HTML_PAGE_H

#include "cli/output/html/editor.h"

/* Starts as {0}, but for `images` and `editor`. Sorting needs every document, so the page is held
 * in memory. */
typedef struct {
    Buffer html, sections;
    size_t failed, warned;
    Images images;
    Editor editor;
} Page;

/* Whether the record has a box or failed, and the page has room for its image. */
bool page_wants_images(const Page *page, const Record *record, bool differs);
void page_add(Page *page, const PageItem *item);
/* `summary` is HTML that stands above the documents. */
void page_write(Page *page, const char *summary, Buffer *out);
void page_free(Page *page);
/* The CSS of the header and the sections. */
const char *page_style(void);

#endif
