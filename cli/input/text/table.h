/* Reads CSV through libcsv, as spreadsheets save it. */
#ifndef CLI_INPUT_TEXT_TABLE_H
#define CLI_INPUT_TEXT_TABLE_H

#include "cli/input/text/stream.h"

typedef struct Table Table;

/* Lives until the table's next call. */
typedef struct {
    size_t line;         /* where the row starts */
    const char *problem; /* why its cells cannot be trusted, or NULL */
    const char *cut;     /* why its `key` cell may lack some of its text, or NULL */
} TableRow;

/* The header is the first row with a column named `key` and more filled cells than any above it,
 * and the delimiter (comma, semicolon, tab or bar) is the one that shows that column. Rows above it
 * are titles. Takes over the stream, even when it fails. */
Table *table_open(Stream *stream, const char *key, Error *error);
void table_close(Table *table);

char table_delimiter(Table *table);
size_t table_column_count(const Table *table);
const char *table_column_name(const Table *table, size_t column);
/* Ignores case. Gives SIZE_MAX if there is no such column. */
size_t table_find_column(const Table *table, const char *name);

/* Skips empty rows. */
Fetch table_next(Table *table, bool may_wait, TableRow *row, Error *error);
/* In the current row; "" past its end. */
const char *table_cell(const Table *table, size_t column);

#endif
