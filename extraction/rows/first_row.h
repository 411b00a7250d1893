/* Learns what a table's rows look like from the names of its fields, before the model has written
 * an item. Each returns the start of the first row's key line, or NO_PLACE if it learns nothing. */
#ifndef EXTRACTION_ROWS_FIRST_ROW_H
#define EXTRACTION_ROWS_FIRST_ROW_H

#include "extraction/rows/columns/header.h"

/* From the first row under the header line that starts at `header`, and not before `body`. */
size_t learn_from_header(RowPattern *pattern, const GrammarList *list, const Analysis *analysis,
                         size_t header, size_t body);
/* From the first block of lines whose labels name several fields, if another follows it. */
size_t learn_from_labels(RowPattern *pattern, const GrammarList *list, const Analysis *analysis,
                         size_t body);

#endif
