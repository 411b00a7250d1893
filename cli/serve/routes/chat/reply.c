/* Queues one step after another, on the connection's thread. */
#include "cli/serve/routes/chat/reply.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "cli/output/record.h"
#include "cli/serve/routes/chat/images.h"

void reply_write_warnings(const Reply *reply, Buffer *out) {
    size_t count = 0;
    for (size_t i = 0; i < reply->steps.item_count; i++)
        if (*reply->steps.items[i].warnings)
            buffer_printf(out, "%s%s", count++ > 0 ? "," : ",\"warnings\":[",
                          reply->steps.items[i].warnings);
    buffer_add_text(out, count > 0 ? "]" : "");
}

static bool is_usable(const char *text, size_t length, Error *error) {
    /* A compilation can take much memory. */
    static Mutex compiling = MUTEX_INIT;
    mutex_lock(&compiling);
    ExtractSchema *schema = extract_schema_compile(text, length, 0, error);
    bool can_run = schema && extract_job_check(schema, NULL, error);
    extract_schema_free(schema);
    mutex_unlock(&compiling);
    return can_run;
}

/* So that a request is refused whichever way the model chooses. */
static bool check_schemas(Call *call) {
    const Request *request = &call->request;
    const Tools *tools = &request->tools;
    Error error;
    for (size_t i = 0; i < tools->count; i++) {
        const Tool *tool = &tools->items[i];
        if (call_client_leaves(call, 0))
            return false;
        if (!is_usable(tool->schema, strlen(tool->schema), &error))
            return call_refuse(call, 400, "invalid_request",
                               "the parameters of the tool '%s' cannot be used: %s", tool->name,
                               error.message);
    }
    return tools->count == 0 || request->schema.length == 0 ||
           is_usable(request->schema.data, request->schema.length, &error) ||
           call_refuse(call, 400, "invalid_request", "the schema cannot be used: %s",
                       error.message);
}

static bool has_ended(const Reply *reply) {
    return reply->status || reply->steps.is_over;
}

static void take_failure(Reply *reply, const Completion *completion) {
    const char *code = completion->error_code;
    bool is_ours = completion->ending == ENDED_BROKEN || strcmp(code, "invalid") == 0;
    reply->status = is_ours ? 500 : strcmp(code, "timeout") == 0 ? 504 : 400;
    reply->error_code = strcmp(code, "too_long") == 0 ? "context_length_exceeded" : code;
    reply->error = completion->error;
}

static void end_step(Call *call) {
    Steps *steps = &call->reply->steps;
    Completion *completion = call->completion;
    steps->prompt_tokens += completion->prompt_tokens;
    steps->answer_tokens += completion->answer_tokens;
    Record record = {0};
    if (completion->record.length > 0)
        record_read(&record, NULL, &completion->record, &(Error){0});
    if (completion->ending >= ENDED_FAILED)
        take_failure(call->reply, completion);
    else
        steps_take(steps, must_data(&call->text), call->text.length, record.warnings,
                   completion->ending == ENDED_CUT);
    record_free(&record);
    call_release(call);
    buffer_truncate(&call->text, 0);
}

/* Waits for news of the step, and starts the next if it is done. False if the client has left. */
static bool advance(Call *call) {
    if (!call_wait(call))
        return false;
    if (call->stage < STAGE_DONE)
        return true;
    end_step(call);
    return has_ended(call->reply) || call_submit(call);
}

/* `text` is all of the first item that is not closed, so far. */
static void send_text(Reply *reply, const char *text, size_t length, Buffer *out) {
    size_t index = reply->closed_items;
    if (!reply->is_item_open)
        reply->format->open(reply, index, out);
    reply->is_item_open = true;
    if (length > reply->sent)
        reply->format->piece(reply, index, text + reply->sent, length - reply->sent, out);
    reply->sent = length;
}

static bool stream_part(Call *call, Buffer *out) {
    Reply *reply = call->reply;
    const Steps *steps = &reply->steps;
    if (!has_ended(reply) && !advance(call))
        return false;
    for (; reply->closed_items < steps->item_count; reply->closed_items++) {
        const ReplyItem *item = &steps->items[reply->closed_items];
        send_text(reply, item->text, item->length, out);
        if (reply->format->close)
            reply->format->close(reply, reply->closed_items, out);
        reply->is_item_open = false;
        reply->sent = 0;
    }
    if (has_ended(reply)) {
        (reply->status ? reply->format->failure : reply->format->end)(reply, out);
        return false;
    }
    /* A later call is held until its end, since it may turn out to be a repetition. */
    if (steps->item_count == 0 && call->text.length > 0)
        send_text(reply, call->text.data, call->text.length, out);
    if (out->length == 0)
        buffer_add_text(out, ":\n\n"); /* a comment, so that the connection is not idle */
    return true;
}

/* Until then, a failure can still have its own status. */
static bool can_stream(const Call *call) {
    const Steps *steps = &call->reply->steps;
    return call->request.stream && !steps->is_choosing &&
           (call->stage > STAGE_WAITING || steps->item_count > 0);
}

void reply_to(Call *call, RequestReader *read, const ReplyFormat *format) {
    static atomic_size_t serial;
    if (!call_parse(call, read) || !check_schemas(call) || !chat_images_read(call))
        return;
    Reply *reply = call->reply = must_alloc(&call->request.arena, 1, sizeof *reply);
    reply->format = format;
    reply->server = call->server;
    reply->created = time(NULL);
    snprintf(reply->id, sizeof reply->id, "%llx-%zu", reply->created, ++serial);
    steps_start(&reply->steps, &call->request);
    call->has_sequels = reply->steps.is_choosing;
    if (call->has_sequels)
        inference_expect_sequels(call->server->inference, true);
    if (!call_submit(call))
        return;
    while (!has_ended(reply) && !can_stream(call))
        if (!advance(call))
            return;
    if (reply->status) {
        call_refuse(call, reply->status, reply->error_code, "%s", reply->error.message);
    } else if (call->request.stream) {
        format->start(reply, &call->out);
        call->stream = stream_part;
        call_respond(call, 200, "text/event-stream");
    } else {
        format->whole(reply, &call->out);
        call_respond(call, 200, "application/json");
    }
}
