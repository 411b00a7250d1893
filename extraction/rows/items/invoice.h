/* Reads line items under a header. A row has one line with its quantity and price, and any number
 * of others around it. */
#ifndef EXTRACTION_ROWS_ITEMS_INVOICE_H
#define EXTRACTION_ROWS_ITEMS_INVOICE_H

#include "extraction/rows/cells/named_cell.h"

/* Appends the Rows from `body` on, in linear time, and the offset of each header as a
 * size_t. Returns whether their amounts add up to a printed sum. */
bool invoice_rows_find(const GrammarList *list, const char *text, size_t length, size_t body,
                       Buffer *headers, Buffer *rows);

/* Fills `cells` for the first MAX_COLUMNS fields. */
void invoice_cells(const GrammarList *list, const Analysis *analysis, size_t header, Row row,
                   NamedCell *cells);

#endif
