/* `extract eval`: run, score and time. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/common/signals.h"
#include "cli/input/documents.h"
#include "cli/input/lookup.h"
#include "cli/input/paths.h"
#include "cli/report/report.h"

typedef struct {
    Report report;
    Session session;
    Output results;
    Scorecard card; /* of the run at hand */
    bool is_first_run, ids_clash;
    bool *unstable; /* beside the labels */
} Evaluation;

static bool has_labelled_member(const Golden *golden, const char *path, const Options *options) {
    Options quick = *options;
    quick.ocr =
        options->split ? options->ocr : SWITCH_OFF; /* the ids of parts depend on the text */
    Buffer list = {0};
    document_read_all(path, &quick, &list);
    bool is_found = false;
    for (size_t i = 0; i < list.length / sizeof(Document *); i++) {
        Document *document = ((Document **)list.data)[i];
        Error ignored;
        const Json *id =
            json_read(&document->arena, document->id.data, document->id.length, &ignored);
        is_found |= id && document->is_member && golden_find(golden, id->text);
        document_release(document);
    }
    buffer_free(&list);
    return is_found;
}

/* Reads the files until one holds a document with a golden id. */
static bool find_labelled_member(const Golden *golden, const Options *options) {
    Error ignored;
    Paths *paths = paths_open(options, &ignored);
    bool is_found = false;
    const char *path = NULL;
    for (Fetch fetch;
         paths && !is_found && (fetch = paths_next(paths, true, &path, &ignored)) != FETCH_END;)
        is_found = fetch == FETCH_ITEM && has_labelled_member(golden, path, options);
    paths_close(paths);
    return is_found;
}

/* Finds, before the model loads, the files that share a golden id. */
static bool check_paths(Golden *golden, const Options *options, Error *error) {
    if (!paths_can_repeat(options))
        return options->repeat <= 1 ||
               fail(error, "--repeat needs files; a pipe is read only once");
    if (documents_are_rows(options))
        return true;
    Paths *paths = paths_open(options, error);
    Scorecard card;
    scorecard_open(&card, golden);
    const char *path = NULL;
    Entry *entry = NULL;
    bool clean = paths, matched = false;
    while (clean && paths_next(paths, true, &path, error) != FETCH_END) {
        clean = scorecard_claim(&card, path, &entry, error);
        matched |= entry != NULL;
    }
    scorecard_free(&card);
    paths_close(paths);
    return clean && (matched || find_labelled_member(golden, options) ||
                     fail(error,
                          "no document has a golden id, such as '%s'; an id is a path, or "
                          "a file name without folder and extension",
                          golden->labels[0].id));
}

static void write_result(Buffer *out, const Record *record, bool with_evidence) {
    const char *before = "{";
    for (size_t i = 0; i < record->whole->count; i++) {
        const Json *member = &record->whole->items[i];
        if (member == record->evidence && !with_evidence)
            continue;
        buffer_add_text(out, before);
        json_write_string(out, member->key, member->key_length);
        buffer_add_text(out, ":");
        json_write(out, member);
        before = ",";
    }
    buffer_add_text(out, "}\n");
}

static bool take_record(void *context, const Record *record, Error *error) {
    Evaluation *evaluation = context;
    if (evaluation->is_first_run && evaluation->results.is_open) {
        Buffer line = {0};
        write_result(&line, record, evaluation->report.options->evidence);
        bool written = output_write(&evaluation->results, &line, error);
        buffer_free(&line);
        if (!written)
            return false;
    }
    evaluation->ids_clash = !scorecard_add(&evaluation->card, record, error);
    return !evaluation->ids_clash;
}

static bool differ(const Json *a, const Json *b) {
    return a && b ? json_compare(a, b) != 0 : a != b;
}

/* Leaves the worst run so far in the report, so that the gates hold for every run. */
static void keep_worst(Evaluation *evaluation) {
    Report *report = &evaluation->report;
    Scorecard *card = &evaluation->card;
    for (size_t i = 0; !evaluation->is_first_run && i < report->golden.label_count; i++) {
        if (!evaluation->unstable[i] &&
            differ(card->entries[i].record.data, report->card.entries[i].record.data)) {
            evaluation->unstable[i] = true;
            report->unstable++;
        }
    }
    if (evaluation->is_first_run || report_is_worse(report, card)) {
        Scorecard earlier = report->card;
        report->card = *card;
        *card = earlier;
    }
}

static Status run_once(Evaluation *evaluation, Run *run) {
    scorecard_open(&evaluation->card, &evaluation->report.golden);
    evaluation->card.keeps_text = option_is(evaluation->report.options->format, "html");
    Status status = pipeline_run(&evaluation->session, NULL, take_record, evaluation, &run->totals);
    if (evaluation->ids_clash)
        status = STATUS_USAGE;
    if (status == STATUS_OK) {
        scorecard_count(&evaluation->card);
        run->field_accuracy = tally_accuracy(&evaluation->card.values);
        keep_worst(evaluation);
    }
    scorecard_free(&evaluation->card);
    return status;
}

static Status run_and_report(Evaluation *evaluation) {
    Report *report = &evaluation->report;
    size_t count = report->options->repeat ? (size_t)report->options->repeat : 1, failed = 0,
           documents = 0;
    Run *runs = must(calloc(count, sizeof *runs));
    evaluation->unstable = must(calloc(report->golden.label_count, sizeof(bool)));
    const ExtractModel *model = evaluation->session.model;
    ExtractMeter *meter = model ? extract_meter_start(extract_model_info(model)->device) : NULL;
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        evaluation->is_first_run = i == 0;
        status = run_once(evaluation, &runs[i]);
        failed += runs[i].totals.failed;
        documents += runs[i].totals.documents;
    }
    if (model)
        extract_meter_stop(meter, documents, &report->energy);
    else
        error_set(&report->energy.problem, "the model runs in the server; leave out --server");
    Error error;
    if (status == STATUS_OK && evaluation->results.is_open &&
        pipeline_may_replace(&runs[0].totals, &evaluation->results) &&
        !output_finish(&evaluation->results, &error))
        status = stop(STATUS_SYSTEM, &error);
    report->session = &evaluation->session;
    report->runs = runs;
    report->run_count = count;
    if (status == STATUS_OK)
        status = report_finish(report);
    if (status == STATUS_OK)
        status = pipeline_gate_warnings(report->options, &runs[0].totals);
    free(evaluation->unstable);
    free(runs);
    return status == STATUS_OK && failed > 0 ? STATUS_DOCUMENT : status;
}

Status command_eval(const Options *options) {
    Options running = *options;
    running.evidence = true; /* for the report's confidences */
    Evaluation evaluation = {.report = {.options = options},
                             .session = {.options = &running, .batch_invariant = true}};
    Error error;
    signals_catch();
    Status status = session_plan_job(&evaluation.session);
    if (status == STATUS_OK)
        status = report_open(&evaluation.report);
    if (status == STATUS_OK && options->results)
        status = output_open(&evaluation.results, options->results, OUTPUT_RECORDS, NULL, options);
    if (status == STATUS_OK && !check_paths(&evaluation.report.golden, options, &error))
        status = stop(STATUS_USAGE, &error);
    if (status == STATUS_OK)
        status = session_load_model(&evaluation.session);
    if (status == STATUS_OK)
        status = run_and_report(&evaluation);
    output_close(&evaluation.results);
    report_close(&evaluation.report);
    session_close(&evaluation.session);
    return status;
}
