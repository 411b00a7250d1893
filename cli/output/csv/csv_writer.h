/* Records as CSV that is safe to open in a spreadsheet. */
#ifndef CLI_OUTPUT_CSV_CSV_WRITER_H
#define CLI_OUTPUT_CSV_CSV_WRITER_H

#include "cli/output/csv/columns.h"
#include "cli/output/record.h"

/* Starts as {0}. */
typedef struct {
    Arena arena;
    const Column *columns;
    bool with_evidence, with_pages;
} CsvWriter;

bool csv_writer_open(CsvWriter *csv, const Buffer *schema_text, const Options *options,
                     Error *error);
void csv_writer_write_header(const CsvWriter *csv, Buffer *out);
/* False, adding nothing, if the value has a part for which there is no column. */
bool csv_writer_write_record(const CsvWriter *csv, const Record *record, Buffer *out);
void csv_writer_close(CsvWriter *csv);

/* Whether a column of that name belongs to the record. A field of that name gets "data." in front.
 * With --split that also holds for "pages", which is then the last column. */
bool csv_writer_is_own_column(const char *name);
/* Whether a text gets an apostrophe in front, so that no spreadsheet takes it for a formula. */
bool csv_writer_needs_guard(const char *text);

#endif
