/* The report as JUnit XML: a test case for each document, and one for each gate. */
#include <stdio.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/report/report.h"

static void write_attribute(Buffer *out, const char *name, const char *value) {
    buffer_printf(out, " %s=\"", name);
    text_write_markup(out, value, strlen(value));
    buffer_add_text(out, "\"");
}

static void write_property(Buffer *out, const char *name, const char *value) {
    buffer_printf(out, "      <property name=\"%s\"", name);
    write_attribute(out, "value", value);
    buffer_add_text(out, "/>\n");
}

static void write_properties(const Report *report, Buffer *out) {
    char text[32];
    buffer_add_text(out, "    <properties>\n");
    write_property(out, "version", EXTRACT_VERSION);
    if (report->session) {
        write_property(out, "model", report->session->model_path);
        if (report->options->schema)
            write_property(out, "schema", report->options->schema);
        else
            write_property(out, "schema_fields", report->options->fields);
        report_schema_hash(report, text);
        write_property(out, "schema_hash", text);
    }
    snprintf(text, sizeof text, "%.6g", tally_accuracy(&report->card.values));
    write_property(out, "field_accuracy", text);
    snprintf(text, sizeof text, "%.6g", tally_accuracy(&report->card.documents));
    write_property(out, "document_accuracy", text);
    buffer_add_text(out, "    </properties>\n");
}

/* `element` is "failure" or "error", or NULL if the case passed. */
static void write_case(Buffer *out, const char *group, const char *name, const char *element,
                       const char *message) {
    buffer_printf(out, "    <testcase classname=\"%s\"", group);
    write_attribute(out, "name", name);
    if (!element) {
        buffer_add_text(out, "/>\n");
        return;
    }
    buffer_printf(out, ">\n      <%s", element);
    write_attribute(out, "message", message);
    buffer_add_text(out, ">");
    text_write_markup(out, message, strlen(message));
    buffer_printf(out, "</%s>\n    </testcase>\n", element);
}

static void write_document(Buffer *out, const Label *label, const Entry *entry) {
    Buffer message = {0};
    for (size_t i = 0; i < (entry->record.data ? entry->verdict_count : 1); i++) {
        if (entry->verdicts[i].outcome == OUTCOME_RIGHT)
            continue;
        buffer_add_text(&message, message.length > 0 ? ";\n" : "");
        report_describe(&message, entry, &entry->verdicts[i]);
    }
    const char *element = !entry->record.data ? "error" : entry->mistakes ? "failure" : NULL;
    write_case(out, "documents", label->id, element, must_data(&message));
    buffer_free(&message);
}

void report_write_junit(const Report *report, Buffer *out) {
    const Options *options = report->options;
    const Scorecard *card = &report->card;
    const Run *run = report_median_run(report);
    size_t errors = card->failed + card->missing;
    size_t failures = card->documents.counts[OUTCOME_WRONG] - errors + report->below_minimum +
                      report->comparison.dropped;
    size_t gates = (size_t)(options->min_accuracy >= 0) + (options->baseline != NULL);

    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    write_attribute(out, "name", options->golden);
    buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n",
                  report->golden.label_count + gates, failures, errors,
                  run ? run->totals.seconds : 0);
    write_properties(report, out);
    if (options->min_accuracy >= 0)
        write_case(out, "gates", "min-accuracy", report->below_minimum ? "failure" : NULL,
                   "field accuracy is below --min-accuracy");
    if (options->baseline)
        write_case(out, "gates", "baseline", report->comparison.dropped ? "failure" : NULL,
                   report->comparison.reason.message);
    for (size_t i = 0; i < report->golden.label_count; i++)
        write_document(out, &report->golden.labels[i], &card->entries[i]);
    buffer_add_text(out, "  </testsuite>\n</testsuites>\n");
}
