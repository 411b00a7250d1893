/* The loop between the reader of documents, the engine's job and the sink of records. */
#include "cli/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/job/intake.h"
#include "cli/job/progress.h"
#include "cli/job/runner.h"

/* Documents that need no model wait in line behind a slow one; this keeps memory flat. */
enum { MAX_WAITING = 1024, MAX_HELD_BYTES = 512 << 20 };
enum { DRAW_AHEAD_MIB = 32 }; /* of each file; the model waits for its other images */

typedef struct {
    Document *document;
    Buffer record; /* its JSON text, once that is known */
    size_t held_bytes;
    bool is_resumed;
} Turn;

typedef struct {
    const Options *options;
    Intake *intake;
    Runner *runner;
    Journal *journal;
    Turn waiting[MAX_WAITING]; /* a ring, oldest at `first` */
    size_t first, count;
    size_t held_bytes; /* of the files and pixels that their images need */
    bool input_ended;
    RecordSink *sink;
    void *context;
    PipelineTotals *totals;
} Pipeline;

static bool start_turn(Pipeline *pipeline, Turn *turn, Error *error) {
    Document *document = turn->document;
    turn->record = document->resumed;
    document->resumed = (Buffer){0};
    turn->is_resumed = turn->record.length > 0;
    if (turn->is_resumed)
        return true;
    if (!document->error_code)
        return pipeline->runner->add(pipeline->runner, document, error);
    record_write(&turn->record, document, NULL, false);
    return true;
}

static Turn *turn_at(Pipeline *pipeline, size_t index) {
    return &pipeline->waiting[(pipeline->first + index) % MAX_WAITING];
}

/* A file counts for the last of its documents in line. */
static Turn *add_turn(Pipeline *pipeline, Document *document) {
    Turn *before = pipeline->count > 0 ? turn_at(pipeline, pipeline->count - 1) : NULL;
    Turn *turn = turn_at(pipeline, pipeline->count++);
    *turn = (Turn){.document = document};
    const SourceFile *source = document->source;
    if (before && before->held_bytes > 0 && before->document->source == source) {
        turn->held_bytes = before->held_bytes;
        before->held_bytes = 0;
    } else if (document->content.image_count > 0) {
        turn->held_bytes = source->bytes.length + file_pixel_bytes(source->file);
        pipeline->held_bytes += turn->held_bytes;
    }
    return turn;
}

static bool fill_job(Pipeline *pipeline, Error *error) {
    while (!pipeline->input_ended && pipeline->count < MAX_WAITING &&
           pipeline->held_bytes < MAX_HELD_BYTES && pipeline->runner->has_room(pipeline->runner)) {
        /* A slow producer must not hold up the answers to what it has already sent. */
        bool may_wait = pipeline->count == 0;
        Document *document = NULL;
        Fetch fetch = intake_next(pipeline->intake, may_wait, &document);
        pipeline->input_ended = fetch == FETCH_END;
        if (fetch != FETCH_ITEM)
            break;
        if (!start_turn(pipeline, add_turn(pipeline, document), error))
            return false;
    }
    intake_read_ahead(pipeline->intake);
    return true;
}

static void drop_oldest(Pipeline *pipeline) {
    pipeline->held_bytes -= pipeline->waiting[pipeline->first].held_bytes;
    document_release(pipeline->waiting[pipeline->first].document);
    buffer_free(&pipeline->waiting[pipeline->first].record);
    pipeline->first = (pipeline->first + 1) % MAX_WAITING;
    pipeline->count--;
}

/* Hands on a record that an earlier run made. */
static bool hand_on_earlier(Pipeline *pipeline, Buffer *text, Error *error) {
    const Document absent = {0};
    Record record;
    bool taken = record_read(&record, &absent, text, error) &&
                 pipeline->sink(pipeline->context, &record, error);
    record_free(&record);
    return taken;
}

static bool hand_on_failure(Pipeline *pipeline, const Record *failure, Error *error) {
    Buffer earlier = {0};
    if (!journal_find_fallback(pipeline->journal, failure->document, &earlier))
        return pipeline->sink(pipeline->context, failure, error);
    note("%s: %s: %s; its earlier record is kept", failure->id->text, failure->error_code,
         failure->error_message);
    bool taken = hand_on_earlier(pipeline, &earlier, error);
    buffer_free(&earlier);
    return taken;
}

static bool hand_on(Pipeline *pipeline, Turn *turn, Error *error) {
    Record record;
    bool taken = record_read(&record, turn->document, &turn->record, error) &&
                 (turn->is_resumed || !record.data ||
                  journal_add(pipeline->journal, turn->document, &turn->record, error)) &&
                 (!record.data || intake_finish(pipeline->intake, turn->document, error)) &&
                 journal_mark_seen(pipeline->journal, turn->document, &turn->record, error) &&
                 (record.data ? pipeline->sink(pipeline->context, &record, error)
                              : hand_on_failure(pipeline, &record, error));
    pipeline->totals->documents++;
    pipeline->totals->resumed += turn->is_resumed;
    pipeline->totals->failed += !record.data;
    pipeline->totals->warned += record.warnings != NULL;
    record_free(&record);
    return taken;
}

static bool hand_on_finished(Pipeline *pipeline, Error *error) {
    for (; pipeline->count > 0; drop_oldest(pipeline)) {
        Turn *turn = &pipeline->waiting[pipeline->first];
        if (turn->record.length == 0 &&
            !pipeline->runner->take(pipeline->runner, turn->document, &turn->record))
            break;
        if (!hand_on(pipeline, turn, error))
            return false;
    }
    return true;
}

