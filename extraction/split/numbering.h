/* The number that a page prints for itself. */
#ifndef EXTRACTION_SPLIT_NUMBERING_H
#define EXTRACTION_SPLIT_NUMBERING_H

#include "extraction/candidates/grid.h"

/* "Page 2 of 3" is {2, 3}, and "Page 2" is {2, 0}. Without a number, {0, 0}. */
typedef struct {
    unsigned page, count;
} Numbering;

/* Forms without a word for "page", as "2/3" and "- 2 -", count only on the first or last line. */
Numbering numbering_find(const Grid *grid);

#endif
