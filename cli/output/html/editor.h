/* The review page's editor: its script and style, and the data that the script reads. */
#ifndef CLI_OUTPUT_HTML_EDITOR_H
#define CLI_OUTPUT_HTML_EDITOR_H

#include "cli/output/html/images.h"
#include "cli/output/html/item.h"

/* Starts as {0}, then the owner sets what it has of the first three. */
typedef struct {
    const Buffer *schema; /* without one, the script takes the types from the values */
    const char *locale;
    enum { GOLDEN_NONE, GOLDEN_JSON, GOLDEN_CSV, GOLDEN_OWN_CSV } golden;
    Buffer records;
} Editor;

/* Adds the page's next document. The script takes its text and images from its section. */
void editor_add(Editor *editor, const PageItem *item, const Mark *marks, size_t count,
                const ShownPages *shown);
/* For the page's head: a policy under which nothing is loaded and only this script runs, the
 * style, and the script. */
void editor_write_head(Buffer *out);
/* `sections` is the documents' HTML, which tells this page's stored work from another's. */
void editor_write_body(Editor *editor, Buffer *sections, Buffer *out);
void editor_free(Editor *editor);

#endif
