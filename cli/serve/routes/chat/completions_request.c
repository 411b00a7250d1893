/* Reads a chat completion request, as OpenAI's API, llama.cpp and vLLM spell it. */
#include <string.h>

#include "cli/serve/routes/chat/images.h"
#include "cli/serve/routes/routes.h"

static bool asks_nothing(const Json *value) {
    if (value->type == JSON_NUMBER)
        return json_compare_numbers(value->text, value->length, "0", 1) == 0;
    return !value->truth && value->count == 0 && (value->type != JSON_STRING || value->length == 0);
}

/* These keys are refused, since ignoring them would change the kind of answer. Keys that only tune
 * sampling are ignored. */
static bool is_unsupported(const char *key) {
    static const char *const keys[] = {"tools",        "functions",      "logprobs",
                                       "top_logprobs", "logit_bias",     "audio",
                                       "grammar",      "structural_tag", "continue_final_message",
                                       "echo",         "ignore_eos",     "min_tokens"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return strncmp(key, "guided_", strlen("guided_")) == 0 && strcmp(key, "guided_json") != 0;
}

static bool check_unsupported(const Json *body, Error *error) {
    for (const Json *item = body->items; item < body->items + body->count; item++)
        if (is_unsupported(item->key) && !asks_nothing(item))
            return fail(error,
                        "'%s' is not supported; for structured answers give 'response_format'",
                        item->key);
    size_t choices = 1;
    return read_count(body, "n", &choices, error) &&
           (choices == 1 ||
            fail(error, "'n' must be 1: decoding is greedy, so all choices would be the same"));
}

/* vLLM also takes a schema as a string. */
static bool keep_schema(Request *request, const Json *schema, Error *error) {
    if (!schema || (schema->type == JSON_STRING && schema->length == 0))
        return fail(error, "the schema is missing; give it as response_format.json_schema.schema");
    return (schema->type == JSON_STRING ? buffer_add(&request->schema, schema->text, schema->length)
                                        : json_write(&request->schema, schema)) ||
           fail_memory(error);
}

static bool read_schema(Request *request, const Json *body, Error *error) {
    const Json *format = member(body, "response_format"), *type = member(format, "type");
    const Json *structured = member(body, "structured_outputs");
    bool is_object = json_is_text(type, "json_object");
    if (format && !is_object && !json_is_text(type, "json_schema") && !json_is_text(type, "text"))
        return fail(error, "response_format.type must be json_schema, json_object or text");
    if (structured && !member(structured, "json"))
        return fail(error, "of 'structured_outputs', only 'json' is supported");
    const Json *const places[] = {member(member(format, "json_schema"), "schema"),
                                  member(format, "schema"), member(body, "json_schema"),
                                  member(body, "guided_json"), member(structured, "json")};
    for (size_t i = 0; i < sizeof places / sizeof(const Json *); i++)
        if (places[i])
            return keep_schema(request, places[i], error);
    /* The schema of json_object is not shown, since a model would copy its keys. */
    request->job.bare_prompt = request->job.plain = is_object;
    if (is_object)
        buffer_add_text(&request->schema, "{\"type\":\"object\",\"additionalProperties\":true}");
    return !json_is_text(type, "json_schema") || keep_schema(request, NULL, error);
}

/* Appends to the document's text. `index` is that of the message, or SIZE_MAX unless it is the
 * user's. */
static bool read_content(Request *request, const Json *content, size_t index, Error *error) {
    Buffer *text = &request->document->text;
    size_t start = text->length;
    if (content && content->type == JSON_STRING)
        return buffer_add(text, content->text, content->length) || fail_memory(error);
    if (!content || content->type != JSON_ARRAY)
        return fail(error, "'content' must be a string or an array of parts");
    for (size_t i = 0, texts = 0; i < content->count; i++) {
        const Json *part = member(&content->items[i], "text");
        const Json *url = image_url_of(&content->items[i]);
        if (url && index == SIZE_MAX)
            return fail(error, "only the user's messages can have images");
        if (url) {
            if (!chat_images_add(request, url, (ExtractImagePlace){index, text->length - start},
                                 error))
                return false;
            continue;
        }
        if (!part || part->type != JSON_STRING)
            return fail(error,
                        "only text and image_url parts can be read; send files to /v1/extract");
        buffer_add_text(text, texts++ > 0 ? "\n" : "");
        buffer_add(text, part->text, part->length);
    }
    return true;
}

/* Adds its text to the document, where values may be found whichever message holds them. */
static bool read_message(Request *request, const Json *json, size_t index, ExtractMessage *message,
                         Error *error) {
    static const char *const roles[][2] = {{"system", "system"},
                                           {"developer", "system"},
                                           {"user", "user"},
                                           {"assistant", "assistant"}};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (json_is_text(member(json, "role"), roles[i][0]))
            message->role = roles[i][1];
    if (!message->role)
        return fail(error, "'role' must be system, developer, user or assistant");
    Buffer *all = &request->document->text;
    buffer_add_text(all, all->length > 0 ? "\n\n" : "");
    size_t start = all->length;
    if (!read_content(request, member(json, "content"),
                      strcmp(message->role, "user") == 0 ? index : SIZE_MAX, error))
        return false;
    message->length = all->length - start;
    message->text = must(arena_copy(&request->arena, must_data(all) + start, message->length));
    return true;
}

static bool read_messages(Request *request, const Json *list, Error *error) {
    if (!list || list->type != JSON_ARRAY || list->count == 0)
        return fail(error, "'messages' must be an array with at least one message");
    Buffer messages = {0};
    bool is_read = true;
    for (size_t i = 0; is_read && i < list->count; i++) {
        ExtractMessage message = {0};
        is_read = read_message(request, &list->items[i], messages.length / sizeof message, &message,
                               error) ||
                  fail(error, "message %zu: %s", i + 1, error->message);
        /* As a job's instructions, it is computed once for all requests that share it. */
        if (is_read && i == 0 && list->count > 1 && strcmp(message.role, "system") == 0 &&
            strlen(message.text) == message.length)
            request->job.instructions = message.text;
        else
            must_push(&messages, &message, sizeof message);
    }
    request->options.message_count = messages.length / sizeof(ExtractMessage);
    request->options.messages =
        must(arena_copy(&request->arena, must_data(&messages), messages.length));
    buffer_free(&messages);
    return is_read;
}

/* The grammar ends an answer that has a schema: a stop string could only break it. */
static bool read_stops(Request *request, const Json *stop, Error *error) {
    if (!stop || request->schema.length > 0)
        return true;
    const Json *stops = stop->type == JSON_ARRAY ? stop->items : stop;
    size_t count = stop->type == JSON_ARRAY ? stop->count : 1;
    for (size_t i = 0; i < count; i++) {
        if (i == MAX_STOPS || stops[i].type != JSON_STRING || stops[i].length > MAX_STOP_BYTES)
            return fail(error, "'stop' takes up to %d strings of up to %d bytes", MAX_STOPS,
                        MAX_STOP_BYTES);
        if (*stops[i].text)
            request->stops[request->stop_count++] = must_copy(&request->arena, stops[i].text);
    }
    return true;
}

static bool read_bound(Request *request, const Json *body, const char *key, Error *error) {
    const Json *bound = member(body, key);
    bool is_unbounded = bound && bound->type == JSON_NUMBER && strcmp(bound->text, "-1") == 0;
    return is_unbounded || read_count(body, key, &request->options.max_tokens, error);
}

bool chat_read_request(Request *request, const Json *body, Error *error) {
    request->is_chat = request->job.no_prefix_cache = true;
    return check_unsupported(body, error) && read_schema(request, body, error) &&
           read_messages(request, member(body, "messages"), error) &&
           (request->image_count == 0 || read_page_options(request, body, error)) &&
           read_stops(request, member(body, "stop"), error) &&
           read_bound(request, body, "n_predict", error) &&
           read_bound(request, body, "max_tokens", error) &&
           read_bound(request, body, "max_completion_tokens", error) &&
           read_text(body, "locale", &request->arena, &request->job.locale, error) &&
           read_flag(body, "plain", &request->job.plain, error) &&
           read_flag(body, "stream", &request->stream, error) &&
           read_flag(member(body, "stream_options"), "include_usage", &request->stream_usage,
                     error);
}
