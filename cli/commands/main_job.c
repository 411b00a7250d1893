/* The main job: documents in, values or records out. */
#include "cli/commands/commands.h"
#include "cli/common/signals.h"
#include "cli/output/writer.h"
#include "cli/pipeline.h"

static bool write_record(void *writer, const Record *record, Error *error) {
    return writer_add(writer, record, error);
}

static Status run_job(Session *session, Writer *writer, Journal *journal) {
    PipelineTotals totals;
    Error error;
    session->wants_one_value = writer->form == WRITE_VALUE;
    Status status = session_load_model(session);
    if (status == STATUS_OK)
        status = pipeline_run(session, journal, write_record, writer, &totals);
    if (status != STATUS_OK)
        return status;
    totals.failed += writer->no_column_errors;
    bool may_replace = pipeline_may_replace(&totals, &writer->output);
    if (may_replace && !writer_finish(writer, &error))
        return stop(STATUS_SYSTEM, &error);
    if (may_replace)
        journal_drop_superseded(journal);
    if (!may_replace && totals.documents == 0) {
        note("the input has no documents");
        return STATUS_USAGE;
    }
    if (totals.carried > 0)
        note("kept the records of %zu documents that are gone", totals.carried);
    if (totals.failed > 0 && totals.documents > 1)
        note("%zu of %zu documents failed", totals.failed, totals.documents);
    return totals.failed > 0 ? STATUS_DOCUMENT : pipeline_gate_warnings(session->options, &totals);
}

Status command_main(const Options *options) {
    Session session = {.options = options};
    Writer writer = {0};
    Journal *journal = NULL;
    signals_catch();
    Status status = session_plan_job(&session);
    if (status == STATUS_OK)
        status = writer_open(&writer, &session);
    if (status == STATUS_OK)
        status = session_find_model(&session);
    if (status == STATUS_OK && (options->resume || writer.form != WRITE_VALUE))
        status = journal_open(&journal, &writer.output, &session);
    if (status == STATUS_OK)
        status = run_job(&session, &writer, journal);
    /* A later --resume can read records back from JSON, but not from CSV or HTML. */
    bool is_json = writer.form == WRITE_LINES || writer.form == WRITE_ARRAY;
    journal_close(journal,
                  is_json && !options->resume && (status == STATUS_OK || status == STATUS_GATE));
    writer_close(&writer);
    session_close(&session);
    return status;
}
