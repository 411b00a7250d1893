/* Writes the main job's records in the format that was asked for. */
#ifndef CLI_OUTPUT_WRITER_H
#define CLI_OUTPUT_WRITER_H

#include "cli/output/csv/csv_writer.h"
#include "cli/output/html/page.h"
#include "cli/output/output.h"
#include "cli/session.h"

typedef enum { WRITE_VALUE, WRITE_LINES, WRITE_ARRAY, WRITE_CSV, WRITE_PAGE } WriterForm;

/* Starts as {0}. */
typedef struct {
    WriterForm form;
    Output output;
    Buffer pending;
    size_t count;
    CsvWriter csv;
    Page page;
    size_t no_column_errors; /* values without a CSV column, which were written as errors */
} Writer;

/* Prints what goes wrong. */
Status writer_open(Writer *writer, const Session *session);
bool writer_add(Writer *writer, const Record *record, Error *error);
bool writer_finish(Writer *writer, Error *error);
void writer_close(Writer *writer);

#endif
