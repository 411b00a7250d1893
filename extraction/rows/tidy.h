/* Mends a line item in which two fields have taken the same words. */
#ifndef EXTRACTION_ROWS_TIDY_H
#define EXTRACTION_ROWS_TIDY_H

#include "extraction/rows/table.h"

/* Takes a quantity out of the text beside it, and makes null a unit price that the row does not
 * print where the schema asks for that. `item` is the value of `place`, and is changed in place
 * with texts from the arena. False without memory. */
bool item_tidy(const Table *table, const ItemPlace *place, const Json *item, Arena *arena,
               bool *is_changed);

#endif
