/* The report as one JSON object. */
#include "cli/common/text.h"
#include "cli/report/energy.h"
#include "cli/report/report.h"

static void write_member(Buffer *out, const char *opening, const char *text) {
    buffer_add_text(out, opening);
    text_write_json(out, text);
}

static void write_accuracy(Buffer *out, const char *prefix, const Tally *tally) {
    Interval interval = tally_interval(tally);
    buffer_printf(out, "\"%saccuracy\":%.15g,\"%sinterval\":[%.6g,%.6g]", prefix,
                  tally_accuracy(tally), prefix, interval.low, interval.high);
}

static void write_counts(Buffer *out, const Tally *tally) {
    buffer_printf(out, "\"total\":%zu", tally->total);
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        buffer_printf(out, ",\"%s\":%zu", outcome_names[outcome], tally->counts[outcome]);
}

static void write_scores(const Scorecard *card, Buffer *out) {
    buffer_printf(out, "\"documents\":%zu,\"failed\":%zu,\"missing\":%zu,\"unlabelled\":%zu,",
                  card->golden->label_count, card->failed, card->missing, card->unlabelled);
    write_accuracy(out, "field_", &card->values);
    buffer_add_text(out, ",");
    write_accuracy(out, "document_", &card->documents);
    buffer_add_text(out, ",\"values\":{");
    write_counts(out, &card->values);
    buffer_printf(out, ",\"ambiguous\":%zu},\"fields\":{", card->ambiguous);
    const char *comma = "";
    for (size_t i = 0; i < card->golden->field_count; i++) {
        if (card->fields[i].total == 0)
            continue;
        write_member(out, comma, card->golden->fields[i]->name);
        buffer_add_text(out, ":{");
        write_accuracy(out, "", &card->fields[i]);
        buffer_add_text(out, ",");
        write_counts(out, &card->fields[i]);
        buffer_add_text(out, "}");
        comma = ",";
    }
    buffer_add_text(out, "}");
}

/* Leaves the object open. */
static void start_mistake(Buffer *out, const Label *label, const Verdict *mistake) {
    write_member(out, must_data(out)[out->length - 1] == '[' ? "{\"id\":" : ",{\"id\":", label->id);
    write_member(out, ",\"field\":", mistake->field->name);
    buffer_printf(out, ",\"kind\":\"%s\",\"expected\":", outcome_names[mistake->outcome]);
    report_write_value(out, mistake->want);
}

static void write_mistakes(const Scorecard *card, Buffer *out) {
    buffer_add_text(out, ",\"mistakes\":[");
    for (size_t i = 0; i < card->golden->label_count; i++) {
        const Entry *entry = &card->entries[i];
        for (size_t j = 0; j < entry->verdict_count; j++) {
            const Verdict *verdict = &entry->verdicts[j];
            if (verdict->outcome == OUTCOME_RIGHT)
                continue;
            start_mistake(out, &card->golden->labels[i], verdict);
            buffer_add_text(out, ",\"got\":");
            report_write_value(out, verdict->got);
            write_member(out, ",\"pointer\":", verdict->got ? verdict->got->pointer : NULL);
            buffer_add_text(out, "}");
        }
    }
    buffer_add_text(out, "]");
}

static void write_changes(Buffer *out, const char *key, const Buffer *list) {
    const Change *changes = (const Change *)list->data;
    buffer_printf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < list->length / sizeof *changes; i++) {
        start_mistake(out, changes[i].label, changes[i].mistake);
        buffer_add_text(out, ",\"before\":");
        report_write_value(out, changes[i].before);
        buffer_add_text(out, ",\"now\":");
        report_write_value(out, changes[i].now);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
}

static void write_comparison(const Report *report, Buffer *out) {
    const Comparison *comparison = &report->comparison;
    write_member(out, ",\"baseline\":{\"path\":", report->options->baseline);
    buffer_add_text(out, ",");
    write_accuracy(out, "field_", &report->baseline.values);
    buffer_printf(out, ",\"documents_worse\":%zu,\"documents_better\":%zu,\"p_value\":%.6g",
                  comparison->documents_worse, comparison->documents_better, comparison->p_value);
    write_member(out, ",\"drop\":", comparison->dropped ? comparison->reason.message : NULL);
    write_changes(out, "worse", &comparison->worse);
    write_changes(out, "better", &comparison->better);
    write_changes(out, "changed", &comparison->changed);
    buffer_add_text(out, "}");
}

static void write_runs(const Report *report, Buffer *out) {
    const ExtractModelInfo *model = session_model_info(report->session);
    const PipelineTotals *median = &report_median_run(report)->totals;
    char hash[17];
    report_schema_hash(report, hash);
    write_member(out, ",\"schema\":", report->options->schema);
    write_member(out, ",\"schema_fields\":", report->options->fields);
    write_member(out, ",\"schema_hash\":", hash);
    write_member(out, ",\"model\":", report->session->model_path);
    write_member(out, ",\"family\":", model->family);
    write_member(out, ",\"device\":", model->device);
    write_member(out, ",\"kernels\":", model->kernels);
    buffer_printf(out, ",\"threads\":%d,\"load_s\":%.6g,\"run_s\":%.6g,\"docs_s\":%.6g",
                  model->threads, model->load_seconds, median->seconds,
                  median->seconds > 0 ? (double)median->documents / median->seconds : 0);
    if (report->options->server)
        buffer_add_text(out, ",\"prefill_s\":null,\"decode_s\":null");
    else
        buffer_printf(out, ",\"prefill_s\":%.6g,\"decode_s\":%.6g", median->stats.prefill_seconds,
                      median->stats.decode_seconds);
    energy_write_json(out, &report->energy);
    buffer_printf(out, ",\"unstable\":%zu,\"runs\":[", report->unstable);
    for (size_t i = 0; i < report->run_count; i++)
        buffer_printf(out, "%s{\"run_s\":%.6g,\"field_accuracy\":%.15g}", i > 0 ? "," : "",
                      report->runs[i].totals.seconds, report->runs[i].field_accuracy);
    buffer_add_text(out, "]");
}

void report_write_json(const Report *report, Buffer *out) {
    buffer_add_text(out, "{");
    write_scores(&report->card, out);
    bool passed = !report->below_minimum && !report->comparison.dropped;
    buffer_printf(out, ",\"passed\":%s,\"strict\":%s,\"version\":\"" EXTRACT_VERSION "\"",
                  passed ? "true" : "false", report->options->strict ? "true" : "false");
    write_member(out, ",\"golden\":", report->options->golden);
    if (report->session)
        write_runs(report, out);
    if (report->options->baseline)
        write_comparison(report, out);
    buffer_add_text(out, ",\"confidence\":");
    unseen_write_json(&report->confidence, out);
    write_mistakes(&report->card, out);
    buffer_add_text(out, "}\n");
}
