/* Gives records their shape. */
#include "cli/output/record.h"

#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/input/parts.h"

/* Of a part, the lines or pages of the whole that stand before it. */
static size_t count_before(size_t first) {
    return first > 0 ? first - 1 : 0;
}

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

static void start_warning(Buffer *out, size_t *count, const char *pointer, size_t length,
                          const char *code) {
    buffer_add_text(out, (*count)++ == 0 ? ",\"warnings\":[{\"pointer\":" : ",{\"pointer\":");
    json_write_string(out, pointer, length);
    buffer_printf(out, ",\"code\":\"%s\"", code);
}

static void write_warning(Buffer *out, size_t *count, const ExtractWarning *warning,
                          size_t lines_before) {
    start_warning(out, count, warning->pointer, warning->pointer_length, warning->code);
    buffer_add_text(out, ",\"message\":");
    text_write_json(out, warning->message);
    for (size_t i = 0; i < warning->line_count; i++)
        buffer_printf(out, "%s%zu", i == 0 ? ",\"lines\":[" : ",",
                      lines_before + warning->lines[i]);
    buffer_add_text(out, warning->line_count > 0 ? "]}" : "}");
}

static void write_unread_page(Buffer *out, size_t *count, size_t page) {
    start_warning(out, count, "", 0, "page_not_read");
    buffer_printf(out, ",\"page\":%zu}", page);
}

/* A page is named once, however many of its parts were not read. */
static void write_reading_warnings(Buffer *out, size_t *count, const Document *document) {
    size_t page = document->unread_page;
    if (page)
        write_unread_page(out, count, page);
    for (size_t i = 0; i < document->content.warning_count; i++) {
        const ExtractDocumentWarning *warning = &document->content.warnings[i];
        if (!warning->page || !option_is(warning->code, "page_not_read"))
            write_warning(out, count,
                          &(ExtractWarning){
                              .code = warning->code, .pointer = "", .message = warning->message},
                          0);
        else if (warning->page != page)
            write_unread_page(out, count, page = warning->page);
    }
}

static void write_warnings(Buffer *out, const Document *document, const ExtractResult *result) {
    size_t count = 0;
    write_reading_warnings(out, &count, document);
    Buffer several = {0};
    if (parts_describe_several(document, &several))
        write_warning(out, &count,
                      &(ExtractWarning){"several_documents", "", .message = must_data(&several)},
                      0);
    buffer_free(&several);
    for (size_t i = 0; i < result->warning_count; i++)
        write_warning(out, &count, &result->warnings[i], count_before(document->place.first_line));
    for (size_t i = 0; i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        for (const char *const *code = leaf->warnings; code && *code; code++) {
            start_warning(out, &count, leaf->pointer, leaf->pointer_length, *code);
            if (leaf->xml_value && strcmp(*code, "differs_from_xml") == 0) {
                buffer_add_text(out, ",\"xml_value\":");
                text_write_json(out, leaf->xml_value);
            }
            buffer_add_text(out, "}");
        }
    }
    buffer_add_text(out, count > 0 ? "]" : "");
}

static void write_evidence(Buffer *out, const Document *document, const ExtractResult *result) {
    const ExtractPlace *place = &document->place;
    buffer_add_text(out, ",\"evidence\":{");
    for (size_t i = 0; i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        buffer_add_text(out, i > 0 ? "," : "");
        json_write_string(out, leaf->pointer, leaf->pointer_length);
        buffer_printf(out, ":{\"confidence\":%.6g,", leaf->confidence);
        if (!leaf->found) {
            buffer_add_text(out, "\"span\":null,\"text\":null,\"page\":null,\"line\":null}");
            continue;
        }
        buffer_printf(out, "\"span\":[%zu,%zu],\"text\":", place->start + leaf->start,
                      place->start + leaf->end);
        json_write_string(out, document->text.data + leaf->start_byte,
                          leaf->end_byte - leaf->start_byte);
        buffer_printf(out, ",\"page\":%zu,\"line\":%zu",
                      count_before(place->first_page) + leaf->page,
                      count_before(place->first_line) + leaf->line);
        if (leaf->has_box)
            buffer_printf(out, ",\"box\":[%.4f,%.4f,%.4f,%.4f]", leaf->box.x0, leaf->box.y0,
                          leaf->box.x1, leaf->box.y1);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "}");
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
    if (result && result->json) {
        write_warnings(out, document, result);
        if (with_evidence)
            write_evidence(out, document, result);
    }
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
