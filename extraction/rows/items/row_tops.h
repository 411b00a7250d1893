/* Finds where an invoice's rows start, if that is above the line with their figures. */
#ifndef EXTRACTION_ROWS_ITEMS_ROW_TOPS_H
#define EXTRACTION_ROWS_ITEMS_ROW_TOPS_H

#include "extraction/rows/items/invoice_header.h"
#include "extraction/rows/pattern.h"

/* `rows` are all those under the header, and so far start at their key lines. */
void rows_take_lines_above(const InvoiceHeader *header, const char *text, size_t length, Row *rows,
                           size_t count);

#endif
