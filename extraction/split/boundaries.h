/* Finds where the documents in one text start. Time is linear in the text. */
#ifndef EXTRACTION_SPLIT_BOUNDARIES_H
#define EXTRACTION_SPLIT_BOUNDARIES_H

#include "extraction/split/page_signs.h"

typedef struct {
    size_t start;
    size_t content_end; /* of its last page that is not blank */
    bool is_distinct_bill;
    OwnNumber number;
} Boundary;

/* Appends a Boundary for each document, at least one; the first starts at 0. False without memory.
 */
bool boundaries_find(const char *text, size_t length, Buffer *boundaries);

#endif
