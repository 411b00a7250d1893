/* Tells a file that a run may replace from a document, a model or a golden file. */
#include "cli/output/file/earlier.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/input/documents.h"
#include "cli/input/paths.h"
#include "cli/output/record.h"

/* Enough for the widest CSV header, and for the mistakes above a text report's table. */
enum { HEAD_BYTES = 1 << 20 };

static const char record_start[] = "{\"id\":";

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The value, if the text is exactly what json_write makes of it. */
static const Json *read_compact(Arena *arena, const char *text, size_t length) {
    Error ignored;
    Buffer again = {0};
    const Json *value = json_read(arena, text, length, &ignored);
    bool same = value && json_write(&again, value) && again.length == length &&
                memcmp(again.data, text, length) == 0;
    buffer_free(&again);
    return same ? value : NULL;
}

static bool has_string(const Json *object, const char *key) {
    const Json *member = json_get(object, key);
    return member && member->type == JSON_STRING;
}

static bool view_own_record(Record *record, const Json *whole) {
    if (!record_view(record, whole))
        return false;
    size_t keys = 2u + (record->pages && record->pages->type == JSON_ARRAY);
    if (!record->data)
        return whole->count == keys && has_string(json_get(whole, "error"), "code");
    for (size_t i = 0; record->warnings && i < record->warnings->count; i++)
        if (!has_string(&record->warnings->items[i], "pointer") ||
            !has_string(&record->warnings->items[i], "code"))
            return false;
    return whole->count == keys + (record->warnings != NULL) + (record->evidence != NULL);
}

/* A golden file has the form of records, but its ids are names without folder and extension where a
 * run over files writes paths. */
static bool is_golden_id(const char *id, const Options *options) {
    if (documents_are_rows(options) || option_is(id, "-") || strchr(id, '/') ||
        access(id, F_OK) == 0)
        return false;
    Error ignored;
    const char *first = NULL;
    Paths *paths = paths_can_list(options) ? paths_open(options, &ignored) : NULL;
    if (paths && paths_next(paths, true, &first, &ignored) == FETCH_END)
        first = NULL;
    bool differs = first && !option_is(first, "-")
                       ? strchr(first, '/') || (strchr(first, '.') && !strchr(id, '.'))
                       : !strchr(id, '.');
    paths_close(paths);
    return differs;
}

size_t earlier_record_length(const char *line, size_t length) {
    length -= length > 0 && line[length - 1] == '\n';
    return length - (length > 0 && line[length - 1] == ',');
}

/* Every line must be a record as we write it. A run that was killed may have torn the last one, or
 * left its array open. */
static Earlier inspect_json(FILE *file, bool is_array, const Options *options) {
    Earlier earlier = {.is_ours = true, .is_json = true};
    char *line = NULL;
    size_t capacity = 0, count = 0;
    for (ssize_t length; earlier.is_ours && (length = getline(&line, &capacity, file)) > 0;) {
        if (is_array && (strcmp(line, "[\n") == 0 || strcmp(line, "]\n") == 0))
            continue;
        Arena arena = {0};
        Record record;
        const Json *whole = read_compact(&arena, line, earlier_record_length(line, (size_t)length));
        if (whole && view_own_record(&record, whole)) {
            earlier.has_results |= record.data != NULL;
            if (count++ == 0)
                earlier.may_be_golden = is_golden_id(record.id->text, options);
            earlier.may_be_golden &= record.data && whole->count == 2;
        } else {
            earlier.is_ours = !whole && count > 0 && line[length - 1] != '\n';
        }
        arena_free(&arena);
    }
    free(line);
    earlier.is_ours &= !ferror(file);
    return earlier;
}

/* Whether a row has an empty cell under `error`, which has `after` columns after it. */
static bool has_good_row(FILE *file, size_t after) {
    size_t error_column = SIZE_MAX, column = 0;
    bool is_quoted = false;
    rewind(file);
    for (int previous = 0, c; (c = getc(file)) != EOF; previous = c) {
        is_quoted ^= c == '"';
        if (is_quoted)
            continue;
        if (c == ',' && column++ == error_column && previous == ',')
            return true;
        if (c == '\n' && error_column == SIZE_MAX)
            error_column = column - after;
        if (c == '\n')
            column = 0;
    }
    return ferror(file);
}

static Earlier inspect_csv(FILE *file, const char *head) {
    static const char *const endings[] = {",error,error_message,warnings\r\n",
                                          ",error,error_message,warnings,evidence\r\n",
                                          ",error,error_message,warnings,pages\r\n",
                                          ",error,error_message,warnings,evidence,pages\r\n"};
    const char *rows = strstr(head, "\r\n");
    for (size_t i = 0; rows && i < COUNT_OF(endings); i++) {
        const char *ending = strstr(head, endings[i]);
        if (ending && ending + strlen(endings[i]) == rows + 2)
            return (Earlier){.is_ours = true, .has_results = has_good_row(file, 2 + i % 2 + i / 2)};
    }
    return (Earlier){0};
}

/* A report has its summary in the page's header, and a page of records has nothing more there. */
static Earlier inspect_page(const char *head, OutputKind kind) {
    static const char documents[] = "<h1>Extracted values</h1>\n<p>Documents: ";
    static const char failed[] = ". Failed: ";
    const char *counts = strstr(head, documents), *end = counts ? strstr(counts, "</p>\n") : NULL;
    if (!end || starts_with(end, "</p>\n</header>") != (kind == OUTPUT_RECORDS))
        return (Earlier){0};
    char *rest;
    unsigned long all = strtoul(counts + strlen(documents), &rest, 10);
    return (Earlier){.is_ours = true,
                     .has_results = !starts_with(rest, failed) ||
                                    all > strtoul(rest + strlen(failed), NULL, 10)};
}

