/* The number of the bill that a page belongs to, apart from those that it only mentions. */
#ifndef EXTRACTION_SPLIT_OWN_NUMBER_H
#define EXTRACTION_SPLIT_OWN_NUMBER_H

#include "extraction/candidates/grid.h"

/* All zero if there is none. */
typedef struct {
    uint64_t value, label; /* hashes */
    char text[48];         /* as it is printed, or its start */
    const Cell *cell;      /* lives as long as the grid */
} OwnNumber;

/* The first number under a label like "Invoice no.". One in a sentence or in a row with an amount
 * does not count, and a page with two under the same label is a list, and has none. */
OwnNumber own_number_find(const Grid *grid);

#endif
