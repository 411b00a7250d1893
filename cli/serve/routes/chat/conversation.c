/* Reads messages, their parts, and earlier tool calls with their results. */
#include "cli/serve/routes/chat/conversation.h"

#include <string.h>

#include "cli/serve/routes/chat/images.h"

static size_t count_messages(const Conversation *conversation) {
    return conversation->messages.length / sizeof(ExtractMessage);
}

/* `index` is that of the message, or SIZE_MAX if it can have no images. */
static bool read_content(Request *request, const Json *content, size_t index, Buffer *text,
                         Error *error) {
    if (is_string(content))
        return buffer_add(text, content->text, content->length) || fail_memory(error);
    if (!content || content->type != JSON_ARRAY)
        return fail(error, "'%s' must be a string or an array of parts",
                    content ? content->key : "content");
    for (size_t i = 0, texts = 0; i < content->count; i++) {
        const Json *part = &content->items[i], *type = member(part, "type");
        const Json *words = member(part, "text"), *url = image_url_of(part);
        if (url && index == SIZE_MAX)
            return fail(error, "only the user's messages and tools' results can have images");
        if (url) {
            if (!chat_images_add(request, url, (ExtractImagePlace){index, text->length}, error))
                return false;
            continue;
        }
        if (!is_string(words))
            return fail(error,
                        "part %zu (%s) has no 'text' or 'image_url', and only text and images can "
                        "be read; send files to /v1/extract",
                        i + 1, is_string(type) ? type->text : "no type");
        buffer_add_text(text, texts++ > 0 ? "\n" : "");
        buffer_add(text, words->text, words->length);
    }
    return true;
}

/* A client that refuses an answer asks again in such words, and quotes the wrong values. */
static bool is_complaint(const char *text) {
    static const char *const MARKS[] = {
        /* pydantic-ai */
        "Fix the errors and try again",
        "<pyai:validation_errors>",
        "<pyai:retry_feedback>",
        /* instructor */
        "Recall the function",
        "Correct your JSON",
        /* The text of a ValidationError, which other clients pass on. */
        "//errors.pydantic.dev/",
    };
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (strstr(text, MARKS[i]))
            return true;
    return strncmp(text, "{\"error\":", strlen("{\"error\":")) == 0;
}

static bool is_structured(const char *text) {
    text += strspn(text, " \t\r\n");
    return *text == '{' || *text == '[' || strncmp(text, "```json", strlen("```json")) == 0;
}

/* `text` has what is shown before the content, and is freed. With `is_source`, values may be found
 * in the content, unless it is an earlier structured answer or a complaint about one. */
static bool add_message(Conversation *conversation, const char *role, Buffer *text,
                        const Json *content, bool is_source, Error *error) {
    Request *request = conversation->request;
    size_t start = text->length;
    size_t index = strcmp(role, "user") == 0 ? count_messages(conversation) : SIZE_MAX;
    bool is_read = read_content(request, content, index, text, error);
    ExtractMessage message = {
        role, must(arena_copy(&request->arena, must_data(text), text->length)), text->length};
    must_push(&conversation->messages, &message, sizeof message);
    Buffer *all = &request->document->text;
    const char *own = message.text + start;
    bool is_answer = strcmp(role, "assistant") == 0;
    conversation->has_answers |= is_answer;
    if (is_source &&
        !(is_answer ? is_structured(own) : conversation->has_answers && is_complaint(own))) {
        buffer_add_text(all, all->length > 0 ? "\n\n" : "");
        buffer_add(all, own, message.length - start);
    }
    buffer_free(text);
    return is_read;
}

bool conversation_add(Conversation *conversation, const Json *role, const Json *content,
                      Error *error) {
    static const char *const ROLES[][2] = {{"system", "system"},
                                           {"developer", "system"},
                                           {"user", "user"},
                                           {"assistant", "assistant"}};
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (json_is_text(role, ROLES[i][0]))
            return add_message(conversation, ROLES[i][1], &(Buffer){0}, content, true, error);
    return fail(error, "'role' must be system, developer, user or assistant, unless the message is "
                       "a tool's result");
}

bool conversation_add_call(Conversation *conversation, const Json *id, const Json *function,
                           Error *error) {
    EarlierCall call = {id, member(function, "name"), member(function, "arguments")};
    if (!is_string(call.id) || !is_string(call.name) || !is_string(call.arguments))
        return fail(error,
                    "a call needs its id, and a function's 'name' and 'arguments', as strings");
    if (conversation->open_count == MAX_TOOLS)
        return fail(error, "more than %d calls await their results; give each after its call",
                    MAX_TOOLS);
    conversation->open[conversation->open_count++] = call;
    conversation->has_answers = true;
    return true;
}

bool conversation_add_result(Conversation *conversation, const Json *id, const Json *content,
                             Error *error) {
    if (!is_string(id))
        return fail(error, "a tool's result needs the id of its call, as a string");
    EarlierCall *call = conversation->open, *end = call + conversation->open_count;
    while (call < end && json_compare(call->id, id) != 0)
        call++;
    if (call == end)
        return fail(error, "no earlier call with the id '%s' awaits a result; send the call too",
                    id->text);
    Buffer text = {0};
    buffer_printf(&text, "Your call to the tool %s with %s is done, and has returned:\n",
                  call->name->text, call->arguments->text);
    /* If the same tool must be called again, its result is a complaint in any words. */
    const Tools *tools = &conversation->request->tools;
    bool is_retry =
        tools->is_required && tools->count == 1 && json_is_text(call->name, tools->items->name);
    memmove(call, call + 1, (size_t)(end - call - 1) * sizeof *call);
    conversation->open_count--;
    return add_message(conversation, "user", &text, content, !is_retry, error);
}

/* As a job's instructions, it is computed once for all requests that share it. */
static void take_system_message(Conversation *conversation) {
    ExtractJobOptions *job = &conversation->request->job;
    const ExtractMessage *first = (ExtractMessage *)must_data(&conversation->messages);
    if (!job->instructions && count_messages(conversation) == 1 &&
        strcmp(first->role, "system") == 0 && strlen(first->text) == first->length) {
        job->instructions = first->text;
        buffer_truncate(&conversation->messages, 0);
    }
}

bool conversation_read(Request *request, const Json *list, const char *key, ItemReader *read,
                       Error *error) {
    if (!list || list->type != JSON_ARRAY || list->count == 0)
        return fail(error, "'%s' must be an array with at least one message", key);
    Conversation conversation = {.request = request};
    bool is_read = true;
    for (size_t i = 0; is_read && i < list->count; i++) {
        is_read = read(&conversation, &list->items[i], error) ||
                  fail(error, "message %zu: %s", i + 1, error->message);
        if (i == 0 && list->count > 1)
            take_system_message(&conversation);
    }
    Buffer *messages = &conversation.messages;
    request->options.message_count = count_messages(&conversation);
    request->options.messages =
        must(arena_copy(&request->arena, must_data(messages), messages->length));
    buffer_free(messages);
    if (is_read && conversation.open_count > 0)
        return fail(error, "the call '%s' has no result; add one after it",
                    conversation.open->id->text);
    return is_read && (request->options.message_count > 0 ||
                       fail(error, "'%s' must have a message of the user's", key));
}
