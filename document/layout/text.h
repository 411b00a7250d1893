/* Writes lines as the text that the model reads. */
#ifndef DOCUMENT_LAYOUT_TEXT_H
#define DOCUMENT_LAYOUT_TEXT_H

#include "document/layout/lines.h"

/* Appends the lines to the document's last page, with the cells of a table's column starting at the
 * same character. False without memory. */
bool text_write(Document *document, Lines lines, Arena *arena);

#endif
