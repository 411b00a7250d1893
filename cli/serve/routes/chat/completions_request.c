/* Reads a chat completion request, as OpenAI's API, llama.cpp and vLLM spell it. */
#include <string.h>

#include "cli/serve/routes/chat/conversation.h"
#include "cli/serve/routes/chat/options.h"
#include "cli/serve/routes/chat/tools.h"
#include "cli/serve/routes/routes.h"

/* These keys are refused, since ignoring them would change the kind of answer. Keys that only tune
 * sampling are ignored. */
static bool is_unsupported(const char *key) {
    static const char *const keys[] = {"functions",
                                       "logprobs",
                                       "top_logprobs",
                                       "logit_bias",
                                       "audio",
                                       "grammar",
                                       "echo",
                                       "ignore_eos",
                                       "min_tokens",
                                       "structural_tag",
                                       "continue_final_message"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return strncmp(key, "guided_", strlen("guided_")) == 0 && strcmp(key, "guided_json") != 0;
}

static bool check_unsupported(const Json *body, Error *error) {
    for (size_t i = 0; i < body->count; i++)
        if (is_unsupported(body->items[i].key) && chat_asks_for(&body->items[i]))
            return fail(
                error,
                "'%s' is not supported; for structured answers give 'response_format' or 'tools'",
                body->items[i].key);
    if (member(body, "web_search_options"))
        return fail(error, "'web_search_options' is not supported: the server never goes online");
    size_t choices = 1;
    return read_count(body, "n", &choices, error) &&
           (choices == 1 ||
            fail(error, "'n' must be 1: decoding is greedy, so all choices would be the same"));
}

static bool read_schema(Request *request, const Json *body, Error *error) {
    const Json *format = member(body, "response_format"), *type = member(format, "type");
    const Json *structured = member(body, "structured_outputs");
    const Json *about = member(format, "json_schema"), *schema = NULL;
    if (format && !chat_is_format(type))
        return fail(error, "response_format.type must be json_schema, json_object or text");
    if (structured && !member(structured, "json"))
        return fail(error, "of 'structured_outputs', only 'json' is supported");
    const Json *const places[] = {member(about, "schema"), member(format, "schema"),
                                  member(body, "json_schema"), member(body, "guided_json"),
                                  member(structured, "json")};
    for (size_t i = 0; !schema && i < sizeof places / sizeof(const Json *); i++)
        schema = places[i];
    return chat_read_format(request, type, schema, about, "response_format.json_schema.schema",
                            error);
}

static bool read_message(Conversation *conversation, const Json *message, Error *error) {
    const Json *role = member(message, "role"), *content = member(message, "content");
    const Json *calls = member(message, "tool_calls");
    if (json_is_text(role, "tool"))
        return conversation_add_result(conversation, member(message, "tool_call_id"), content,
                                       error);
    if (!chat_asks_for(calls))
        return conversation_add(conversation, role, content, error);
    if (calls->type != JSON_ARRAY || !json_is_text(role, "assistant"))
        return fail(error, "'tool_calls' must be an array, in a message of the assistant's");
    for (const Json *call = calls->items; call < calls->items + calls->count; call++)
        if (!conversation_add_call(conversation, member(call, "id"), member(call, "function"),
                                   error))
            return false;
    return !chat_asks_for(content) || conversation_add(conversation, role, content, error);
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

bool completions_read_request(Request *request, const Json *body, Error *error) {
    return check_unsupported(body, error) && read_schema(request, body, error) &&
           tools_read(request, body, true, error) &&
           conversation_read(request, member(body, "messages"), "messages", read_message, error) &&
           read_stops(request, member(body, "stop"), error) &&
           read_bound(request, body, "n_predict", error) &&
           read_bound(request, body, "max_tokens", error) &&
           read_bound(request, body, "max_completion_tokens", error) &&
           read_flag(member(body, "stream_options"), "include_usage", &request->stream_usage,
                     error) &&
           chat_read_options(request, body, error);
}
