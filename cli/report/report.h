/* What `score` and `eval` share: the golden file, the gates, and the report in each format. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "cli/output/output.h"
#include "cli/pipeline.h"
#include "cli/report/baseline.h"
#include "cli/report/unseen.h"

typedef struct {
    PipelineTotals totals;
    double field_accuracy;
} Run;

/* Starts as {.options = ...}. */
typedef struct {
    const Options *options;
    Golden golden;
    Scorecard card, baseline;
    Comparison comparison;
    ConfidenceScore confidence;
    Output output, junit;
    bool below_minimum;

    /* From `eval` only. */
    const Session *session;
    const Run *runs;
    size_t run_count;
    size_t unstable;      /* labelled documents whose record differed between runs */
    ExtractEnergy energy; /* the mean of all runs */
} Report;

/* These two print what goes wrong. The first reads the golden file and the baseline and opens the
 * outputs. The second takes the counted `card`, writes the report and applies the gates. */
Status report_open(Report *report);
Status report_finish(Report *report);
void report_close(Report *report);
/* Whether another counted run is worse than `report->card`: by the baseline's gate, or else by
 * field accuracy. */
bool report_is_worse(const Report *report, const Scorecard *card);

void report_write_text(const Report *report, Buffer *out);
void report_write_json(const Report *report, Buffer *out);
void report_write_junit(const Report *report, Buffer *out);
void report_write_html(const Report *report, Buffer *out);

/* For the writers. */

/* The run with the median time; NULL from `score`. */
const Run *report_median_run(const Report *report);
/* Sixteen hexadecimal digits that change when the schema's text does. */
void report_schema_hash(const Report *report, char hash[17]);
/* As JSON; a value that is absent is null. */
void report_write_value(Buffer *out, const Value *value);
/* One line about a mistake, without its end. */
void report_describe(Buffer *out, const Entry *entry, const Verdict *mistake);

#endif
