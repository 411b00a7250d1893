/* Finds the cells that a model has taken from another row. */
#ifndef EXTRACTION_EVIDENCE_STRAYS_H
#define EXTRACTION_EVIDENCE_STRAYS_H

#include "extraction/extract.h"
#include "extraction/rows/table_state.h"

/* Gives the warning "not_in_row" to those of the answer's leaves, whose spans are still within the
 * table's text. False without memory. */
bool strays_warn(const Table *table, ExtractLeaf *const *leaves, size_t count, Arena *arena);

#endif
