/* libFuzzer target: any bytes as the body of each route that takes one. A chat then goes through
 * its steps, with answers that the body's own bytes pick. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/serve/routes/chat/steps.h"
#include "cli/serve/routes/routes.h"

static void require_json(const char *before, const char *text, const char *after) {
    Arena arena = {0};
    const char *whole = must(arena_printf(&arena, "%s%s%s", before, text, after));
    if (!json_read(&arena, whole, strlen(whole), &(Error){0}))
        abort();
    arena_free(&arena);
}

static void check_messages(const Request *request) {
    const ExtractRequestOptions *options = &request->options;
    if (options->message_count == 0)
        abort();
    for (size_t i = 0; i < request->image_count; i++) {
        ExtractImagePlace place = request->images[i].place;
        if (place.message >= options->message_count ||
            place.offset > options->messages[place.message].length)
            abort();
    }
}

/* It must be a choice that the step's schema allows. */
static void choose(const Request *request, const uint8_t *data, size_t size, Buffer *answer) {
    const Tools *tools = &request->tools;
    size_t count = size % (tools->is_parallel ? MAX_CALLS + 2 : 2);
    count += count == 0 && tools->is_required;
    buffer_add_text(answer,
                    count > 0 ? "{\"action\":\"call\",\"calls\":[" : "{\"action\":\"answer\"");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(answer, i > 0 ? "," : "");
        text_write_json(answer, tools->items[data[i % size] % tools->count].name);
    }
    buffer_add_text(answer, count > 0 ? "]}" : "}");
    ExtractSchema *schema =
        extract_schema_compile(request->schema.data, request->schema.length, 0, &(Error){0});
    if (!schema || !extract_schema_accepts(schema, NULL, answer->data, answer->length, &(Error){0}))
        abort();
    extract_schema_free(schema);
}

static void run_steps(Request *request, const uint8_t *data, size_t size) {
    Steps steps;
    steps_start(&steps, request);
    for (size_t step = 0; !steps.is_over; step++) {
        Buffer answer = {0};
        check_messages(request);
        if (steps_tool(&steps))
            require_json("", request->schema.data, "");
        if (steps.is_choosing)
            choose(request, data, size, &answer);
        else
            buffer_printf(&answer, "{\"n\":%d}", data[step % size]);
        steps.answer_tokens++;
        steps_take(&steps, answer.data, answer.length, NULL, data[size - 1 - step % size] == '!');
        buffer_free(&answer);
    }
    bool lacks_call = request->tools.is_required && !steps.items->tool;
    if (!steps.is_cut && (steps.item_count == 0 || lacks_call))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static RequestReader *const READERS[] = {extract_read_request, completions_read_request,
                                             responses_read_request};
    for (size_t i = 0; size > 0 && i < COUNT_OF(READERS); i++) {
        Request request;
        Error error = {0};
        if (!request_read(&request, (const char *)data, size, READERS[i], &(Options){0}, true,
                          &error)) {
            if (!request.is_too_large && !*error.message)
                abort();
        } else if (request.is_chat) {
            require_json("{\"id\":0", request.echo ? request.echo : "", "}");
            run_steps(&request, data, size);
        }
        request_clear(&request);
    }
    return 0;
}
