/* Takes documents through the model and hands on their records, in input order. */
#ifndef CLI_PIPELINE_H
#define CLI_PIPELINE_H

#include "cli/job/journal.h"
#include "cli/output/record.h"
#include "cli/session.h"

/* The record lives until the call returns. False stops the run with STATUS_SYSTEM. */
typedef bool RecordSink(void *context, const Record *record, Error *error);

typedef struct {
    size_t documents, failed, warned;
    size_t resumed; /* of the documents: those that came from the journal */
    size_t carried; /* beside the documents: earlier records of those that are gone */
    double seconds; /* without loading the model */
    ExtractStats stats;
} PipelineTotals;

/* Reads the documents that the session's options name. A failed document is a record like any
 * other, and leaves the status at STATUS_OK. `journal` may be NULL. */
Status pipeline_run(const Session *session, Journal *journal, RecordSink *sink, void *context,
                    PipelineTotals *totals);
/* Whether the run's records should take the output's place: a run without a single value does not
 * replace earlier results. */
bool pipeline_may_replace(const PipelineTotals *totals, const Output *output);
/* What --stats asks for. */
void pipeline_print_stats(const Session *session, const PipelineTotals *totals);
/* Applies --fail-on-warning. */
Status pipeline_gate_warnings(const Options *options, const PipelineTotals *totals);

#endif
