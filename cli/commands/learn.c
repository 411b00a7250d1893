/* `extract learn`: fits a profile to corrected documents, and keeps what helps. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/common/signals.h"
#include "cli/hub/hub.h"
#include "cli/learn/summary.h"
#include "cli/output/output.h"
#include "cli/pipeline.h"

typedef struct {
    Session session;
    Output output;
    TrainingSet set;
    Trials trials;
    Selection selection;
} Learning;

static Status open_output(Learning *learning) {
    const Options *options = learning->session.options;
    if (!options->output || option_is(options->output, "-")) {
        note("the profile needs a file: give --output FILE");
        return STATUS_USAGE;
    }
    if (options->argument_count == 0 && !options->files_from && !options->input) {
        note("the documents are needed: name their files or folder");
        return STATUS_USAGE;
    }
    return output_open(&learning->output, options->output, OUTPUT_PROFILE, NULL, options);
}

static ExtractProfile *make_profile(Learning *learning, Error *error) {
    Session *session = &learning->session;
    Selection *selection = &learning->selection;
    ExtractProfile *fitted = training_set_fit(&learning->set, selection->kept, NO_FOLD, error);
    if (!fitted || !selection->keeps_calibration)
        return fitted;
    uint64_t fingerprint;
    ExtractProfile *calibrated =
        session_model_fingerprint(session, &fingerprint, error)
            ? extract_profile_calibrate(
                  fitted, must(hub_model_name(&session->arena, session->model_path)), fingerprint,
                  (const ExtractOutcome *)must_data(&selection->outcomes),
                  selection->outcomes.length / sizeof(ExtractOutcome), error)
            : NULL;
    extract_profile_free(fitted);
    return calibrated;
}

static bool write_profile(Learning *learning, Error *error) {
    ExtractProfile *profile = make_profile(learning, error);
    char *json = profile ? extract_profile_json(profile, error) : NULL;
    Buffer text = {0};
    bool is_written = json && (buffer_add_text(&text, json) || fail_memory(error)) &&
                      output_write(&learning->output, &text, error) &&
                      output_finish(&learning->output, error);
    buffer_free(&text);
    free(json);
    extract_profile_free(profile);
    return is_written;
}

static Status finish(Learning *learning) {
    const Selection *selection = &learning->selection;
    const char *path = learning->output.path;
    size_t failed = selection->expected.failed;
    Error error;
    if (failed == learning->set.count) {
        note("every document failed, so no profile was written");
        return STATUS_DOCUMENT;
    }
    bool has_helped = selection->kept_count > 0 || selection->keeps_calibration;
    if (has_helped && !write_profile(learning, &error))
        return stop(STATUS_SYSTEM, &error);
    Buffer report = {0};
    summary_write(&learning->trials, selection, &report);
    Status status = output_print(&report);
    if (!has_helped) {
        note("neither the fit nor the calibration helped, so no profile was written; correct more "
             "documents, or go on without one");
        return status == STATUS_OK ? STATUS_GATE : status;
    }
    note("wrote %s, with the fit of %zu of %zu fields and %s calibration; use it with --profile",
         path, selection->kept_count, learning->set.answers.member_count,
         selection->keeps_calibration ? "a" : "no");
    return status == STATUS_OK && failed + learning->set.unreadable > 0 ? STATUS_DOCUMENT : status;
}

static Status learn(Learning *learning) {
    Session *session = &learning->session;
    Error error;
    if (!trials_fit(&learning->trials, &learning->set, &error))
        return stop(STATUS_USAGE, &error);
    Status status = session_load_model(session);
    if (status != STATUS_OK)
        return status;
    double start = clock_now();
    if (!trials_run(&learning->trials, &error) ||
        !selection_make(&learning->selection, &learning->trials, &error))
        return stop(STATUS_SYSTEM, &error);
    if (session->options->stats)
        pipeline_print_stats(session,
                             &(PipelineTotals){.documents = learning->set.count,
                                               .failed = learning->selection.expected.failed,
                                               .seconds = clock_now() - start,
                                               .stats = learning->trials.stats});
    return finish(learning);
}

Status command_learn(const Options *options) {
    Learning learning = {.session = {.options = options}};
    signals_catch();
    Status status = session_plan_job(&learning.session);
    if (status == STATUS_OK)
        status = training_set_read_golden(&learning.set, &learning.session);
    if (status == STATUS_OK)
        status = open_output(&learning);
    if (status == STATUS_OK)
        status = session_find_model(&learning.session);
    if (status == STATUS_OK)
        status = training_set_read_documents(&learning.set);
    if (status == STATUS_OK)
        status = learn(&learning);
    selection_free(&learning.selection);
    trials_free(&learning.trials);
    training_set_free(&learning.set);
    output_close(&learning.output);
    session_close(&learning.session);
    return status;
}
