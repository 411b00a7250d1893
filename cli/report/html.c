/* The report as the review page, with the scores on top and the differences beside the values. */
#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/input/lookup.h"
#include "cli/output/html/page.h"
#include "cli/report/report.h"

static void write_row(Buffer *out, const char *name, const Tally *tally) {
    Interval interval = tally_interval(tally);
    buffer_add_text(out, "<tr class=\"figure\"><th scope=\"row\">");
    text_write_markup(out, name, strlen(name));
    buffer_printf(out, "</th><td class=\"value\">%.1f%%</td><td>%.1f to %.1f%%</td>",
                  tally_accuracy(tally) * 100, interval.low * 100, interval.high * 100);
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        buffer_printf(out, "<td>%zu</td>", tally->counts[outcome]);
    buffer_add_text(out, "</tr>\n");
}

static void write_summary(const Report *report, Buffer *out) {
    const Scorecard *card = &report->card;
    buffer_printf(out,
                  "<p>Wholly right: %zu. <span class=\"dim\">Those that differ from the golden "
                  "file come before them.</span></p>\n",
                  card->documents.counts[OUTCOME_RIGHT]);
    if (report->options->baseline)
        buffer_printf(out, "<p>Baseline: %.1f%%. <span class=\"tag %s real drop</span></p>\n",
                      tally_accuracy(&report->baseline.values) * 100,
                      report->comparison.dropped ? "bad\">A" : "sure\">No");
    buffer_add_text(out,
                    "<table>\n<thead><tr><th>field</th><th>accuracy</th><th>95% interval</th>");
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        buffer_printf(out, "<th>%s</th>", outcome_names[outcome]);
    buffer_add_text(out, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < report->golden.field_count; i++)
        if (card->fields[i].total > 0)
            write_row(out, report->golden.fields[i]->name, &card->fields[i]);
    write_row(out, "all fields", &card->values);
    buffer_add_text(out, "</tbody></table>\n");
    unseen_write_html(&report->confidence, out);
}

static int by_pointer(const void *a, const void *b) {
    return strcmp(((const Difference *)a)->pointer, ((const Difference *)b)->pointer);
}

static void list_differences(const Entry *entry, Buffer *list) {
    for (size_t i = 0; entry->record.data && i < entry->verdict_count; i++) {
        const Verdict *verdict = &entry->verdicts[i];
        if (verdict->outcome == OUTCOME_RIGHT)
            continue;
        Difference difference = {
            .pointer = verdict->got ? verdict->got->pointer : verdict->want->pointer,
            .kind = outcome_names[verdict->outcome],
            .expected = verdict->want ? verdict->want->json : NULL,
            .is_absent = !verdict->got,
        };
        must_push(list, &difference, sizeof difference);
    }
    qsort(must_data(list), list->length / sizeof(Difference), sizeof(Difference), by_pointer);
}

static void list_pairs(const Entry *entry, Buffer *list) {
    for (size_t i = 0; entry->record.data && i < entry->verdict_count; i++) {
        const Verdict *verdict = &entry->verdicts[i];
        Pair pair = {verdict->want ? verdict->want->pointer : NULL,
                     verdict->got ? verdict->got->pointer : NULL,
                     verdict->outcome == OUTCOME_RIGHT};
        must_push(list, &pair, sizeof pair);
    }
}

/* Of a CSV's row, the line that says the same. */
static const Json *line_of(const Label *label, Arena *arena) {
    if (label->whole)
        return label->whole;
    Buffer text = {0};
    Error ignored;
    buffer_add_text(&text, "{\"id\":");
    text_write_json(&text, label->id);
    buffer_add_text(&text, ",\"data\":");
    json_write(&text, label->value.json);
    buffer_add_text(&text, "}");
    const Json *line = json_read(arena, must_data(&text), text.length, &ignored);
    buffer_free(&text);
    return line;
}

/* `eval` has kept the text, but not the file. That is read again if the record's id names it. */
static void add_document(Page *page, const Report *report, const Label *label, const Entry *entry) {
    static const Record missing = {.error_code = "missing",
                                   .error_message = "no record has this id"};
    Arena arena = {0};
    Buffer differences = {0}, pairs = {0};
    list_differences(entry, &differences);
    list_pairs(entry, &pairs);
    PageItem item = {
        .name = entry->id ? entry->id : label->id,
        .record = entry->id ? &entry->record : &missing,
        .text = entry->text,
        .text_length = entry->text_length,
        .text_start = entry->text_start,
        .differences = (const Difference *)differences.data,
        .difference_count = differences.length / sizeof(Difference),
        .golden_line = line_of(label, &arena),
        .pairs = (const Pair *)pairs.data,
        .pair_count = pairs.length / sizeof(Pair),
    };
    Document *document = NULL;
    bool is_worth_reading = entry->id && !option_is(entry->record.error_code, "timeout");
    if ((!item.text || page_wants_images(page, &entry->record, item.difference_count > 0)) &&
        is_worth_reading && !option_is(item.name, "-") && document_file_length(item.name) > 0) {
        Options reading = *report->options;
        reading.split = entry->record.pages != NULL;
        document = document_read(item.name, &reading);
        item.document = document;
    }
    if (document && (!item.text || !document->error_code)) {
        item.text = document->text.data;
        item.text_length = document->text.length;
        item.text_start = document->place.start;
    }
    page_add(page, &item);
    if (document)
        document_release(document);
    buffer_free(&differences);
    buffer_free(&pairs);
    arena_free(&arena);
}

void report_write_html(const Report *report, Buffer *out) {
    Page page = {.images.reading = document_read_options(report->options)};
    page.editor =
        (Editor){report->session ? &report->session->schema_text : NULL, report->options->locale,
                 .golden = report->golden.is_own_csv   ? GOLDEN_OWN_CSV
                           : report->golden.from_cells ? GOLDEN_CSV
                                                       : GOLDEN_JSON};
    Buffer summary = {0};
    for (size_t i = 0; i < report->golden.label_count; i++)
        add_document(&page, report, &report->golden.labels[i], &report->card.entries[i]);
    write_summary(report, &summary);
    page_write(&page, must_data(&summary), out);
    buffer_free(&summary);
    page_free(&page);
}
