/* Collects a table's cells, and writes a row a line with two spaces between cells. An empty cell
 * before a filled one is "_", unless its whole column is empty. */
#ifndef DOCUMENT_READER_MARKUP_TABLE_H
#define DOCUMENT_READER_MARKUP_TABLE_H

#include "document/reader/markup/writer.h"

enum { MAX_COLUMNS = 16384 };

/* Starts as {0}. */
typedef struct {
    Buffer cells; /* those with text, row by row */
    Buffer text;
    size_t row_start; /* the number of cells before the current row */
    size_t copied_bytes;
    bool is_full;
} Table;

/* Adds a cell over `span` columns to the current row, and leaves `content` as {0}. Columns count
 * from 0. */
void table_add_cell(Table *table, size_t column, size_t span, Writer *content);
/* Repeats the cell that was added last, which must have had text, in another column. */
void table_repeat_cell(Table *table, size_t column);
/* Ends the row, which stands `count` times in the table. */
void table_end_row(Table *table, size_t count);
/* Writes the rows, and leaves the table as {0}. */
void table_write(Table *table, Writer *writer);

#endif
