/* /v1/chat/completions: a reply as a completion, or as its chunks. */
#include "cli/common/text.h"
#include "cli/serve/routes/chat/reply.h"
#include "cli/serve/routes/routes.h"

static void start_object(const Reply *reply, Buffer *out) {
    bool is_chunk = reply->steps.request->stream;
    buffer_printf(
        out,
        "%s{\"id\":\"chatcmpl-%s\",\"object\":\"chat.completion%s\",\"created\":%lld,\"model\":",
        is_chunk ? "data: " : "", reply->id, is_chunk ? ".chunk" : "", reply->created);
    text_write_json(out, reply->server->model_name);
    buffer_printf(out, ",\"system_fingerprint\":\"%s\",\"choices\":[", reply->server->fingerprint);
}

static void write_usage(const Steps *steps, Buffer *out) {
    buffer_printf(
        out, ",\"usage\":{\"prompt_tokens\":%zu,\"completion_tokens\":%zu,\"total_tokens\":%zu}",
        steps->prompt_tokens, steps->answer_tokens, steps->prompt_tokens + steps->answer_tokens);
}

/* Closes the choice and the list, and adds the warnings that a record would have. */
static void write_ending(const Reply *reply, Buffer *out) {
    const Steps *steps = &reply->steps;
    buffer_printf(out, ",\"finish_reason\":\"%s\"}]",
                  steps->is_cut        ? "length"
                  : steps->items->tool ? "tool_calls"
                                       : "stop");
    reply_write_warnings(reply, out);
}

/* Without its opening brace. */
static void write_call(const Reply *reply, size_t index, const char *arguments, size_t length,
                       Buffer *out) {
    buffer_printf(out,
                  "\"id\":\"call_%s-%zu\",\"type\":\"function\",\"function\":{\"name\":", reply->id,
                  index);
    text_write_json(out, reply->steps.plan[index]->name);
    buffer_add_text(out, ",\"arguments\":");
    json_write_string(out, arguments, length);
    buffer_add_text(out, "}}");
}

static void write_whole(Reply *reply, Buffer *out) {
    const Steps *steps = &reply->steps;
    const ReplyItem *items = steps->items;
    start_object(reply, out);
    buffer_add_text(out, "{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":");
    if (items->tool) {
        for (size_t i = 0; i < steps->item_count; i++) {
            buffer_add_text(out, i > 0 ? ",{" : "null,\"tool_calls\":[{");
            write_call(reply, i, items[i].text, items[i].length, out);
        }
        buffer_add_text(out, "]");
    } else {
        json_write_string(out, steps->item_count > 0 ? items->text : "", items->length);
    }
    buffer_add_text(out, "},\"logprobs\":null");
    write_ending(reply, out);
    write_usage(steps, out);
    buffer_add_text(out, "}\n");
}

static void start_delta(const Reply *reply, Buffer *out) {
    start_object(reply, out);
    buffer_add_text(out, "{\"index\":0,\"delta\":{");
}

static void end_delta(Buffer *out) {
    buffer_add_text(out, "},\"finish_reason\":null}]}\n\n");
}

static void start_stream(Reply *reply, Buffer *out) {
    start_delta(reply, out);
    buffer_printf(out, "\"role\":\"assistant\",\"content\":%s",
                  reply->steps.plan[0] ? "null" : "\"\"");
    end_delta(out);
}

static void open_item(Reply *reply, size_t index, Buffer *out) {
    if (!reply->steps.plan[index])
        return;
    start_delta(reply, out);
    buffer_printf(out, "\"tool_calls\":[{\"index\":%zu,", index);
    write_call(reply, index, "", 0, out);
    buffer_add_text(out, "]");
    end_delta(out);
}

static void write_piece(Reply *reply, size_t index, const char *text, size_t length, Buffer *out) {
    bool is_call = reply->steps.plan[index];
    start_delta(reply, out);
    if (is_call)
        buffer_printf(out, "\"tool_calls\":[{\"index\":%zu,\"function\":{\"arguments\":", index);
    else
        buffer_add_text(out, "\"content\":");
    json_write_string(out, text, length);
    buffer_add_text(out, is_call ? "}}]" : "");
    end_delta(out);
}

static void end_stream(Reply *reply, Buffer *out) {
    start_delta(reply, out);
    buffer_add_text(out, "}");
    write_ending(reply, out);
    buffer_add_text(out, "}\n\n");
    if (reply->steps.request->stream_usage) {
        start_object(reply, out);
        buffer_add_text(out, "]");
        write_usage(&reply->steps, out);
        buffer_add_text(out, "}\n\n");
    }
    buffer_add_text(out, "data: [DONE]\n\n");
}

static void fail_stream(Reply *reply, Buffer *out) {
    buffer_add_text(out, "data: {");
    write_error(out, reply->status, reply->error_code, reply->error.message);
    buffer_add_text(out, "}\n\n");
}

void route_completions(Call *call) {
    static const ReplyFormat FORMAT = {write_whole, start_stream, open_item,  write_piece,
                                       NULL,        end_stream,   fail_stream};
    reply_to(call, completions_read_request, &FORMAT);
}
