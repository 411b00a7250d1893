/* Writes a schema for the prompt, without metadata such as "$schema". */
#include <string.h>

#include "grammar/schema/reader.h"

static void write_schema(Buffer *out, const Json *schema, bool is_root);

static bool is_metadata(const Json *member, bool is_root) {
    bool is_id = strcmp(member->key, "$id") == 0 || strcmp(member->key, "id") == 0;
    /* An inner $id stays, as a $ref may name it. */
    return (is_root && is_id) || strcmp(member->key, "$schema") == 0 ||
           strcmp(member->key, "$comment") == 0 || strcmp(member->key, "$vocabulary") == 0 ||
           strcmp(member->key, "x-checks") == 0 || strcmp(member->key, "x-role") == 0;
}

static void write_key(Buffer *out, const Json *member, bool is_first) {
    buffer_add_text(out, is_first ? "" : ", ");
    if (member->key) {
        json_write_string(out, member->key, member->key_length);
        buffer_add_text(out, ": ");
    }
}

static void write_keyword(Buffer *out, const Json *value) {
    const Keyword *keyword = keyword_find(value->key, value->key_length);
    Holds holds = keyword ? keyword->holds : HOLDS_NO_SCHEMA;
    if (holds == HOLDS_NO_SCHEMA || value->count == 0) {
        json_write_spaced(out, value);
    } else if (holds == HOLDS_SCHEMAS && value->type == JSON_OBJECT) {
        write_schema(out, value, false);
    } else {
        buffer_add_text(out, value->type == JSON_OBJECT ? "{" : "[");
        for (size_t i = 0; i < value->count; i++) {
            write_key(out, &value->items[i], i == 0);
            write_schema(out, &value->items[i], false);
        }
        buffer_add_text(out, value->type == JSON_OBJECT ? "}" : "]");
    }
}

static void write_schema(Buffer *out, const Json *schema, bool is_root) {
    if (schema->type != JSON_OBJECT) {
        json_write_spaced(out, schema);
        return;
    }
    buffer_add_text(out, "{");
    for (size_t i = 0, written = 0; i < schema->count; i++) {
        if (!is_metadata(&schema->items[i], is_root)) {
            write_key(out, &schema->items[i], written++ == 0);
            write_keyword(out, &schema->items[i]);
        }
    }
    buffer_add_text(out, "}");
}

bool schema_write_prompt(Buffer *out, const Json *schema) {
    write_schema(out, schema, true);
    return !out->failed;
}
