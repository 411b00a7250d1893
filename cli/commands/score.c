/* `extract score`. */
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/report/report.h"

static Status score_records(Report *report) {
    const Options *options = report->options;
    if (options->argument_count == 0 && isatty(STDIN_FILENO)) {
        note("the records are needed: name their file, or pipe them in");
        return STATUS_USAGE;
    }
    Error error;
    scorecard_open(&report->card, &report->golden);
    if (!scorecard_read(&report->card, options->argument_count ? options->arguments[0] : "-",
                        &error))
        return stop(STATUS_USAGE, &error);
    scorecard_count(&report->card);
    return report_finish(report);
}

Status command_score(const Options *options) {
    Report report = {.options = options};
    Status status = report_open(&report);
    if (status == STATUS_OK)
        status = score_records(&report);
    report_close(&report);
    return status;
}
