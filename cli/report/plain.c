/* The report for a person at a terminal. */
#include <string.h>

#include "base/utf8.h"
#include "cli/report/energy.h"
#include "cli/report/report.h"

enum { MAX_MISTAKES_LISTED = 20 };

static int width_of(const char *text) {
    return (int)utf8_count(text, strlen(text));
}

static void write_row(Buffer *out, const char *name, int width, const Tally *tally, int outcomes) {
    Interval interval = tally_interval(tally);
    buffer_printf(out, "%s%*s %8.1f%%  %5.1f-%5.1f%%", name, width - width_of(name), "",
                  tally_accuracy(tally) * 100, interval.low * 100, interval.high * 100);
    for (int outcome = 0; outcome < outcomes; outcome++)
        buffer_printf(out, " %8zu", tally->counts[outcome]);
    buffer_add_text(out, "\n");
}

static void write_table(const Scorecard *card, Buffer *out) {
    const Golden *golden = card->golden;
    int width = width_of("whole documents");
    for (size_t i = 0; i < golden->field_count; i++)
        if (card->fields[i].total > 0 && width_of(golden->fields[i]->name) > width)
            width = width_of(golden->fields[i]->name);
    buffer_printf(out, "%-*s  accuracy  95%% interval", width, "field");
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        buffer_printf(out, " %8s", outcome_names[outcome]);
    buffer_add_text(out, "\n");
    for (size_t i = 0; i < golden->field_count; i++)
        if (card->fields[i].total > 0)
            write_row(out, golden->fields[i]->name, width, &card->fields[i], OUTCOMES);
    write_row(out, "all fields", width, &card->values, OUTCOMES);
    write_row(out, "whole documents", width, &card->documents, OUTCOME_WRONG + 1);
    buffer_printf(out, "\n%zu of %zu fields right in %zu documents; %zu failed, %zu missing\n",
                  card->values.counts[OUTCOME_RIGHT], card->values.total, golden->label_count,
                  card->failed, card->missing);
}

static void write_mistakes(const Scorecard *card, Buffer *out) {
    size_t count = 0;
    for (size_t i = 0; i < card->golden->label_count; i++) {
        const Entry *entry = &card->entries[i];
        for (size_t j = 0; j < (entry->record.data ? entry->verdict_count : 1); j++) {
            if (entry->verdicts[j].outcome == OUTCOME_RIGHT || ++count > MAX_MISTAKES_LISTED)
                continue;
            buffer_printf(out, "%s  %s: ", count == 1 ? "Mistakes:\n" : "",
                          card->golden->labels[i].id);
            report_describe(out, entry, &entry->verdicts[j]);
            buffer_add_text(out, "\n");
        }
    }
    if (count > MAX_MISTAKES_LISTED)
        buffer_printf(out, "  and %zu more; --json lists all\n", count - MAX_MISTAKES_LISTED);
    buffer_add_text(out, count > 0 ? "\n" : "");
}

static void write_answer(Buffer *out, const Value *value) {
    if (value)
        report_write_value(out, value);
    else
        buffer_add_text(out, "absent");
}

static void write_changes(Buffer *out, const char *direction, const Buffer *list) {
    const Change *changes = (const Change *)list->data;
    for (size_t i = 0; i < list->length / sizeof *changes; i++) {
        buffer_printf(out, "  %-7s %s: %s: was ", direction, changes[i].label->id,
                      changes[i].mistake->field->name);
        write_answer(out, changes[i].before);
        buffer_add_text(out, ", now ");
        write_answer(out, changes[i].now);
        buffer_add_text(out, ", expected ");
        report_write_value(out, changes[i].mistake->want);
        buffer_add_text(out, "\n");
    }
}

static void write_comparison(const Report *report, Buffer *out) {
    const Comparison *comparison = &report->comparison;
    buffer_printf(out, "\nBaseline %.1f%%, now %.1f%%; %zu documents worse, %zu better: %s\n",
                  tally_accuracy(&report->baseline.values) * 100,
                  tally_accuracy(&report->card.values) * 100, comparison->documents_worse,
                  comparison->documents_better,
                  comparison->dropped ? "a real drop" : "no real drop");
    write_changes(out, "worse", &comparison->worse);
    write_changes(out, "better", &comparison->better);
    write_changes(out, "changed", &comparison->changed);
}

static void write_timing(const Report *report, Buffer *out) {
    const PipelineTotals *totals = &report_median_run(report)->totals;
    buffer_printf(out, "%.2f docs/s: %zu documents in %.2f s, after %.2f s to load %s\n",
                  totals->seconds > 0 ? (double)totals->documents / totals->seconds : 0,
                  totals->documents, totals->seconds,
                  session_model_info(report->session)->load_seconds, report->session->model_path);
    if (report->run_count > 1)
        buffer_printf(
            out, "%zu runs, with the median time and the worst score; %zu documents differed\n",
            report->run_count, report->unstable);
    buffer_add_text(out, "Energy: ");
    energy_write_text(out, &report->energy);
}

void report_write_text(const Report *report, Buffer *out) {
    write_mistakes(&report->card, out);
    write_table(&report->card, out);
    if (report->session)
        write_timing(report, out);
    unseen_write_text(&report->confidence, out);
    if (report->options->baseline)
        write_comparison(report, out);
    /* Masks control characters in ids and field names. */
    for (char *c = must_data(out); *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n')
            *c = '?';
}