/* Hands on the earlier records of the documents that this run did not meet. */
static bool carry_over(Pipeline *pipeline, Error *error) {
    Buffer text = {0};
    Fetch fetch;
    bool taken = true;
    while (taken && (fetch = journal_next_unseen(pipeline->journal, &text, error)) == FETCH_ITEM) {
        taken = hand_on_earlier(pipeline, &text, error);
        pipeline->totals->carried++;
        buffer_truncate(&text, 0);
    }
    buffer_free(&text);
    return taken && fetch == FETCH_END;
}

static bool run_to_end(Pipeline *pipeline, Error *error) {
    PipelineTotals *totals = pipeline->totals;
    Progress progress;
    progress_open(&progress, pipeline->options);
    const Runner *runner = pipeline->runner;
    bool going = true;
    while (going && (!pipeline->input_ended || pipeline->count > 0)) {
        going = fill_job(pipeline, error) && pipeline->runner->step(pipeline->runner, error);
        /* After a failure too: documents may have finished behind one that never will. */
        going = hand_on_finished(pipeline, going ? error : &(Error){0}) && going;
        progress_update(&progress, totals->documents, totals->failed, totals->resumed,
                        intake_surplus(pipeline->intake),
                        runner->progress ? runner->progress(runner) : 0);
    }
    totals->seconds = clock_now() - progress.start;
    progress_close(&progress);
    return going && carry_over(pipeline, error);
}

static double per_second(size_t count, double seconds) {
    return seconds > 0 ? (double)count / seconds : 0;
}

static void print_phases(const ExtractModelInfo *model, const ExtractStats *stats,
                         bool has_drafter) {
    size_t answer_tokens = stats->sampled_tokens + stats->forced_tokens;
    fprintf(stderr, "load     %8.3f s  %s on %s (%s), %d threads, %d for prompts\n",
            model->load_seconds, model->family, model->device, model->kernels, model->threads,
            model->threads_batch);
    fprintf(stderr, "prefill  %8.3f s  %zu tokens, %.1f tok/s; %zu more reused\n",
            stats->prefill_seconds, stats->prompt_tokens,
            per_second(stats->prompt_tokens, stats->prefill_seconds), stats->reused_tokens);
    fprintf(stderr,
            "decode   %8.3f s  %zu tokens, %.1f tok/s; %zu of them forced; grammar %.3f ms\n",
            stats->decode_seconds, answer_tokens, per_second(answer_tokens, stats->decode_seconds),
            stats->forced_tokens, stats->grammar_seconds * 1e3);
    fprintf(stderr, "drafts   %8.3f s  %zu tokens, %zu of them right\n", stats->draft_seconds,
            stats->drafted_tokens, stats->accepted_tokens);
    if (stats->mtp_drafted_tokens > 0 || has_drafter)
        fprintf(stderr, "%21s%zu from the %s, %zu right\n", "", stats->mtp_drafted_tokens,
                has_drafter ? "drafter" : "multi-token head", stats->mtp_accepted_tokens);
}

void pipeline_print_stats(const Session *session, const PipelineTotals *totals) {
    if (session->model)
        print_phases(extract_model_info(session->model), &totals->stats,
                     session->options->draft != NULL);
    size_t documents = totals->documents - totals->resumed;
    fprintf(stderr, "run      %8.3f s  %zu documents, %.2f docs/s; %zu failed", totals->seconds,
            documents, per_second(documents, totals->seconds), totals->failed);
    if (session->model)
        fprintf(stderr, "; %zu steps", totals->stats.steps);
    if (session->options->resume)
        fprintf(stderr, "; %zu more resumed", totals->resumed);
    fputs("\n", stderr);
}

Status pipeline_run(const Session *session, Journal *journal, RecordSink *sink, void *context,
                    PipelineTotals *totals) {
    Error error;
    *totals = (PipelineTotals){0};
    Pipeline pipeline = {.options = session->options,
                         .journal = journal,
                         .sink = sink,
                         .context = context,
                         .totals = totals};
    ExtractReadOptions reading = document_read_options(session->options);
    reading.pages = session->job.pages;
    reading.draw_ahead_mib = session->options->server ? 0 : DRAW_AHEAD_MIB;
    pipeline.intake =
        intake_open(session->options, reading, journal, session->wants_one_value, &error);
    if (!pipeline.intake)
        return stop(STATUS_USAGE, &error);
    pipeline.runner =
        (session->options->server ? runner_open_remote : runner_open_local)(session, &error);
    bool ended = pipeline.runner && run_to_end(&pipeline, &error);
    if (ended && pipeline.runner->stats)
        totals->stats = *pipeline.runner->stats;
    if (ended && session->options->stats)
        pipeline_print_stats(session, totals);
    if (pipeline.runner)
        pipeline.runner->close(pipeline.runner);
    while (pipeline.count > 0)
        drop_oldest(&pipeline);
    intake_close(pipeline.intake);
    return ended ? STATUS_OK : stop(STATUS_SYSTEM, &error);
}

bool pipeline_may_replace(const PipelineTotals *totals, const Output *output) {
    return !output->earlier.has_results || totals->documents > totals->failed ||
           (totals->documents == 0 && totals->carried > 0);
}

Status pipeline_gate_warnings(const Options *options, const PipelineTotals *totals) {
    if (!options->fail_on_warning || totals->warned == 0)
        return STATUS_OK;
    note("%zu of %zu documents have warnings", totals->warned, totals->documents);
    return STATUS_GATE;
}
