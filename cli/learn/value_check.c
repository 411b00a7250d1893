/* Validates a value alone, within the objects and arrays that lead to it. */
#include "cli/learn/value_check.h"

#include <string.h>

#include "cli/common/text.h"
#include "cli/status.h"

static const char *const DROPPED[] = {"required",
                                      "minProperties",
                                      "minItems",
                                      "dependentRequired",
                                      "dependentSchemas",
                                      "dependencies",
                                      "contains",
                                      "minContains",
                                      "maxContains",
                                      "prefixItems",
                                      "additionalItems",
                                      "unevaluatedItems",
                                      "unevaluatedProperties",
                                      "not",
                                      "if",
                                      "then",
                                      "else",
                                      "x-checks",
                                      NULL};
/* The members of these are named by the user, and the values of the next are no schemas. */
static const char *const MAPS[] = {"properties", "patternProperties", "$defs", "definitions", NULL};
static const char *const LITERALS[] = {"enum", "const", "default", "examples", NULL};

static bool is_among(const char *key, const char *const *keys) {
    while (*keys && strcmp(key, *keys) != 0)
        keys++;
    return *keys;
}

static bool is_dropped(const Json *schema, const Json *member) {
    bool is_tuple = member->type == JSON_ARRAY || json_get(schema, "prefixItems");
    return is_among(member->key, DROPPED) || (strcmp(member->key, "items") == 0 && is_tuple) ||
           (strcmp(member->key, "oneOf") == 0 && json_get(schema, "anyOf"));
}

static void write_loosened(Buffer *out, const Json *schema, bool is_map) {
    if (schema->count == 0) {
        json_write(out, schema);
        return;
    }
    size_t written = 0;
    buffer_add_text(out, schema->type == JSON_OBJECT ? "{" : "[");
    for (const Json *item = schema->items; item < schema->items + schema->count; item++) {
        bool is_keyword = item->key && !is_map;
        if (is_keyword && is_dropped(schema, item))
            continue;
        buffer_add(out, ",", written++ > 0);
        if (is_keyword && strcmp(item->key, "oneOf") == 0)
            buffer_add_text(out, "\"anyOf\"");
        else if (item->key)
            json_write_string(out, item->key, item->key_length);
        buffer_add(out, ":", item->key != NULL);
        if (is_keyword && is_among(item->key, LITERALS))
            json_write(out, item);
        else
            write_loosened(out, item, is_keyword && is_among(item->key, MAPS));
    }
    buffer_add_text(out, schema->type == JSON_OBJECT ? "}" : "]");
}

ExtractSchema *schema_for_single_values(const Json *schema, Error *error) {
    Buffer text = {0};
    write_loosened(&text, schema, false);
    ExtractSchema *loose = extract_schema_compile(must_data(&text), text.length, 0, error);
    buffer_free(&text);
    return loose;
}

static void open_place(Buffer *out, const Place *place) {
    if (!place)
        return;
    open_place(out, place->parent);
    buffer_add_text(out, place->key ? "{" : "[");
    if (place->key) {
        text_write_json(out, place->key);
        buffer_add_text(out, ":");
    }
}

bool value_fits(const ExtractSchema *schema, const Place *place, const char *json, Error *why) {
    Buffer text = {0};
    open_place(&text, place);
    buffer_add_text(&text, json);
    for (; place; place = place->parent)
        buffer_add_text(&text, place->key ? "}" : "]");
    /* The library validates the answer of an example, and says "example 1 cannot be used: ...". */
    const ExtractExample example = {"x", must_data(&text), 1, text.length};
    bool fits = extract_job_check(
        schema, &(ExtractJobOptions){.examples = &example, .example_count = 1}, why);
    buffer_free(&text);
    const char *reason = fits ? NULL : strstr(why->message, ": ");
    return fits || fail(why, "%s", reason ? reason + 2 : why->message);
}
