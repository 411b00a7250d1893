/* /v1/responses: a reply as a response, or as its events. */
#include "cli/common/text.h"
#include "cli/serve/routes/chat/reply.h"
#include "cli/serve/routes/routes.h"

static void write_item_id(const Reply *reply, size_t index, Buffer *out) {
    buffer_printf(out, "\"%s_%s-%zu\"", reply->steps.plan[index] ? "fc" : "msg", reply->id, index);
}

/* An item that has only been opened is NULL. */
static void write_text(const ReplyItem *item, Buffer *out) {
    json_write_string(out, item ? item->text : "", item ? item->length : 0);
}

static void write_part(const ReplyItem *item, Buffer *out) {
    buffer_add_text(out, "{\"type\":\"output_text\",\"annotations\":[],\"logprobs\":[],\"text\":");
    write_text(item, out);
    buffer_add_text(out, "}");
}

static void write_item(const Reply *reply, size_t index, const ReplyItem *item, Buffer *out) {
    const Tool *tool = reply->steps.plan[index];
    buffer_add_text(out, "{\"id\":");
    write_item_id(reply, index, out);
    buffer_printf(out, ",\"status\":\"%s\",",
                  !item          ? "in_progress"
                  : item->is_cut ? "incomplete"
                                 : "completed");
    if (tool) {
        buffer_printf(out,
                      "\"type\":\"function_call\",\"call_id\":\"call_%s-%zu\",\"name\":", reply->id,
                      index);
        text_write_json(out, tool->name);
        buffer_add_text(out, ",\"arguments\":");
        write_text(item, out);
        buffer_add_text(out, "}");
        return;
    }
    buffer_add_text(out, "\"type\":\"message\",\"role\":\"assistant\",\"content\":[");
    if (item)
        write_part(item, out);
    buffer_add_text(out, "]}");
}

static const char *final_status(const Reply *reply) {
    return reply->status ? "failed" : reply->steps.is_cut ? "incomplete" : "completed";
}

static void write_outcome(const Reply *reply, Buffer *out) {
    const Steps *steps = &reply->steps;
    buffer_printf(out,
                  "\"status\":\"%s\",\"incomplete_details\":%s,\"error\":", final_status(reply),
                  steps->is_cut ? "{\"reason\":\"max_output_tokens\"}" : "null");
    if (reply->status) {
        buffer_printf(out, "{\"code\":\"%s\",\"message\":",
                      reply->status < 500 ? "invalid_prompt" : "server_error");
        text_write_json(out, reply->error.message);
    }
    buffer_printf(out, "%s,\"output\":[", reply->status ? "}" : "null");
    for (size_t i = 0; i < steps->item_count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        write_item(reply, i, &steps->items[i], out);
    }
    buffer_printf(out,
                  "],\"usage\":{\"input_tokens\":%zu,\"output_tokens\":%zu,\"total_tokens\":%zu,"
                  "\"input_tokens_details\":{\"cached_tokens\":0,\"cache_write_tokens\":0},"
                  "\"output_tokens_details\":{\"reasoning_tokens\":0}}",
                  steps->prompt_tokens, steps->answer_tokens,
                  steps->prompt_tokens + steps->answer_tokens);
    reply_write_warnings(reply, out);
}

static void write_response(const Reply *reply, bool has_ended, Buffer *out) {
    buffer_printf(out, "{\"id\":\"resp_%s\",\"object\":\"response\",\"created_at\":%lld,\"model\":",
                  reply->id, reply->created);
    text_write_json(out, reply->server->model_name);
    buffer_add_text(out, ",");
    if (has_ended)
        write_outcome(reply, out);
    else
        buffer_add_text(out, "\"status\":\"in_progress\",\"incomplete_details\":null,"
                             "\"error\":null,\"output\":[],\"usage\":null");
    buffer_printf(out, ",\"store\":false%s}", reply->steps.request->echo);
}

