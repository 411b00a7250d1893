/* Reads the keys of a request to /v1/extract. */
#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/input/layout_json.h"
#include "cli/serve/routes/routes.h"

enum { MAX_SECONDS = 1000000000 };

/* A form gives the values of the first as they are, and those of the second as JSON. */
static const char *const TEXT_KEYS[] = {"text",         "file",         "id",     "fields",
                                        "instructions", "locale",       "format", "fingerprint",
                                        "encoding",     "ocr_language", "pages",  NULL};
static const char *const JSON_KEYS[] = {
    "schema",     "examples", "checks",       "plain",         "evidence", "min_confidence",
    "max_tokens", "ctx_size", "timeout",      "page_not_read", "layout",   "ocr",
    "split",      "place",    "image_tokens", "profile",       NULL};

static bool is_among(const char *key, const char *const *keys) {
    while (*keys && strcmp(key, *keys) != 0)
        keys++;
    return *keys;
}

bool extract_key_takes_json(const char *key) {
    return is_among(key, JSON_KEYS);
}

static bool check_keys(const Json *body, Error *error) {
    for (const Json *item = body->items; item < body->items + body->count; item++)
        if (strlen(item->key) != item->key_length ||
            !(is_among(item->key, TEXT_KEYS) || is_among(item->key, JSON_KEYS)))
            return fail(error, "'%s' is not a key of this request; see serve.md", item->key);
    return true;
}

static bool read_schema(Request *request, const Json *body, Error *error) {
    const Json *schema = member(body, "schema");
    const char *fields = NULL;
    if (!read_text(body, "fields", &request->arena, &fields, error))
        return false;
    if (!schema == !fields)
        return fail(error, "give one of 'schema' and 'fields'");
    if (schema)
        return json_write(&request->schema, schema) || fail_memory(error);
    char *made = extract_schema_from_fields(fields, error);
    if (!made)
        return fail(error, "the fields cannot be used: %s", error->message);
    json_compact(&request->schema, made, strlen(made));
    free(made);
    return true;
}

static bool read_document(Document *document, const Json *body, Error *error) {
    const Json *text = member(body, "text"), *id = member(body, "id");
    if (!text || text->type != JSON_STRING)
        return fail(error,
                    "'text' must be the document, as a string; or send a form with a 'file'");
    if (id && id->type != JSON_STRING && id->type != JSON_NUMBER)
        return fail(error, "'id' must be a string or a number");
    if (id) {
        buffer_truncate(&document->id, 0);
        json_write(&document->id, id);
    }
    buffer_add(&document->text, text->text, text->length);
    return layout_json_read(member(body, "layout"), document, error) &&
           place_json_read(member(body, "place"), document, error) &&
           read_count(body, "page_not_read", &document->unread_page, error);
}

/* The value of "file" is the file's name, which is the default id. */
static bool read_file(Request *request, const Json *body, Error *error) {
    ExtractReadOptions *reading = &request->reading;
    Arena *arena = &request->arena;
    const char *id = NULL;
    if (member(body, "text") || member(body, "layout") || member(body, "place") ||
        member(body, "page_not_read"))
        return fail(error, "give one of 'file' and 'text'");
    if (!read_text(body, "file", arena, &id, error) || !read_text(body, "id", arena, &id, error) ||
        !read_text(body, "encoding", arena, &reading->encoding, error))
        return false;
    /* A caller must not name a file of this machine as ICU's data. */
    if (reading->encoding && strpbrk(reading->encoding, "/\\"))
        return fail(error, "'encoding' takes names, as windows-1252");
    buffer_truncate(&request->document->id, 0);
    text_write_json(&request->document->id, id);
    return true;
}

static bool read_examples(Request *request, const Json *list, Error *error) {
    if (!list)
        return true;
    bool is_list = list->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < list->count; i++) {
        const Json *text = json_get(&list->items[i], "text");
        is_list = text && text->type == JSON_STRING && json_get(&list->items[i], "data");
    }
    if (!is_list)
        return fail(error, "'examples' must be an array of objects with 'text' and 'data'");
    ExtractExample *examples = must_alloc(&request->arena, list->count + 1, sizeof *examples);
    for (size_t i = 0; i < list->count; i++) {
        const Json *text = json_get(&list->items[i], "text");
        Buffer data = {0};
        json_write(&data, json_get(&list->items[i], "data"));
        examples[i] = (ExtractExample){must(arena_copy(&request->arena, text->text, text->length)),
                                       must_copy(&request->arena, must_data(&data)), text->length,
                                       data.length};
        buffer_free(&data);
    }
    request->job.examples = examples;
    request->job.example_count = list->count;
    request->job.no_prefix_cache = list->count > 0; /* examples are documents too */
    return true;
}

static bool read_checks(Request *request, const Json *list, Error *error) {
    if (!list)
        return true;
    const char **checks = must_alloc(&request->arena, list->count + 1, sizeof *checks);
    bool is_list = list->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < list->count; i++) {
        const Json *check = &list->items[i];
        is_list = check->type == JSON_STRING && strlen(check->text) == check->length;
        checks[i] = is_list ? must_copy(&request->arena, check->text) : NULL;
    }
    request->job.checks = checks;
    request->job.check_count = is_list ? list->count : 0;
    return is_list || fail(error, "'checks' must be an array of strings without NUL characters");
}

static bool read_profile(Request *request, const Json *profile, Error *error) {
    if (!profile)
        return true;
    if (profile->type != JSON_OBJECT)
        return fail(error, "'profile' must be the object that 'extract learn' writes");
    if (request->job.plain)
        return fail(error, "give one of 'profile' and 'plain'");
    return json_write(&request->profile, profile) || fail_memory(error);
}

static bool read_format(Request *request, const Json *format, Error *error) {
    request->is_html = json_is_text(format, "html");
    request->evidence |= request->is_html;
    return !format || request->is_html || json_is_text(format, "json") ||
           fail(error, "'format' must be \"json\" or \"html\"");
}

bool extract_read_request(Request *request, const Json *body, Error *error) {
    ExtractJobOptions *job = &request->job;
    Arena *arena = &request->arena;
    request->has_file = member(body, "file");
    return check_keys(body, error) && read_schema(request, body, error) &&
           (request->has_file ? read_file(request, body, error)
                              : read_document(request->document, body, error)) &&
           read_page_options(request, body, error) &&
           read_examples(request, member(body, "examples"), error) &&
           read_checks(request, member(body, "checks"), error) &&
           read_text(body, "instructions", arena, &job->instructions, error) &&
           read_text(body, "locale", arena, &job->locale, error) &&
           read_text(body, "fingerprint", arena, &request->fingerprint, error) &&
           read_flag(body, "split", &request->split, error) &&
           (!request->split || !member(body, "place") ||
            fail(error, "give one of 'split' and 'place'")) &&
           read_flag(body, "plain", &job->plain, error) &&
           read_profile(request, member(body, "profile"), error) &&
           read_flag(body, "evidence", &request->evidence, error) &&
           read_format(request, member(body, "format"), error) &&
           read_number(body, "min_confidence", 1, &job->min_confidence, error) &&
           read_number(body, "timeout", MAX_SECONDS, &request->options.timeout_seconds, error) &&
           read_count(body, "max_tokens", &request->options.max_tokens, error) &&
           read_count(body, "ctx_size", &job->context_tokens, error);
}
