/* Parses a request's body, and applies the server's limits to it. */
#include "cli/serve/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/thread.h"
#include "cli/job/settings.h"

/* The server's bounds are the defaults, and a request can only lower them. */
#define BOUNDED(asked, most) ((most) > 0 && !((asked) > 0 && (asked) < (most)) ? (most) : (asked))

/* A parsed tree can take many times the bytes of its text, so only one exists at a time. */
static Mutex parsing = MUTEX_INIT;

bool request_copy_json(Buffer *out, const char *text, size_t length, Error *error) {
    mutex_lock(&parsing);
    Arena tree = {0};
    const Json *json = json_read_within(&tree, text, length, MAX_BODY_VALUES, error);
    if (json)
        json_write(out, json);
    arena_free(&tree);
    mutex_unlock(&parsing);
    return json;
}

void request_write_key(Request *request) {
    Buffer *key = &request->key;
    buffer_truncate(key, 0);
    buffer_printf(key, "%d %d %d %zu ", request->is_chat, request->job.bare_prompt,
                  request->job.pages, request->job.context_tokens);
    json_write_string(key, must_data(&request->schema), request->schema.length);
    settings_write(key, &request->job);
    buffer_add_text(key, must_data(&request->profile));
    must_data(key);
}

/* `json` is NULL if parsing failed with the error. */
static bool read_tree(Request *request, const Json *json, RequestReader *read, Error *error) {
    if (!json)
        return fail(error, "the body is not JSON that can be read: %s", error->message);
    return json->type == JSON_OBJECT ? read(request, json, error)
                                     : fail(error, "the body must be a JSON object");
}

static size_t text_length(const Json *value) {
    return is_string(value) ? value->length : 0;
}

static size_t image_bytes(const Json *messages, const char *key) {
    size_t bytes = 0;
    for (size_t i = 0; messages && i < messages->count; i++) {
        const Json *parts = json_get(&messages->items[i], key);
        for (size_t j = 0; parts && j < parts->count; j++)
            bytes += text_length(image_url_of(&parts->items[j]));
    }
    return bytes;
}

/* The bytes of a body's base64, which do not count as its text. */
static size_t encoded_bytes(const Json *body) {
    const Json *layout = json_get(body, "layout"), *files = json_get(layout, "files");
    const Json *input = json_get(body, "input");
    size_t bytes = text_length(json_get(layout, "words"));
    for (size_t i = 0; files && i < files->count; i++)
        bytes += text_length(&files->items[i]);
    return bytes + image_bytes(json_get(body, "messages"), "content") +
           image_bytes(input, "content") + image_bytes(input, "output");
}

const Json *image_url_of(const Json *part) {
    const Json *image = member(part, "image_url");
    return image && image->type == JSON_OBJECT ? member(image, "url") : image;
}

/* A chat's images are asked for, whatever the model. */
static void choose_pages(Request *request, bool has_tower) {
    bool has_ocr = !request->reading.no_ocr || request->is_chat;
    request->job.pages =
        pages_choose(request->pages, has_tower || request->image_count > 0, has_ocr);
    request->reading.pages = request->job.pages;
}

bool request_read(Request *request, const char *body, size_t length, RequestReader *read,
                  const Options *server, bool has_tower, Error *error) {
    *request = (Request){
        .job = {.batch = server->batch, .no_draft = server->no_draft},
        .document = document_new("-"),
    };
    /* Only a body that may be mostly base64 is parsed. */
    request->is_too_large = length > MAX_BODY_BYTES;
    if (request->is_too_large && !memmem(body, length, "\"layout\"", strlen("\"layout\"")) &&
        !memmem(body, length, "\"image_url\"", strlen("\"image_url\"")))
        return false;
    mutex_lock(&parsing);
    Arena tree = {0};
    const Json *json = json_read_within(&tree, body, length, MAX_BODY_VALUES, error);
    request->is_too_large = length - encoded_bytes(json) > MAX_BODY_BYTES;
    bool is_read = !request->is_too_large && read_tree(request, json, read, error);
    arena_free(&tree);
    mutex_unlock(&parsing);

    ExtractRequestOptions *options = &request->options;
    options->max_tokens = BOUNDED(options->max_tokens, (size_t)server->max_tokens);
    options->timeout_seconds = BOUNDED(options->timeout_seconds, server->timeout);
    request->reading.timeout_seconds = options->timeout_seconds;
    request->reading.max_result_mib = MAX_READ_MIB;
    request->job.context_tokens =
        BOUNDED(request->job.context_tokens, (size_t)server->context_tokens);
    request->job.image_tokens = BOUNDED(request->job.image_tokens, (size_t)server->image_tokens);
    choose_pages(request, has_tower);
    must_data(&request->document->text);
    if (is_read)
        request_write_key(request);
    return is_read;
}

