/* Tells whether an item that has been placed, but not yet added to its table, is none. */
#ifndef EXTRACTION_ROWS_ITEM_FAULTS_H
#define EXTRACTION_ROWS_ITEM_FAULTS_H

#include "extraction/rows/table_state.h"

LineKind line_kind_at(const Analysis *analysis, size_t offset);

/* Whether it stands on a total, or on tax or tender after one. */
bool item_is_summary(const Table *table, const ItemPlace *item);
/* Whether its one text is the name of a total, whatever numbers the model put beside it. */
bool item_is_called_summary(const Table *table, const Json *item);
/* For an item on no row: whether all the line items that make the sum have been written, and this
 * is a sum, a tax or a payment, or has no amount beside its text. */
bool item_is_surplus(const Table *table, const ItemPlace *item);

bool item_is_repeat(const Table *table, const ItemPlace *item);
/* Whether the model sees a scan, and has not written the item before. Then OCR may have lost its
 * row. */
bool item_may_lack_row(const Table *table, const ItemPlace *item);
/* Whether it has a member that no earlier item on its row has, or the row has it twice. */
bool item_has_own_value(const Table *table, const ItemPlace *item);
/* For an item on no row: whether it is partly invented, and earlier items have all that it took
 * from the document. A list can have only so many of the others. */
bool item_adds_nothing(const Table *table, const ItemPlace *item);

#endif
