/* Finds a table's header by the names of its fields, and a row's cell under a name. */
#ifndef EXTRACTION_ROWS_COLUMNS_HEADER_H
#define EXTRACTION_ROWS_COLUMNS_HEADER_H

#include "extraction/rows/columns/alignment.h"
#include "extraction/rows/columns/names.h"
#include "extraction/rows/occurrences.h"

/* Those that are followed. */
static inline size_t count_fields(const GrammarList *list) {
    return list->field_count < MAX_COLUMNS ? list->field_count : MAX_COLUMNS;
}

/* What a header or a label says of where a field stands in a row. */
typedef struct {
    CellState state;
    TextSpan span;
    NameMatch match;
    int direction;    /* of money, where an amount has one column for each */
    bool is_as_asked; /* with or without tax, as the field's description has it */
    bool is_exact;    /* arithmetic shows that the number has no digits outside the span */
} NamedCell;

/* Appends the offset of each line that is the header which names most fields, as a size_t. */
void headers_find(const GrammarList *list, const char *text, size_t length, Buffer *headers);

/* Fills `cells` for the first MAX_COLUMNS fields, from the line that starts at `key`. */
void header_cells(const GrammarList *list, const Analysis *analysis, size_t start, size_t key,
                  NamedCell *cells);

/* From the label before it, among the lexemes of a row. CELL_ABSENT only says that there is no such
 * label. */
NamedCell labelled_cell(const ItemField *field, const char *text, const RowLexemes *row);

#endif
