/* Reads a request to OpenAI's Responses API. */
#include "cli/serve/routes/chat/conversation.h"
#include "cli/serve/routes/chat/options.h"
#include "cli/serve/routes/chat/tools.h"
#include "cli/serve/routes/routes.h"

static bool check_unsupported(const Json *body, Error *error) {
    static const char NO_STORE[] = "the server stores nothing; send the whole chat as 'input'";
    static const char *const KEYS[][2] = {
        {"previous_response_id", NO_STORE},
        {"conversation", NO_STORE},
        {"prompt", NO_STORE},
        {"background", "the server stores nothing; wait for the answer, or give 'stream'"},
        {"top_logprobs", "/v1/extract gives each value's confidence"},
        {"moderation", "the server has one model"},
        {"response_format", "this route takes it as text.format"},
        {"messages", "this route takes them as 'input'"},
    };
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (chat_asks_for(member(body, KEYS[i][0])))
            return fail(error, "'%s' is not supported: %s", KEYS[i][0], KEYS[i][1]);
    const Json *include = member(body, "include");
    for (size_t i = 0; include && i < include->count; i++)
        if (json_is_text(&include->items[i], "message.output_text.logprobs"))
            return fail(error, "'include' cannot have logprobs: /v1/extract gives each value's "
                               "confidence");
    return true;
}

static bool read_format(Request *request, const Json *text, Error *error) {
    const Json *format = member(text, "format"), *type = member(format, "type");
    if ((text && text->type != JSON_OBJECT) || (format && !chat_is_format(type)))
        return fail(error, "text.format.type must be json_schema, json_object or text");
    return chat_read_format(request, type, member(format, "schema"), format, "text.format.schema",
                            error);
}

static bool read_item(Conversation *conversation, const Json *item, Error *error) {
    const Json *type = member(item, "type"), *id = member(item, "call_id");
    if (!type || json_is_text(type, "message"))
        return conversation_add(conversation, member(item, "role"), member(item, "content"), error);
    if (json_is_text(type, "function_call"))
        return conversation_add_call(conversation, id, item, error);
    if (json_is_text(type, "function_call_output"))
        return member(item, "output")
                   ? conversation_add_result(conversation, id, member(item, "output"), error)
                   : fail(error, "a function_call_output needs its 'output'");
    /* Chat templates drop earlier thoughts too. */
    return json_is_text(type, "reasoning") ||
           fail(error,
                "the type '%s' is not supported; give a message, function_call or "
                "function_call_output",
                is_string(type) ? type->text : "?");
}

static bool read_user_text(Conversation *conversation, const Json *text, Error *error) {
    static const Json USER = {JSON_STRING, .text = "user", .length = sizeof "user" - 1};
    return conversation_add(conversation, &USER, text, error);
}

static bool read_input(Request *request, const Json *body, Error *error) {
    const Json *input = member(body, "input");
    if (!read_text(body, "instructions", &request->arena, &request->job.instructions, error))
        return false;
    if (request->job.instructions)
        buffer_add_text(&request->document->text, request->job.instructions);
    if (is_string(input))
        return conversation_read(request, &(Json){JSON_ARRAY, .items = input, .count = 1}, "input",
                                 read_user_text, error);
    return conversation_read(request, input, "input", read_item, error);
}

/* A response repeats these, and clients read them there. */
static bool keep_echo(Request *request, const Json *body, Error *error) {
    static const char *const DEFAULTS[][2] = {
        {"instructions", "null"},
        {"max_output_tokens", "null"},
        {"metadata", "{}"},
        {"parallel_tool_calls", "true"},
        {"tool_choice", "\"auto\""},
        {"tools", "[]"},
        {"text", "{\"format\":{\"type\":\"text\"}}"},
    };
    const Json *metadata = member(body, "metadata");
    if (metadata && metadata->type != JSON_OBJECT)
        return fail(error, "'metadata' must be an object");
    Buffer echo = {0};
    for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++) {
        const Json *value = member(body, DEFAULTS[i][0]);
        buffer_printf(&echo, ",\"%s\":%s", DEFAULTS[i][0], value ? "" : DEFAULTS[i][1]);
        if (value)
            json_write(&echo, value);
    }
    request->echo = must_copy(&request->arena, must_data(&echo));
    buffer_free(&echo);
    return true;
}

bool responses_read_request(Request *request, const Json *body, Error *error) {
    return check_unsupported(body, error) && read_format(request, member(body, "text"), error) &&
           tools_read(request, body, false, error) && read_input(request, body, error) &&
           read_count(body, "max_output_tokens", &request->options.max_tokens, error) &&
           keep_echo(request, body, error) && chat_read_options(request, body, error);
}
