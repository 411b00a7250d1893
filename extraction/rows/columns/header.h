/* Finds a table's header by the names of its fields, and a row's cell under a name. */
#ifndef EXTRACTION_ROWS_COLUMNS_HEADER_H
#define EXTRACTION_ROWS_COLUMNS_HEADER_H

#include "extraction/rows/columns/alignment.h"

/* Appends the offset of each line that is the header which names most fields, as a size_t. */
void headers_find(const GrammarList *list, const char *text, size_t length, Buffer *headers);

/* Fills `cells` for the first MAX_COLUMNS fields, from the line that starts at `key`. */
void header_cells(const GrammarList *list, const Analysis *analysis, size_t start, size_t key,
                  NamedCell *cells);

/* From the label before it, among the lexemes of a row. CELL_ABSENT only says that there is no such
 * label. */
NamedCell labelled_cell(const ItemField *field, const char *text, const RowLexemes *row);

#endif
