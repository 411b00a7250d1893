/* The place in a row that a field's name points to. */
#ifndef EXTRACTION_ROWS_CELLS_NAMED_CELL_H
#define EXTRACTION_ROWS_CELLS_NAMED_CELL_H

#include "extraction/rows/cells/names.h"
#include "extraction/rows/occurrences.h"

typedef enum { CELL_UNKNOWN, CELL_ABSENT, CELL_PRESENT } CellState;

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

#endif
