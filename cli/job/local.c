/* The runner that uses the session's own model. */
#include <stdlib.h>

#include "cli/job/runner.h"
#include "cli/output/record.h"

typedef struct {
    Runner runner;
    ExtractJob *job;
    bool with_evidence;
} Local;

static ExtractJob *job_of(const Runner *runner) {
    return ((const Local *)runner)->job;
}

static bool has_room(const Runner *runner) {
    return extract_job_has_room(job_of(runner));
}

static bool add(Runner *runner, const Document *document, Error *error) {
    ExtractDocument view = document_view(document);
    return extract_job_add_document(job_of(runner), &view, error);
}

static bool step(Runner *runner, Error *error) {
    return extract_job_step(job_of(runner), error);
}

static bool take(Runner *runner, const Document *document, Buffer *record) {
    const ExtractResult *result = extract_job_take(job_of(runner));
    if (result)
        record_write(record, document, result, ((Local *)runner)->with_evidence);
    return result;
}

static double progress(const Runner *runner) {
    return extract_job_progress(job_of(runner));
}

static void close_job(Runner *runner) {
    extract_job_close(job_of(runner));
    free(runner);
}

Runner *runner_open_local(const Session *session, Error *error) {
    ExtractJob *job = extract_job_open(session->model, session->schema, &session->job, error);
    if (!job)
        return NULL;
    Local *local = must(malloc(sizeof *local));
    *local = (Local){{has_room, add, step, take, progress, close_job, extract_job_stats(job)},
                     job,
                     session->options->evidence};
    return &local->runner;
}
