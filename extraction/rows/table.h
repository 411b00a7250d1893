/* Follows one list of objects while the model writes it: places each item in the document, learns
 * what the rows look like, and says what should come next. */
#ifndef EXTRACTION_ROWS_TABLE_H
#define EXTRACTION_ROWS_TABLE_H

#include "extraction/rows/table_state.h"

typedef struct {
    enum { LIST_EITHER, LIST_GOES_ON, LIST_ENDS } next;
    float odds; /* that the model must have against this, to have its own way */
} ListAdvice;

/* These two return false without memory. */
bool table_start(Table *table);
bool table_add_item(Table *table, const char *json, size_t length);
/* Once the lists have ended: marks the items that should be asked for again. `tables` are all
 * `count` of the answer's. */
void table_review(Table *table, const Table *tables, size_t count);

RowInTable table_row(const Table *table, Row row);
ListAdvice table_advice(const Table *table);
/* Whether the scalar stands in the row that the next item is expected on. */
bool table_next_row_has(const Table *table, const Json *scalar);
/* Whether a sound item stands within the span. */
bool table_covers(const Table *table, TextSpan span);
void table_free(Table *table);

#endif
