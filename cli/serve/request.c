/* What the routes' bodies have in common. */
#include "cli/serve/request.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job/settings.h"

/* The server's bounds are the defaults, and a request can only lower them. */
#define BOUNDED(asked, most) ((most) > 0 && !((asked) > 0 && (asked) < (most)) ? (most) : (asked))

bool request_read(Request *request, const char *body, size_t length, RequestReader *read,
                  const Options *server, Error *error) {
    *request = (Request){
        .job = {.batch = server->batch, .no_draft = server->no_draft},
        .document = document_new("-"),
    };
    /* A tree can take many times the bytes of its text, so there is one at a time. */
    static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&reading);
    Arena tree = {0};
    const Json *json = json_read_within(&tree, body, length, MAX_BODY_VALUES, error);
    bool is_read = !json ? fail(error, "the body is not JSON that can be read: %s", error->message)
                   : json->type != JSON_OBJECT ? fail(error, "the body must be a JSON object")
                                               : read(request, json, error);
    arena_free(&tree);
    pthread_mutex_unlock(&reading);

    ExtractRequestOptions *options = &request->options;
    options->text = must_data(&request->document->text);
    options->length = request->document->text.length;
    request->view = document_view(request->document);
    options->document = &request->view;
    options->max_tokens = BOUNDED(options->max_tokens, (size_t)server->max_tokens);
    options->timeout_seconds = BOUNDED(options->timeout_seconds, server->timeout);
    request->job.context_tokens =
        BOUNDED(request->job.context_tokens, (size_t)server->context_tokens);
    must_data(&request->schema);
    return is_read;
}

void request_clear(Request *request) {
    document_release(request->document);
    buffer_free(&request->schema);
    arena_free(&request->arena);
}

void request_write_key(const Request *request, Buffer *key) {
    buffer_printf(key, "%d %d %zu ", request->is_chat, request->job.bare_prompt,
                  request->job.context_tokens);
    json_write_string(key, request->schema.data, request->schema.length);
    settings_write(key, &request->job);
    must_data(key);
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

bool read_text(const Json *object, const char *key, Arena *arena, const char **value,
               Error *error) {
    const Json *text = member(object, key);
    if (text && (text->type != JSON_STRING || strlen(text->text) != text->length))
        return fail(error, "'%s' must be a string without NUL characters", key);
    *value = text ? must_copy(arena, text->text) : *value;
    return true;
}
