/* Gives records their shape. */
#include "cli/output/record.h"

#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"

static void write_pages(Buffer *out, ExtractPlace place) {
    if (!place.first_page)
        return;
    for (size_t page = place.first_page; page <= place.last_page; page++)
        buffer_printf(out, "%s%zu", page == place.first_page ? ",\"pages\":[" : ",", page);
    buffer_add_text(out, "]");
}

static void write_error(Buffer *out, const char *code, const char *message) {
    buffer_printf(out, ",\"error\":{\"code\":\"%s\",\"message\":", code);
    text_write_json(out, message);
    buffer_add_text(out, "}");
}

/* A server's caller may name a page that its text lacks. */
static void add_unread_page(ExtractDocument *view, size_t page, Buffer *warnings) {
    must_push(warnings, &(ExtractDocumentWarning){"page_not_read", page, ""},
              sizeof *view->warnings);
    for (size_t i = 0; i < view->warning_count; i++)
        must_push(warnings, &view->warnings[i], sizeof *view->warnings);
    view->warnings = (const ExtractDocumentWarning *)warnings->data;
    view->warning_count++;
}

static void write_findings(Buffer *out, const Document *document, const ExtractResult *result,
                           bool with_evidence) {
    Error error;
    ExtractDocument view = document_view(document);
    const ExtractPlace *place = document->place.first_page ? &document->place : NULL;
    Buffer all_warnings = {0};
    if (document->unread_page)
        add_unread_page(&view, document->unread_page, &all_warnings);
    char *warnings = must(extract_result_warnings(result, &view, place, "--split", &error));
    if (strcmp(warnings, "[]") != 0)
        buffer_printf(out, ",\"warnings\":%s", warnings);
    free(warnings);
    buffer_free(&all_warnings);
    if (!with_evidence)
        return;
    char *evidence = must(extract_result_evidence(result, &view, place, &error));
    buffer_printf(out, ",\"evidence\":%s", evidence);
    free(evidence);
}

void record_write(Buffer *out, const Document *document, const ExtractResult *result,
                  bool with_evidence) {
    buffer_add_text(out, "{\"id\":");
    buffer_add(out, document->id.data, document->id.length);
    if (!result) {
        write_error(out, document->error_code, document->error.message);
    } else if (!result->json) {
        write_error(out, result->error_code,
                    remedy_with_flags(result->error_cause, result->error_message).message);
    } else {
        buffer_add_text(out, ",\"data\":");
        buffer_add(out, result->json, result->json_length);
    }
    write_pages(out, document->place);
    if (result && result->json)
        write_findings(out, document, result, with_evidence);
    buffer_add_text(out, "}");
}

bool record_read(Record *record, const Document *document, Buffer *text, Error *error) {
    Arena arena = {0};
    const Json *whole = json_read(&arena, must_data(text), text->length, error);
    record_view(record, whole);
    record->document = document;
    record->arena = arena;
    return whole || fail(error, "cannot make a record: %s", error->message);
}

static long line_at(const Json *lines, size_t index) {
    const Json *line = index < lines->count ? &lines->items[index] : NULL;
    return line && line->type == JSON_NUMBER ? strtol(line->text, NULL, 10) : 0;
}

static void describe_lines(Buffer *out, const Json *lines) {
    enum { MAX_RANGES = 20 };
    buffer_add_text(out, lines->count > 1 ? " (lines " : " (line ");
    size_t first = 0;
    for (size_t ranges = 0, last; first < lines->count && ranges < MAX_RANGES; first = last + 1) {
        for (last = first; line_at(lines, last + 1) - 1 == line_at(lines, last);)
            last++;
        buffer_printf(out, "%s%ld", ranges++ > 0 ? ", " : "", line_at(lines, first));
        if (last > first)
            buffer_printf(out, "-%ld", line_at(lines, last));
    }
    if (first < lines->count)
        buffer_printf(out, " and %zu more", lines->count - first);
    buffer_add_text(out, ")");
}

bool record_describe_warning(Buffer *out, const Json *warning) {
    const Json *message = json_get(warning, "message"), *lines = json_get(warning, "lines");
    if (!message || message->type != JSON_STRING)
        return false;
    buffer_add_text(out, message->text);
    if (lines && lines->count > 0)
        describe_lines(out, lines);
    return true;
}

void record_free(Record *record) {
    arena_free(&record->arena);
}

static const char *text_or(const Json *value, const char *otherwise) {
    return value && value->type == JSON_STRING ? value->text : otherwise;
}

bool record_view(Record *record, const Json *whole) {
    const Json *error = json_get(whole, "error"), *warnings = json_get(whole, "warnings");
    bool failed = error && error->type != JSON_NULL;
    *record = (Record){
        .whole = whole,
        .id = json_get(whole, "id"),
        .data = failed ? NULL : json_get(whole, "data"),
        .warnings = warnings && warnings->type == JSON_ARRAY ? warnings : NULL,
        .evidence = json_get(whole, "evidence"),
        .pages = json_get(whole, "pages"),
        .error_code = text_or(json_get(error, "code"), "failed"),
        .error_message = text_or(json_get(error, "message"), "the record has no data"),
    };
    return record->id && (record->id->type == JSON_STRING || record->id->type == JSON_NUMBER);
}
