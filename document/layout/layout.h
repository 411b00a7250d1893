/* Puts a page's placed words in reading order, and writes them as text. */
#ifndef DOCUMENT_LAYOUT_LAYOUT_H
#define DOCUMENT_LAYOUT_LAYOUT_H

#include "document/layout/placed_word.h"

/* Appends the words' lines to the document's last page. They may come in any order, and are
 * reordered. Without memory the document is left incomplete. */
void layout_page(Document *document, PlacedWord *words, size_t count);

#endif
