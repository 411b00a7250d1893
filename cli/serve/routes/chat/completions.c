/* /v1/chat/completions: answers whole, or as server-sent events. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "cli/common/text.h"
#include "cli/output/record.h"
#include "cli/serve/routes/chat/images.h"
#include "cli/serve/routes/routes.h"

static void start_object(const Call *call, Buffer *out) {
    bool is_chunk = call->request.stream;
    buffer_printf(
        out,
        "%s{\"id\":\"chatcmpl-%s\",\"object\":\"chat.completion%s\",\"created\":%lld,\"model\":",
        is_chunk ? "data: " : "", call->id, is_chunk ? ".chunk" : "", call->created);
    text_write_json(out, call->server->model_name);
    buffer_printf(out, ",\"system_fingerprint\":\"%s\",\"choices\":[", call->server->fingerprint);
}

static void write_usage(const Completion *completion, Buffer *out) {
    buffer_printf(
        out, ",\"usage\":{\"prompt_tokens\":%zu,\"completion_tokens\":%zu,\"total_tokens\":%zu}",
        completion->prompt_tokens, completion->answer_tokens,
        completion->prompt_tokens + completion->answer_tokens);
}

/* Closes the choice and the list, and adds the warnings that a record would have. */
static void write_ending(Call *call, Buffer *out) {
    Completion *completion = call->completion;
    buffer_printf(out, ",\"finish_reason\":\"%s\"}]",
                  completion->ending == ENDED_WHOLE ? "stop" : "length");
    Record record = {0};
    Error error;
    if (completion->record.length > 0 && record_read(&record, NULL, &completion->record, &error) &&
        record.warnings) {
        buffer_add_text(out, ",\"warnings\":");
        json_write(out, record.warnings);
    }
    record_free(&record);
}

static int failure_status(const Completion *completion) {
    return completion->ending == ENDED_BROKEN || strcmp(completion->error_code, "invalid") == 0
               ? 500
           : strcmp(completion->error_code, "timeout") == 0 ? 504
                                                            : 400;
}

static const char *failure_code(const Completion *completion) {
    return strcmp(completion->error_code, "too_long") == 0 ? "context_length_exceeded"
                                                           : completion->error_code;
}

static void write_delta(Call *call, const char *role, Buffer *out) {
    start_object(call, out);
    buffer_printf(out, "{\"index\":0,\"delta\":{%s\"content\":", role);
    json_write_string(out, must_data(&call->text), call->text.length);
    buffer_add_text(out, "},\"finish_reason\":null}]}\n\n");
    buffer_truncate(&call->text, 0);
}

static void end_stream(Call *call, Buffer *out) {
    const Completion *completion = call->completion;
    if (completion->ending >= ENDED_FAILED) {
        buffer_add_text(out, "data: ");
        write_error(out, failure_status(completion), failure_code(completion),
                    completion->error.message);
        buffer_add_text(out, "\n\n");
        return;
    }
    start_object(call, out);
    buffer_add_text(out, "{\"index\":0,\"delta\":{}");
    write_ending(call, out);
    buffer_add_text(out, "}\n\n");
    if (call->request.stream_usage) {
        start_object(call, out);
        buffer_add_text(out, "]");
        write_usage(completion, out);
        buffer_add_text(out, "}\n\n");
    }
    buffer_add_text(out, "data: [DONE]\n\n");
}

static bool stream_part(Call *call, Buffer *out) {
    if (call->stage < STAGE_DONE && !call_wait(call))
        return false;
    if (call->text.length > 0)
        write_delta(call, "", out);
    else if (call->stage < STAGE_DONE)
        buffer_add_text(out,
                        ":\n\n"); /* a comment, so that the connection does not count as idle */
    if (call->stage == STAGE_DONE)
        end_stream(call, out);
    return call->stage < STAGE_DONE;
}

void route_chat(Call *call) {
    static atomic_size_t serial;
    if (!call_parse(call, chat_read_request) || !chat_images_read(call) || !call_submit(call) ||
        !call_reach(call, call->request.stream ? STAGE_STARTED : STAGE_DONE))
        return;
    const Completion *completion = call->completion;
    if (call->stage == STAGE_DONE && completion->ending == ENDED_FAILED) {
        call_refuse(call, failure_status(completion), failure_code(completion), "%s",
                    completion->error.message);
        return;
    }
    call->created = time(NULL);
    snprintf(call->id, sizeof call->id, "%llx-%zu", call->created, ++serial);
    Buffer *out = &call->out;
    if (call->request.stream) {
        write_delta(call, "\"role\":\"assistant\",", out);
        call->stream = stream_part;
        call_respond(call, 200, "text/event-stream");
        return;
    }
    start_object(call, out);
    buffer_add_text(out, "{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":");
    json_write_string(out, must_data(&call->text), call->text.length);
    buffer_add_text(out, "},\"logprobs\":null");
    write_ending(call, out);
    write_usage(completion, out);
    buffer_add_text(out, "}\n");
    call_respond(call, 200, "application/json");
}
