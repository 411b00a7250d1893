/* Finds the lines that share columns, and the column of each cell. */
#ifndef DOCUMENT_LAYOUT_TABLE_H
#define DOCUMENT_LAYOUT_TABLE_H

#include "document/layout/lines.h"

/* How many lines, from the first, belong to one table or paragraph. */
size_t table_length(Lines lines);
/* Sets each cell's `column` and `last_column`, which rise along a line. Returns the count of
 * columns, or 0 without memory. */
size_t table_find_columns(Lines table, Arena *arena);

#endif
