/* Writes each step's prompt and schema into the request, and collects the answers. */
#include "cli/serve/routes/chat/steps.h"

#include <string.h>

#include "cli/common/text.h"
#include "cli/serve/routes/chat/tools.h"

const Tool *steps_tool(const Steps *steps) {
    return steps->is_choosing ? NULL : steps->plan[steps->item_count];
}

/* "action" comes first because a model that is asked only for a list tends to leave it empty, or to
 * name every tool. One name more than can be called shows that the model wanted more. */
static void write_choice_schema(const Tools *tools, Buffer *out) {
    buffer_add_text(out, "{\"type\":\"object\",\"anyOf\":[");
    if (!tools->is_required)
        buffer_add_text(
            out, "{\"required\":[\"action\"],\"properties\":{\"action\":{\"const\":\"answer\"}}},");
    buffer_printf(
        out,
        "{\"required\":[\"action\",\"calls\"],\"properties\":{\"action\":{\"const\":\"call\"},"
        "\"calls\":{\"type\":\"array\",\"minItems\":1,\"maxItems\":%d,\"items\":{\"enum\":[",
        tools->is_parallel ? MAX_CALLS + 1 : 1);
    for (size_t i = 0; i < tools->count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        text_write_json(out, tools->items[i].name);
    }
    buffer_add_text(out, "]}}}}]}");
}

static void ask_for_choice(Request *request) {
    const Tools *tools = &request->tools;
    const char *own = request->job.instructions;
    Buffer task = {0};
    buffer_printf(&task, "%s%sYou can call these tools:\n", own ? own : "", own ? "\n\n" : "");
    for (size_t i = 0; i < tools->count; i++)
        buffer_printf(&task, "%s\n", tools->items[i].listing);
    buffer_printf(
        &task,
        "\nDecide what to do next, and answer with one JSON object. %s is {\"action\": \"call\", "
        "\"calls\": [NAME]}, with the tool's name %s that the request needs now. You will be asked "
        "for the arguments afterwards.",
        tools->is_required ? "It"
                           : "If no tool suits the request, or you already have the results that "
                             "you need, it is {\"action\": \"answer\"}. Otherwise it",
        tools->is_parallel ? "once for each call" : "for the one call");
    request->job.instructions = must_copy(&request->arena, must_data(&task));
    request->job.bare_prompt = request->job.plain = true;
    write_choice_schema(tools, &request->schema);
    buffer_free(&task);
}

/* Where a tool is called several times, a further message says which call this is. */
static void tell_calls_apart(const Steps *steps, const Tool *tool) {
    size_t total = 0, number = 0;
    for (size_t i = 0; i < steps->plan_count; i++) {
        total += steps->plan[i] == tool;
        number += steps->plan[i] == tool && i <= steps->item_count;
    }
    if (total == 1)
        return;
    Buffer note = {0};
    for (size_t i = 0; i < steps->item_count; i++)
        if (steps->items[i].tool == tool)
            buffer_printf(&note, "The call with %s is already made. ", steps->items[i].text);
    buffer_printf(&note, "Give the arguments of call %zu of %zu%s.", number, total,
                  number > 1 ? ", for what is left" : "");
    Request *request = steps->request;
    ExtractRequestOptions *options = &request->options;
    ExtractMessage *messages = (ExtractMessage *)options->messages;
    messages[options->message_count++] =
        (ExtractMessage){"user", must_copy(&request->arena, must_data(&note)), note.length};
    buffer_free(&note);
}

static void write_request(const Steps *steps) {
    Request *request = steps->request;
    const Tool *tool = steps_tool(steps);
    request->job = steps->job;
    request->options = steps->options;
    request->options.max_tokens -= steps->options.max_tokens ? steps->answer_tokens : 0;
    request->stop_count = steps->is_choosing || tool ? 0 : steps->stop_count;
    buffer_truncate(&request->schema, 0);
    if (steps->is_choosing) {
        ask_for_choice(request);
    } else if (tool) {
        buffer_add_text(&request->schema, tool->schema);
        request->job.bare_prompt = false;
        request->job.plain = request->tools.is_plain;
        tell_calls_apart(steps, tool);
    } else {
        buffer_add(&request->schema, steps->schema, steps->schema_length);
    }
    request_write_key(request);
}

