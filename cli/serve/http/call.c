/* Sends responses, and waits for the model while watching the client. */
#include "cli/serve/http/call.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/text.h"
#include "cli/serve/http/mhd.h"

enum { STREAM_BLOCK_BYTES = 16 << 10, MAX_SILENCE_SECONDS = IDLE_SECONDS / 6 };

const char *call_header(const Call *call, const char *name) {
    return mhd.lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
}

void call_respond(Call *call, int status, const char *type) {
    call->status = status;
    call->type = type;
}

void write_error(Buffer *out, int status, const char *code, const char *message) {
    buffer_printf(out, "\"error\":{\"code\":\"%s\",\"message\":", code);
    text_write_json(out, message);
    buffer_printf(out, ",\"type\":\"%s\",\"param\":null}",
                  status < 500 ? "invalid_request_error" : "server_error");
}

bool call_refuse(Call *call, int status, const char *code, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    buffer_add_text(&call->out, "{");
    write_error(&call->out, status, code, error.message);
    buffer_add_text(&call->out, "}\n");
    call_respond(call, status, "application/json");
    return false;
}

bool call_refuse_size(Call *call, size_t max_bytes) {
    return call_refuse(call, 413, "too_long",
                       "the request is over the server's limit of %zu MiB; split the document",
                       max_bytes >> 20);
}

bool call_refuse_busy(Call *call, const char *state) {
    return call_refuse(call, MHD_HTTP_SERVICE_UNAVAILABLE, "busy", "the server %s; try again later",
                       state);
}

bool call_hold(Call *call, size_t bytes) {
    call->held += bytes;
    return atomic_fetch_add(&call->server->held_bytes, bytes) + bytes <= MAX_HELD_BYTES ||
           call_refuse_busy(call, "holds too many large requests");
}

static ssize_t read_stream(void *context, uint64_t position, char *block, size_t room) {
    (void)position;
    Call *call = context;
    while (call->streamed == call->out.length) {
        buffer_truncate(&call->out, call->streamed = 0);
        if (!call->stream)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!call->stream(call, &call->out))
            call->stream = NULL;
    }
    size_t left = call->out.length - call->streamed, length = left < room ? left : room;
    memcpy(block, must_data(&call->out) + call->streamed, length);
    call->streamed += length;
    return (ssize_t)length;
}

bool call_send(Call *call) {
    if (!call->status)
        return false;
    struct MHD_Response *response =
        must(call->stream ? mhd.create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
                                                              read_stream, call, NULL)
                          : mhd.create_response_from_buffer(call->out.length, must_data(&call->out),
                                                            MHD_RESPMEM_MUST_COPY));
    bool is_busy = call->status == MHD_HTTP_SERVICE_UNAVAILABLE;
    const char *const headers[][2] = {
        {"Content-Type", call->type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src "
         "'self'; img-src data:; form-action 'none'; frame-ancestors 'none'"},
        {"Retry-After", is_busy ? "1" : NULL},
        {"Connection", is_busy ? "close" : NULL},
        {call->header, call->header_value},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i][1])
            mhd.add_response_header(response, headers[i][0], headers[i][1]);
    call->server->responses[call->status]++;
    bool queued = mhd.queue_response(call->connection, (unsigned)call->status, response) == MHD_YES;
    mhd.destroy_response(response);
    return queued;
}

void call_release(Call *call) {
    if (call->completion_count > 0)
        inference_release(call->server->inference, call->completions, call->completion_count);
    call->completion_count = 0;
}

void call_free(Call *call) {
    call_release(call);
    if (call->has_sequels)
        inference_expect_sequels(call->server->inference, false);
    form_free(call->form);
    if (call->request.document)
        request_clear(&call->request);
    call->server->held_bytes -= call->held;
    buffer_free(&call->body);
    buffer_free(&call->out);
    buffer_free(&call->text);
    free(call);
}

bool call_parse(Call *call, RequestReader *read) {
    Server *server = call->server;
    Error error;
    bool is_read = request_read(&call->request, must_data(&call->body), call->body.length, read,
                                server->options, server->model->has_tower, &error);
    buffer_free(&call->body);
    if (call->request.is_too_large)
        return call_refuse_size(call, MAX_BODY_BYTES);
    if (!is_read)
        return call_refuse(call, MHD_HTTP_BAD_REQUEST, "invalid_request", "%s", error.message);
    if (call->request.fingerprint && strcmp(call->request.fingerprint, server->fingerprint) != 0)
        return call_refuse(call, MHD_HTTP_CONFLICT, "other_model",
                           "the server now runs another model, %s", server->model_name);
    return true;
}

bool call_submit(Call *call) {
    Request *request = &call->request;
    Inference *inference = call->server->inference;
    size_t count = request_document_count(request);
    bool is_sequel = call->completions;
    call->completions = must_alloc(&request->arena, count, sizeof(Completion));
    for (size_t i = 0; i < count; i++) {
        call->completions[i].request = request;
        call->completions[i].document = request_document(request, i);
        call->completions[i].is_sequel = is_sequel;
    }
    if (!inference_submit(inference, call->completions, count))
        return call_refuse_busy(call, inference_state(inference).is_closing ? "is stopping"
                                                                            : "has a full queue");
    call->completion_count = count;
    call->completion = call->completions;
    call->stage = STAGE_WAITING;
    return true;
}

bool call_client_leaves(const Call *call, int milliseconds) {
    const union MHD_ConnectionInfo *info =
        mhd.get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return poll(&(struct pollfd){.fd = info->connect_fd, .events = POLLRDHUP}, 1, milliseconds) > 0;
}

bool call_wait(Call *call) {
    Stage known = call->stage;
    size_t length = call->text.length;
    for (double start = clock_now(); call->stage == known && call->text.length == length &&
                                     clock_now() - start < MAX_SILENCE_SECONDS;) {
        if (call_client_leaves(call, 0))
            return false;
        call->stage = inference_wait(call->server->inference, call->completion, known, &call->text);
    }
    return true;
}

static bool finish(Call *call) {
    while (call->stage < STAGE_DONE)
        if (!call_wait(call))
            return false;
    const Completion *completion = call->completion;
    if (completion->ending < ENDED_REFUSED)
        return true;
    return call_refuse(call,
                       completion->ending == ENDED_REFUSED ? MHD_HTTP_BAD_REQUEST
                                                           : MHD_HTTP_INTERNAL_SERVER_ERROR,
                       completion->error_code, "%s", completion->error.message);
}

bool call_finish(Call *call) {
    for (size_t i = 0; i < call->completion_count; i++) {
        call->completion = &call->completions[i];
        call->stage = STAGE_WAITING;
        if (!finish(call))
            return false;
    }
    return true;
}
