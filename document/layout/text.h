/* Writes lines as the text that the model reads. */
#ifndef DOCUMENT_LAYOUT_TEXT_H
#define DOCUMENT_LAYOUT_TEXT_H

#include "document/layout/lines.h"

typedef enum {
    TEXT_COMPACT, /* two spaces between cells, no indentation, and "_" for an empty cell */
    TEXT_ALIGNED, /* the cells of a table's column start at the same character */
} TextForm;

/* Appends the lines to the document's last page. False without memory. */
bool text_write(Document *document, Lines lines, TextForm form, Arena *arena);
/* layout_page, in either form. */
void layout_page_as(Document *document, PlacedWord *words, size_t count, TextForm form);

#endif
