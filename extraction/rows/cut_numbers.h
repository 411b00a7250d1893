/* Numbers that the model ended at a comma of their cells, which it took for the end of the member:
 * 5 for "5,50", or 1.000 for "1.000,00". A table's own copy of an item is completed at once, so
 * that it finds its row. The answer takes the digits from there when it is over. */
#ifndef EXTRACTION_ROWS_CUT_NUMBERS_H
#define EXTRACTION_ROWS_CUT_NUMBERS_H

#include "extraction/rows/table_state.h"

/* Completes the item's numbers in place, if most of it is the expected row's. False without memory.
 */
bool cut_numbers_complete(const Table *table, const Json *item);

/* The whole text of a number that is a member of the item in the answer; NULL if it was not cut. */
const char *cut_number_completed(const ItemPlace *item, const Json *number);

#endif
