/* Turns each function into the schema of its arguments, and applies tool_choice. */
#include "cli/serve/routes/chat/tools.h"

#include <string.h>

#include "cli/common/text.h"
#include "cli/serve/routes/chat/options.h"

const Tool *tools_find(const Tools *tools, const Json *name) {
    for (size_t i = 0; i < tools->count; i++)
        if (json_is_text(name, tools->items[i].name))
            return &tools->items[i];
    return NULL;
}

/* NULL after an error. */
static const Json *function_of(const Json *tool, bool is_nested, Error *error) {
    const Json *type = member(tool, "type");
    const Json *function = is_nested ? member(tool, "function") : tool;
    if (is_string(type) && !json_is_text(type, "function"))
        error_set(error, "the type '%s' is not supported; only 'function' is", type->text);
    else if (!is_string(type) || !is_string(member(function, "name")))
        error_set(error, "a function is given as %s",
                  is_nested ? "{\"type\":\"function\",\"function\":{\"name\":...}}"
                            : "{\"type\":\"function\",\"name\":...}");
    else
        return function;
    return NULL;
}

static const char *keep(Arena *arena, Buffer *text) {
    const char *copy = must_copy(arena, must_data(text));
    buffer_free(text);
    return copy;
}

static void describe(Arena *arena, const Json *function, Tool *tool) {
    const Json *description = member(function, "description");
    const Json *parameters = member(function, "parameters");
    Buffer listing = {0}, schema = {0};
    buffer_add_text(&listing, "{\"name\": ");
    text_write_json(&listing, tool->name);
    if (chat_asks_for(description)) {
        buffer_add_text(&listing, ", \"description\": ");
        json_write(&listing, description);
    }
    if (chat_asks_for(parameters)) {
        buffer_add_text(&listing, ", \"parameters\": ");
        json_write_spaced(&listing, parameters);
        chat_write_schema(&schema, parameters, function, tool->name);
    } else {
        buffer_add_text(&schema, "{\"type\":\"object\",\"additionalProperties\":false}");
    }
    buffer_add_text(&listing, "}");
    tool->listing = keep(arena, &listing);
    tool->schema = keep(arena, &schema);
}

/* A missing type is added later. These keys tell such a schema from a sample answer. */
static bool describes_object(const Json *schema) {
    static const char *const KEYS[] = {"properties", "$ref", "allOf", "anyOf", "oneOf"};
    const Json *type = json_get(schema, "type");
    bool has_shape = schema->type == JSON_OBJECT && schema->count == 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        has_shape |= json_get(schema, KEYS[i]) != NULL;
    return type ? json_is_text(type, "object") : has_shape;
}

static bool add_tool(Request *request, const Json *json, bool is_nested, Error *error) {
    Tools *tools = &request->tools;
    Tool tool = {0};
    const Json *function = function_of(json, is_nested, error);
    if (!function || !read_text(function, "name", &request->arena, &tool.name, error) ||
        !read_flag(function, "strict", &(bool){false}, error))
        return false;
    const Json *name = member(function, "name"), *description = member(function, "description");
    const Json *parameters = member(function, "parameters");
    if (name->length == 0 || name->length > MAX_TOOL_NAME_BYTES)
        return fail(error, "'name' must have from 1 to %d bytes", MAX_TOOL_NAME_BYTES);
    if (tools_find(tools, name))
        return fail(error, "an earlier tool is also named '%s'; rename one", tool.name);
    if (description && !is_string(description))
        return fail(error, "'description' must be a string");
    if (parameters && !describes_object(parameters))
        return fail(error, "the 'parameters' of '%s' must be a schema of the type \"object\"",
                    tool.name);
    describe(&request->arena, function, &tool);
    tools->items[tools->count++] = tool;
    return true;
}

static bool read_list(Request *request, const Json *list, bool is_nested, Error *error) {
    if (!list)
        return true;
    if (list->type != JSON_ARRAY || list->count > MAX_TOOLS)
        return fail(error, "'tools' must be an array of up to %d functions", MAX_TOOLS);
    request->tools.items = must_alloc(&request->arena, list->count + 1, sizeof(Tool));
    for (size_t i = 0; i < list->count; i++)
        if (!add_tool(request, &list->items[i], is_nested, error))
            return fail(error, "tool %zu: %s", i + 1, error->message);
    return true;
}

/* Drops all tools but those named. */
static bool narrow(Tools *tools, const Json *named, size_t count, bool is_nested, Error *error) {
    bool is_kept[MAX_TOOLS] = {false};
    for (size_t i = 0; i < count; i++) {
        const Json *name = member(function_of(&named[i], is_nested, error), "name");
        if (!name)
            return false;
        const Tool *tool = tools_find(tools, name);
        if (!tool)
            return fail(error, "'%s' is not among the 'tools'", name->text);
        is_kept[tool - tools->items] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < tools->count; i++)
        if (is_kept[i])
            tools->items[kept++] = tools->items[i];
    tools->count = kept;
    return true;
}

static bool read_choice(Tools *tools, const Json *choice, bool is_nested, Error *error) {
    const Json *mode = choice;
    if (json_is_text(member(choice, "type"), "allowed_tools")) {
        const Json *allowed = is_nested ? member(choice, "allowed_tools") : choice;
        const Json *list = member(allowed, "tools");
        mode = member(allowed, "mode");
        if (!list || list->type != JSON_ARRAY ||
            !(json_is_text(mode, "auto") || json_is_text(mode, "required")))
            return fail(error, "allowed_tools needs the 'mode' auto or required, and 'tools'");
        if (!narrow(tools, list->items, list->count, is_nested, error))
            return false;
    } else if (choice->type == JSON_OBJECT) {
        tools->is_required = true;
        tools->is_parallel = false;
        return narrow(tools, choice, 1, is_nested, error);
    }
    tools->is_required = json_is_text(mode, "required");
    if (json_is_text(mode, "none"))
        tools->count = 0;
    else if (!tools->is_required && !json_is_text(mode, "auto"))
        return fail(error, "give none, auto, required, a function or allowed_tools");
    return !tools->is_required || tools->count > 0 ||
           fail(error, "a call is required, and there is no tool to call; give 'tools'");
}

bool tools_read(Request *request, const Json *body, bool is_nested, Error *error) {
    Tools *tools = &request->tools;
    const Json *choice = member(body, "tool_choice");
    tools->is_parallel = true;
    if (!read_list(request, member(body, "tools"), is_nested, error) ||
        !read_flag(body, "parallel_tool_calls", &tools->is_parallel, error))
        return false;
    if (choice && !read_choice(tools, choice, is_nested, error))
        return fail(error, "'tool_choice': %s", error->message);
    /* This is how clients ask for one structured answer, which needs no step to choose. */
    if (tools->is_required && tools->count == 1 && !member(body, "parallel_tool_calls"))
        tools->is_parallel = false;
    return true;
}
