/* Applies the gates to a scored run, and writes its reports. */
#include "cli/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static const double DEFAULT_MAX_DROP = 0.02;

static bool read_baseline(Report *report, Error *error) {
    const char *path = report->options->baseline;
    scorecard_open(&report->baseline, &report->golden);
    if (!scorecard_read(&report->baseline, path, error))
        return false;
    scorecard_count(&report->baseline);
    size_t all = report->golden.label_count;
    size_t answered = all - report->baseline.missing - report->baseline.failed;
    if (2 * answered < all)
        return fail(error,
                    "the baseline %s has values for only %zu of %zu golden ids; give the records "
                    "of a run that did at least half",
                    path, answered, all);
    if (answered < all)
        note("the baseline has values for %zu of %zu golden ids, and only those can show a drop",
             answered, all);
    return true;
}

static bool check_options(const Options *options, Error *error) {
    if (options->json && options->format && !option_is(options->format, "json"))
        return fail(error, "--json and --format %s contradict each other; give one",
                    options->format);
    return options->max_drop < 0 || options->baseline || fail(error, "--max-drop needs --baseline");
}

Status report_open(Report *report) {
    const Options *options = report->options;
    Error error;
    if (!check_options(options, &error) || !golden_read(&report->golden, options, &error) ||
        (options->baseline && !read_baseline(report, &error)))
        return stop(STATUS_USAGE, &error);
    Status status = output_open(&report->output, options->output, OUTPUT_REPORT, NULL, options);
    if (status == STATUS_OK && options->junit)
        status = output_open(&report->junit, options->junit, OUTPUT_REPORT, NULL, options);
    return status;
}

void report_close(Report *report) {
    output_close(&report->output);
    output_close(&report->junit);
    baseline_free(&report->comparison);
    scorecard_free(&report->baseline);
    scorecard_free(&report->card);
    golden_free(&report->golden);
}

static void note_first_ambiguity(const Scorecard *card) {
    for (size_t i = 0; i < card->golden->label_count; i++) {
        const Entry *entry = &card->entries[i];
        for (size_t j = 0; j < entry->verdict_count; j++) {
            const Verdict *verdict = &entry->verdicts[j];
            if (!verdict->ambiguous)
                continue;
            note("%zu values can be read two ways and count as wrong, such as %s on golden line "
                 "%zu: '%s' against '%s'; say which way with --locale, as in en-GB or de-DE",
                 card->ambiguous, verdict->field->name, card->golden->labels[i].line,
                 verdict->want->json->text, verdict->got->json->text);
            return;
        }
    }
}

static void note_unknown_fields(const Scorecard *card) {
    const Golden *golden = card->golden;
    bool *answered = must(calloc(golden->field_count, sizeof *answered));
    for (const Entry *entry = card->entries; entry < card->entries + golden->label_count; entry++)
        for (size_t i = 0; i < entry->verdict_count; i++)
            answered[entry->verdicts[i].field->index] |= entry->verdicts[i].got != NULL;
    for (size_t i = 0; i < golden->field_count; i++)
        if (!answered[i] && card->fields[i].counts[OUTCOME_MISSED] > 0)
            note("no record has the golden field '%s', which counts as missed; if the schema lacks "
                 "it, rename or remove it",
                 golden->fields[i]->name);
    free(answered);
}

/* Warns of mismatches between the golden file and the records, which lower the score. */
static void note_mismatches(const Scorecard *card) {
    const Golden *golden = card->golden;
    for (size_t i = 0; i < golden->label_count; i++) {
        if (!card->entries[i].id) {
            note("%zu golden ids have no record and count as wrong, such as '%s'", card->missing,
                 golden->labels[i].id);
            break;
        }
    }
    if (card->unlabelled > 0)
        note("%zu records have no golden id and are not scored", card->unlabelled);
    note_unknown_fields(card);
    note_first_ambiguity(card);
}

static bool write_to(Output *output, const Report *report,
                     void (*write_report)(const Report *, Buffer *), Error *error) {
    Buffer text = {0};
    write_report(report, &text);
    bool written = output_write(output, &text, error) && output_finish(output, error);
    buffer_free(&text);
    return written;
}

static void compare_with_baseline(const Report *report, const Scorecard *card,
                                  Comparison *comparison) {
    const Options *options = report->options;
    if (options->baseline)
        baseline_compare(comparison, &report->baseline, card,
                         options->max_drop < 0 ? DEFAULT_MAX_DROP : options->max_drop);
}

static bool has_dropped(const Report *report, const Scorecard *card) {
    Comparison comparison = {0};
    compare_with_baseline(report, card, &comparison);
    bool dropped = comparison.dropped;
    baseline_free(&comparison);
    return dropped;
}

bool report_is_worse(const Report *report, const Scorecard *card) {
    bool dropped = has_dropped(report, card);
    return dropped != has_dropped(report, &report->card)
               ? dropped
               : tally_accuracy(&card->values) < tally_accuracy(&report->card.values);
}

Status report_finish(Report *report) {
    const Options *options = report->options;
    double accuracy = tally_accuracy(&report->card.values);
    report->below_minimum = accuracy < options->min_accuracy;
    compare_with_baseline(report, &report->card, &report->comparison);
    confidence_score(&report->confidence, &report->card);

    Error error;
    void (*write_report)(const Report *, Buffer *) = report_write_text;
    if (options->json || option_is(options->format, "json"))
        write_report = report_write_json;
    if (option_is(options->format, "html"))
        write_report = report_write_html;
    if (!write_to(&report->output, report, write_report, &error) ||
        (options->junit && !write_to(&report->junit, report, report_write_junit, &error)))
        return stop(STATUS_SYSTEM, &error);
    note_mismatches(&report->card);
    if (report->comparison.changed.length > 0)
        note("%zu values changed but are wrong in the baseline too, so they show no drop; if the "
             "baseline has them right, correct the golden file",
             report->comparison.changed.length / sizeof(Change));
    if (report->below_minimum)
        note("field accuracy is %.4g, below --min-accuracy %g", accuracy, options->min_accuracy);
    if (report->comparison.dropped)
        note("a real drop from the baseline: %s", report->comparison.reason.message);
    return report->below_minimum || report->comparison.dropped ? STATUS_GATE : STATUS_OK;
}

const Run *report_median_run(const Report *report) {
    for (size_t i = 0; i < report->run_count; i++) {
        size_t faster = 0;
        for (size_t j = 0; j < report->run_count; j++) {
            double its = report->runs[j].totals.seconds, own = report->runs[i].totals.seconds;
            faster += its < own || (its == own && j < i);
        }
        if (faster == report->run_count / 2)
            return &report->runs[i];
    }
    return NULL;
}

void report_schema_hash(const Report *report, char hash[17]) {
    const Buffer *text = &report->session->schema_text;
    snprintf(hash, 17, "%016" PRIx64, (uint64_t)XXH64(text->data, text->length, 0));
}

void report_write_value(Buffer *out, const Value *value) {
    if (value)
        json_write(out, value->json);
    else
        buffer_add_text(out, "null");
}

void report_describe(Buffer *out, const Entry *entry, const Verdict *mistake) {
    if (mistake->outcome == OUTCOME_FAILED) {
        if (entry->id)
            buffer_printf(out, "failed: %s: %s", entry->record.error_code,
                          entry->record.error_message);
        else
            buffer_add_text(out, "no record");
        return;
    }
    buffer_printf(out, "%s %s: expected ", mistake->field->name, outcome_names[mistake->outcome]);
    report_write_value(out, mistake->want);
    buffer_add_text(out, ", got ");
    report_write_value(out, mistake->got);
}
