/* What the checks know of a document and its job. */
#ifndef EXTRACTION_CHECKS_INPUT_H
#define EXTRACTION_CHECKS_INPUT_H

#include "extraction/values/values.h"

typedef struct {
    const char *text; /* the whole document, to which the leaves' offsets refer */
    size_t length;
    const ValueReader *reader;
    bool keeps_values; /* a failed check only warns */
} CheckInput;

#endif