static bool is_report(const char *head) {
    /* What a report starts with, and what soon follows. */
    static const char *const forms[][2] = {
        {"Mistakes:\n", "  accuracy  95% interval "},
        {"field  ", "  accuracy  95% interval "},
        {"{\"documents\":", ",\"field_accuracy\":"},
        {"<?xml ", "<property name=\"field_accuracy\""},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (starts_with(head, forms[i][0]) && strstr(head, forms[i][1]))
            return true;
    return false;
}

static bool is_value(const char *path) {
    Error ignored;
    Buffer text = {0};
    Arena arena = {0};
    bool too_long, is_line = stream_read_bytes(path, &text, &too_long, &ignored) &&
                             text.length > 0 && text.data[text.length - 1] == '\n';
    bool is_compact = is_line && read_compact(&arena, text.data, text.length - 1);
    arena_free(&arena);
    buffer_free(&text);
    return is_compact;
}

static bool is_profile(const char *path) {
    ProfileFile file = {0};
    bool is_read = profile_file_read(&file, path, &(Error){0});
    profile_file_free(&file);
    return is_read;
}

static bool starts_with_record(const char *head) {
    Arena arena = {0};
    Record record;
    const Json *whole = read_compact(&arena, head, strcspn(head, "\n"));
    bool is_record = whole && view_own_record(&record, whole);
    arena_free(&arena);
    return is_record;
}

/* A schema allows keys that it does not list, but a run writes them only if it asks for them. */
static bool has_unlisted_key(const Buffer *text, const Buffer *schema_text) {
    Error ignored;
    Arena arena = {0};
    const Json *value = json_read(&arena, text->data, text->length, &ignored);
    const Json *schema = json_read(&arena, schema_text->data, schema_text->length, &ignored);
    const Json *listed = json_get(schema, "properties");
    static const char *const more_keys[] = {"additionalProperties",
                                            "patternProperties",
                                            "minProperties",
                                            "allOf",
                                            "anyOf",
                                            "oneOf",
                                            "$ref"};
    for (size_t i = 0; i < COUNT_OF(more_keys); i++)
        if (json_get(schema, more_keys[i]))
            listed = NULL;
    bool found = false;
    for (size_t i = 0; listed && value && i < value->count; i++)
        found |= !value->items[i].key ||
                 !json_find(listed, value->items[i].key, value->items[i].key_length);
    arena_free(&arena);
    return found;
}

bool earlier_fits_schema(const char *path, const Session *session) {
    Error ignored;
    Buffer text = {0};
    bool too_long, fits = stream_read_bytes(path, &text, &too_long, &ignored);
    /* The library validates the answer of an example. */
    const ExtractExample example = {
        .text = "x", .text_length = 1, .json = text.data, .json_length = text.length};
    const ExtractJobOptions job = {.examples = &example, .example_count = 1};
    fits = fits && extract_job_check(session->schema, &job, &ignored) &&
           !has_unlisted_key(&text, &session->schema_text);
    buffer_free(&text);
    return fits;
}

/* As golden.jsonl, invoices-golden.csv and golden/invoices.jsonl have. */
static bool has_golden_name(const char *real_path) {
    static const char folder[] = "/golden";
    const char *name = strrchr(real_path, '/');
    return strcasestr(name, "golden") || ((size_t)(name - real_path) >= strlen(folder) &&
                                          starts_with(name - strlen(folder), folder));
}

static Earlier inspect(const char *path, FILE *file, const char *head, OutputKind kind,
                       const Options *options) {
    if (kind == OUTPUT_PROFILE)
        return (Earlier){.is_ours = is_profile(path), .has_results = true};
    if (kind == OUTPUT_VALUE)
        return (Earlier){
            .is_ours = is_value(path), .has_results = true, .is_json = starts_with_record(head)};
    if (starts_with(head, "<!doctype html>"))
        return inspect_page(head, kind);
    if (kind == OUTPUT_REPORT)
        return (Earlier){.is_ours = is_report(head), .has_results = true};
    if (starts_with(head, "id,"))
        return inspect_csv(file, head);
    bool is_array = starts_with(head, "[\n");
    if (starts_with(head + (is_array ? 2 : 0), record_start) && fseek(file, 0, SEEK_SET) == 0)
        return inspect_json(file, is_array, options);
    return (Earlier){.is_ours = strcmp(head, "[]\n") == 0};
}

Earlier earlier_inspect(const char *path, OutputKind kind, const Options *options) {
    FILE *file = fopen(path, "re");
    if (!file)
        return (Earlier){0};
    char *head = must(malloc(HEAD_BYTES + 1));
    size_t length = fread(head, 1, HEAD_BYTES, file);
    head[length] = '\0';
    bool is_blank = feof(file) && strspn(head, " \t\r\n") == length;
    Earlier earlier = is_blank ? (Earlier){.is_ours = true, .is_blank = true}
                               : inspect(path, file, head, kind, options);
    earlier.may_be_golden |=
        (kind == OUTPUT_VALUE || kind == OUTPUT_RECORDS) && !is_blank && has_golden_name(path);
    free(head);
    fclose(file);
    return earlier;
}
