/* The ranges of a sheet that change what its cells show. A sheet lists them after its rows. */
#ifndef DOCUMENT_READER_OFFICE_XLSX_RANGES_H
#define DOCUMENT_READER_OFFICE_XLSX_RANGES_H

#include "document/reader/markup/table.h"
#include "document/reader/office/package.h"

/* Rows and columns count from 0, and a range includes its last. */
typedef struct {
    long top, left, bottom, right;
} Range;

typedef struct {
    GArray *merged;             /* Range, by its top */
    GArray *coloured;           /* Range: a condition or a table's style may colour these cells */
    guint next_merged;          /* the first that has not been entered */
    Range entered[MAX_COLUMNS]; /* the latest merged range over each column */
} SheetRanges;

/* Reads them ahead of the rows of the sheet at `path`, which stays in the package. */
SheetRanges *xlsx_ranges_read(Package *package, const char *path,
                              const Relationships *relationships);
/* The number of columns that a cell spans, or 0 if another covers it. Rows are asked for in order.
 */
size_t xlsx_ranges_span(SheetRanges *ranges, long row, long column);
bool xlsx_ranges_may_colour(const SheetRanges *ranges, long row, long column);
void xlsx_ranges_free(SheetRanges *ranges);

#endif