size_t request_document_count(const Request *request) {
    return request->uploaded.length > 0 ? request->uploaded.length / sizeof(Document *) : 1;
}

Document *request_document(const Request *request, size_t index) {
    return request->uploaded.length > 0 ? ((Document **)request->uploaded.data)[index]
                                        : request->document;
}

void request_clear(Request *request) {
    for (size_t i = 0; i < request->uploaded.length / sizeof(Document *); i++)
        document_release(request_document(request, i));
    buffer_free(&request->uploaded);
    for (size_t i = 0; i < request->image_count; i++)
        extract_file_free(request->images[i].file);
    document_release(request->document);
    buffer_free(&request->schema);
    buffer_free(&request->profile);
    buffer_free(&request->key);
    arena_free(&request->arena);
}

const Json *member(const Json *object, const char *key) {
    const Json *value = json_get(object, key);
    return value && value->type != JSON_NULL ? value : NULL;
}

bool read_flag(const Json *object, const char *key, bool *value, Error *error) {
    const Json *flag = member(object, key);
    if (flag && flag->type != JSON_BOOLEAN)
        return fail(error, "'%s' must be true or false", key);
    *value = flag ? flag->truth : *value;
    return true;
}

static double number_of(const Json *value) {
    return value->type == JSON_NUMBER ? strtod(value->text, NULL) : NAN;
}

bool read_count(const Json *object, const char *key, size_t *value, Error *error) {
    const Json *count = member(object, key);
    if (!count)
        return true;
    double number = number_of(count);
    if (!(number >= 1 && number == floor(number)))
        return fail(error, "'%s' must be a whole number above 0", key);
    *value = (size_t)fmin(number, INT32_MAX);
    return true;
}

bool read_number(const Json *object, const char *key, double most, double *value, Error *error) {
    const Json *given = member(object, key);
    if (!given)
        return true;
    *value = number_of(given);
    return (*value >= 0 && *value <= most) ||
           fail(error, "'%s' must be a number from 0 to %g", key, most);
}

bool read_page_options(Request *request, const Json *body, Error *error) {
    ExtractReadOptions *reading = &request->reading;
    bool ocr = true;
    if (!read_text(body, "pages", &request->arena, &request->pages, error) ||
        !read_count(body, "image_tokens", &request->job.image_tokens, error) ||
        !read_text(body, "ocr_language", &request->arena, &reading->ocr_language, error) ||
        !read_flag(body, "ocr", &ocr, error))
        return false;
    reading->no_ocr = !ocr;
    const char *pages = request->pages;
    if (pages && !option_is(pages, "text") && !option_is(pages, "image") &&
        !option_is(pages, "both"))
        return fail(error, "'pages' must be \"text\", \"image\" or \"both\"");
    /* A caller must not name a file of this machine as Tesseract's data. */
    return !reading->ocr_language || !strpbrk(reading->ocr_language, "/\\") ||
           fail(error, "'ocr_language' takes names, as deu+eng");
}

bool read_text(const Json *object, const char *key, Arena *arena, const char **value,
               Error *error) {
    const Json *text = member(object, key);
    if (text && (text->type != JSON_STRING || strlen(text->text) != text->length))
        return fail(error, "'%s' must be a string without NUL characters", key);
    *value = text ? must_copy(arena, text->text) : *value;
    return true;
}
