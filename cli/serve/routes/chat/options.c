/* A chat's answer format, and our own keys beside OpenAI's. */
#include "cli/serve/routes/chat/options.h"

#include <string.h>

#include "cli/common/text.h"

bool chat_asks_for(const Json *value) {
    if (value && value->type == JSON_NUMBER)
        return json_compare_numbers(value->text, value->length, "0", 1) != 0;
    return value && (value->truth || value->count > 0 || (is_string(value) && value->length > 0));
}

static bool has_text(const Json *value) {
    return is_string(value) && value->length > 0;
}

/* Clients move a class's name and docstring out of its schema, and this moves them back. */
void chat_write_schema(Buffer *out, const Json *schema, const Json *about, const char *tool) {
    const Json *outer = member(about, "description"), *own = json_get(schema, "description");
    if (schema->type != JSON_OBJECT) {
        json_write(out, schema);
        return;
    }
    bool describes = has_text(outer) && !(own && json_compare(own, outer) == 0);
    size_t count = 0;
    buffer_add_text(out, "{");
    if (tool && !json_get(schema, "title")) {
        buffer_add_text(out, "\"title\":");
        text_write_json(out, tool);
        count++;
    }
    if (tool && !json_get(schema, "type"))
        buffer_add_text(out, count++ > 0 ? ",\"type\":\"object\"" : "\"type\":\"object\"");
    if (describes) {
        Buffer both = {0};
        buffer_add(&both, outer->text, outer->length);
        if (has_text(own))
            buffer_printf(&both, "\n%s", own->text);
        buffer_add_text(out, count++ > 0 ? ",\"description\":" : "\"description\":");
        json_write_string(out, must_data(&both), both.length);
        buffer_free(&both);
    }
    for (size_t i = 0; i < schema->count; i++) {
        const Json *item = &schema->items[i];
        if (describes && item == own)
            continue;
        buffer_add_text(out, count++ > 0 ? "," : "");
        json_write_string(out, item->key, item->key_length);
        buffer_add_text(out, ":");
        json_write(out, item);
    }
    buffer_add_text(out, "}");
}

bool chat_read_format(Request *request, const Json *type, const Json *schema, const Json *about,
                      const char *place, Error *error) {
    if (schema ? is_string(schema) && schema->length == 0 : json_is_text(type, "json_schema"))
        return fail(error, "the schema is missing; give it as %s", place);
    if (is_string(schema)) { /* as vLLM takes it */
        buffer_add(&request->schema, schema->text, schema->length);
    } else if (schema) {
        chat_write_schema(&request->schema, schema, about, NULL);
    } else if (json_is_text(type, "json_object")) {
        /* This schema is not shown, since a model would copy its keys. */
        request->job.bare_prompt = request->job.plain = true;
        buffer_add_text(&request->schema, "{\"type\":\"object\",\"additionalProperties\":true}");
    }
    return true;
}

bool chat_is_format(const Json *type) {
    return json_is_text(type, "json_schema") || json_is_text(type, "json_object") ||
           json_is_text(type, "text");
}

bool chat_read_options(Request *request, const Json *body, Error *error) {
    request->is_chat = request->job.no_prefix_cache = true;
    return (request->image_count == 0 || read_page_options(request, body, error)) &&
           read_text(body, "locale", &request->arena, &request->job.locale, error) &&
           read_flag(body, "plain", &request->job.plain, error) &&
           read_flag(body, "plain", &request->tools.is_plain, error) &&
           read_flag(body, "stream", &request->stream, error);
}