void steps_start(Steps *steps, Request *request) {
    const Tools *tools = &request->tools;
    Arena *arena = &request->arena;
    *steps = (Steps){
        .request = request,
        .is_choosing =
            tools->count > 0 && (tools->count > 1 || !tools->is_required || tools->is_parallel),
        .plan = {tools->count > 0 ? tools->items : NULL},
        .plan_count = 1,
        .schema = must(arena_copy(arena, must_data(&request->schema), request->schema.length)),
        .schema_length = request->schema.length,
        .stop_count = request->stop_count,
        .job = request->job,
        .options = request->options,
    };
    size_t count = request->options.message_count;
    ExtractMessage *with_room = must_alloc(arena, count + 1, sizeof *with_room);
    steps->options.messages =
        memcpy(with_room, request->options.messages, count * sizeof *with_room);
    write_request(steps);
}

/* The answer is valid under the schema of write_choice_schema. */
static void take_choice(Steps *steps, const char *text, size_t length) {
    const Json *answer = must((void *)json_read(&steps->request->arena, text, length, &(Error){0}));
    const Json *names = json_get(answer, "calls");
    steps->plan[0] = NULL;
    for (size_t i = 0; names && i < names->count; i++)
        steps->plan[i] = tools_find(&steps->request->tools, &names->items[i]);
    steps->plan_count = names ? names->count : 1;
}

static const char *keep_warnings(const Steps *steps, const Json *warnings) {
    Buffer list = {0};
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        buffer_add_text(&list, i > 0 ? "," : "");
        json_write(&list, &warnings->items[i]);
        if (steps_tool(steps)) {
            buffer_truncate(&list, list.length - 1);
            buffer_printf(&list, ",\"call\":%zu}", steps->item_count);
        }
    }
    const char *copy = must_copy(&steps->request->arena, must_data(&list));
    buffer_free(&list);
    return copy;
}

/* The earlier call with the same arguments, or NULL. */
static ReplyItem *find_repeated(Steps *steps, const char *text, size_t length) {
    for (ReplyItem *item = steps->items; item < steps->items + steps->item_count; item++)
        if (item->tool == steps_tool(steps) &&
            bytes_compare(item->text, item->length, text, length) == 0)
            return item;
    return NULL;
}

/* The caller would run the call twice, and later calls of its tool would come out the same. */
static void drop_repetitions(Steps *steps, ReplyItem *first) {
    first->warnings = must(arena_printf(
        &steps->request->arena,
        "%s%s{\"pointer\":\"\",\"code\":\"call_repeated\",\"message\":\"the model meant to call "
        "this tool again, but only repeated this call; one may be missing\",\"call\":%td}",
        first->warnings, *first->warnings ? "," : "", first - steps->items));
    size_t kept = steps->item_count;
    for (size_t i = steps->item_count; i < steps->plan_count; i++)
        if (steps->plan[i] != first->tool)
            steps->plan[kept++] = steps->plan[i];
    steps->plan_count = kept;
}

static void take_item(Steps *steps, const char *text, size_t length, const Json *warnings) {
    const Tool *tool = steps_tool(steps);
    ReplyItem *repeated = find_repeated(steps, text, length);
    if (repeated) {
        drop_repetitions(steps, repeated);
        return;
    }
    /* Clients read empty arguments as {}, which could pass for a whole answer. */
    if (tool && length == 0)
        length = strlen(text = "{");
    ReplyItem item = {tool, must(arena_copy(&steps->request->arena, text, length)), length,
                      keep_warnings(steps, warnings), steps->is_cut};
    steps->items[steps->item_count++] = item;
}

void steps_take(Steps *steps, const char *text, size_t length, const Json *warnings, bool is_cut) {
    steps->is_cut = is_cut;
    if (!steps->is_choosing)
        take_item(steps, text, length, warnings);
    else if (!is_cut)
        take_choice(steps, text, length);
    steps->is_choosing = false;
    size_t most = steps->options.max_tokens;
    bool has_more = steps->item_count < steps->plan_count;
    steps->is_cut |=
        has_more && (steps->item_count == MAX_CALLS || (most > 0 && steps->answer_tokens >= most));
    steps->is_over = steps->is_cut || !has_more;
    if (!steps->is_over)
        write_request(steps);
}
