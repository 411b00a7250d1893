/* The lines that follow the last line item: sums, adjustments, tax and payments. */
#ifndef EXTRACTION_ROWS_ITEMS_CLOSING_H
#define EXTRACTION_ROWS_ITEMS_CLOSING_H

#include "extraction/rows/items/vocabulary.h"
#include "extraction/rows/pattern.h"

/* Of the lines with an amount between `start` and the last total, the kind that is most like an
 * item; CHARGE_SUMMARY if there are none. If the items add up, a first one of unknown name is their
 * sum. */
Charge closing_charge(const char *text, size_t length, size_t start, bool adds_up);

/* Appends a Row for each adjustment among them that the list's description asks for. */
void closing_add_rows(const GrammarList *list, const char *text, size_t length, Buffer *rows);

#endif
