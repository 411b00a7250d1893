/* Reads line items that have no header, in the order in which tills print them: a text and its
 * amount, with perhaps a quantity on either side of the text and a unit price before the amount. */
#ifndef EXTRACTION_ROWS_COLUMNS_LINE_ITEMS_H
#define EXTRACTION_ROWS_COLUMNS_LINE_ITEMS_H

#include "extraction/rows/columns/header.h"

/* Whether the list's fields have the names of a line item's. */
bool is_line_item_list(const GrammarList *list);

/* Appends the Rows that add up to the first total, or else those just above it that have a
 * quantity. With `takes_all`, every line from `body` on that reads as an item. */
void line_items_find(const Analysis *analysis, size_t body, bool takes_all, Buffer *rows);

/* Fills `cells` for the first MAX_COLUMNS fields. */
void line_item_cells(const GrammarList *list, const Analysis *analysis, Row row, NamedCell *cells);

#endif
