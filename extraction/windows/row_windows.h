/* Adds windows of a table's rows to a plan, and windows of all that is no row. */
#ifndef EXTRACTION_WINDOWS_ROW_WINDOWS_H
#define EXTRACTION_WINDOWS_ROW_WINDOWS_H

#include "extraction/windows/plan_state.h"

/* Of all the table's `rows`, those that are `wanted`. */
bool add_row_windows(Plan *plan, Window like, const Row *rows, size_t count, const bool *wanted);
/* All that is no row, less what each page repeats between rows. */
bool add_remainder(Plan *plan, Window like, const Row *rows, size_t count);

#endif
