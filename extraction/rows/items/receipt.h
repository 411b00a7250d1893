/* Reads line items that have no header, in the order in which tills print them: a text and its
 * amount, with perhaps a quantity on either side of the text and a unit price before the amount. */
#ifndef EXTRACTION_ROWS_ITEMS_RECEIPT_H
#define EXTRACTION_ROWS_ITEMS_RECEIPT_H

#include "extraction/rows/cells/named_cell.h"

/* Appends the Rows that add up to a total, or else those just above the first total that have a
 * quantity. With `takes_all`, every line from `body` on that reads as an item. Returns whether they
 * add up. */
bool receipt_rows_find(const GrammarList *list, const Analysis *analysis, size_t body,
                       bool takes_all, Buffer *rows);

/* Fills `cells` for the first MAX_COLUMNS fields. */
void receipt_cells(const GrammarList *list, const Analysis *analysis, Row row, NamedCell *cells);

#endif