static void write_whole(Reply *reply, Buffer *out) {
    write_response(reply, true, out);
    buffer_add_text(out, "\n");
}

/* The event's type is `kind` followed by `phase`. A member must follow. */
static void start_event(Reply *reply, const char *kind, const char *phase, Buffer *out) {
    buffer_printf(out, "event: %s%s\ndata: {\"type\":\"%s%s\",\"sequence_number\":%zu,", kind,
                  phase, kind, phase, reply->events++);
}

static void end_event(Buffer *out) {
    buffer_add_text(out, "}\n\n");
}

static void send_response(Reply *reply, const char *phase, bool has_ended, Buffer *out) {
    start_event(reply, "response.", phase, out);
    buffer_add_text(out, "\"response\":");
    write_response(reply, has_ended, out);
    end_event(out);
}

static void send_item(Reply *reply, size_t index, const ReplyItem *item, Buffer *out) {
    start_event(reply, "response.output_item.", item ? "done" : "added", out);
    buffer_printf(out, "\"output_index\":%zu,\"item\":", index);
    write_item(reply, index, item, out);
    end_event(out);
}

static void write_place(const Reply *reply, size_t index, Buffer *out) {
    buffer_add_text(out, "\"item_id\":");
    write_item_id(reply, index, out);
    buffer_printf(out, ",\"output_index\":%zu,%s", index,
                  reply->steps.plan[index] ? "" : "\"content_index\":0,");
}

static void send_part(Reply *reply, size_t index, const ReplyItem *item, Buffer *out) {
    if (reply->steps.plan[index])
        return;
    start_event(reply, "response.content_part.", item ? "done" : "added", out);
    write_place(reply, index, out);
    buffer_add_text(out, "\"part\":");
    write_part(item, out);
    end_event(out);
}

static void send_text(Reply *reply, size_t index, bool is_all, const char *text, size_t length,
                      Buffer *out) {
    bool is_call = reply->steps.plan[index];
    start_event(reply, is_call ? "response.function_call_arguments." : "response.output_text.",
                is_all ? "done" : "delta", out);
    write_place(reply, index, out);
    buffer_printf(out, "%s\"%s\":", is_call ? "" : "\"logprobs\":[],",
                  !is_all   ? "delta"
                  : is_call ? "arguments"
                            : "text");
    json_write_string(out, text, length);
    end_event(out);
}

static void start_stream(Reply *reply, Buffer *out) {
    send_response(reply, "created", false, out);
    send_response(reply, "in_progress", false, out);
}

static void open_item(Reply *reply, size_t index, Buffer *out) {
    send_item(reply, index, NULL, out);
    send_part(reply, index, NULL, out);
}

static void write_piece(Reply *reply, size_t index, const char *text, size_t length, Buffer *out) {
    send_text(reply, index, false, text, length, out);
}

static void close_item(Reply *reply, size_t index, Buffer *out) {
    const ReplyItem *item = &reply->steps.items[index];
    send_text(reply, index, true, item->text, item->length, out);
    send_part(reply, index, item, out);
    send_item(reply, index, item, out);
}

static void end_stream(Reply *reply, Buffer *out) {
    send_response(reply, final_status(reply), true, out);
}

/* OpenAI's Python client raises only at the member "error", and its types have the others. */
static void fail_stream(Reply *reply, Buffer *out) {
    start_event(reply, "error", "", out);
    buffer_printf(out, "\"code\":\"%s\",\"param\":null,\"message\":", reply->error_code);
    text_write_json(out, reply->error.message);
    buffer_add_text(out, ",");
    write_error(out, reply->status, reply->error_code, reply->error.message);
    end_event(out);
    end_stream(reply, out);
}

void route_responses(Call *call) {
    static const ReplyFormat FORMAT = {write_whole, start_stream, open_item,  write_piece,
                                       close_item,  end_stream,   fail_stream};
    reply_to(call, responses_read_request, &FORMAT);
}
