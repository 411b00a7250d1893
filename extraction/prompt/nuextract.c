/* A template is the answer with a type's name for each value, a list of the choices for an enum,
 * and one item in each list. Of alternatives it shows the first that is not null. */
#include "extraction/prompt/nuextract.h"

#include <string.h>

/* Past these, as in a recursive schema, a value is shown as a string. */
enum { MAX_DEPTH = 12, MAX_REFERENCES = 16, INDENT = 4 };

typedef struct {
    const Json *root;
    Buffer *out, *notes, path;
} Writer;

static bool is_filled(const Json *value, JsonType type) {
    return value && value->type == type && value->count > 0;
}

/* Follows a pointer like "#/$defs/item". NULL if it has escapes, or leads nowhere. */
static const Json *follow(const Json *root, const char *pointer) {
    const Json *found = *pointer++ == '#' ? root : NULL;
    while (found && *pointer == '/') {
        size_t length = strcspn(++pointer, "/");
        found = json_find(found, pointer, length);
        pointer += length;
    }
    return found;
}

static const Json *first_alternative(const Json *schema) {
    static const char *const KEYS[] = {"anyOf", "oneOf", "allOf"};
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        const Json *list = json_get(schema, KEYS[i]);
        for (size_t k = 0; is_filled(list, JSON_ARRAY) && k < list->count; k++)
            if (!json_is_text(json_get(&list->items[k], "type"), "null"))
                return &list->items[k];
    }
    return NULL;
}

static const Json *resolve(const Writer *w, const Json *schema, const Json **description) {
    for (size_t i = 0; i < MAX_REFERENCES; i++) {
        *description = *description ? *description : json_get(schema, "description");
        const Json *reference = json_get(schema, "$ref");
        const Json *next = reference && reference->type == JSON_STRING
                               ? follow(w->root, reference->text)
                               : first_alternative(schema);
        if (!next || json_get(schema, "properties") || json_get(schema, "type"))
            break;
        schema = next;
    }
    return schema;
}

static bool has_type(const Json *schema, const char *name) {
    const Json *type = json_get(schema, "type");
    for (size_t i = 0; is_filled(type, JSON_ARRAY) && i < type->count; i++)
        if (json_is_text(&type->items[i], name))
            return true;
    return json_is_text(type, name);
}

static const char *type_name(const Json *schema) {
    static const char *const SAME[] = {"number", "integer", "boolean"};
    const Json *format = json_get(schema, "format");
    if (json_is_text(format, "date") || json_is_text(format, "date-time"))
        return "date-time";
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME && !has_type(schema, "string"); i++)
        if (has_type(schema, SAME[i]))
            return SAME[i];
    bool is_free = has_type(schema, "string") && !format && !json_get(schema, "pattern");
    return is_free ? "verbatim-string" : "string";
}

/* The layout is that of json.dumps(template, indent=4), as in the model's card. */
static void new_line(Writer *w, const char *before, int depth) {
    buffer_printf(w->out, "%s\n%*s", before, depth * INDENT, "");
}

static void write_value(Writer *w, const Json *schema, int depth);

static void write_object(Writer *w, const Json *properties, int depth) {
    size_t path_length = w->path.length;
    for (size_t i = 0; i < properties->count; i++) {
        const Json *field = &properties->items[i];
        new_line(w, i > 0 ? "," : "{", depth + 1);
        json_write_string(w->out, field->key, field->key_length);
        buffer_add_text(w->out, ": ");
        buffer_printf(&w->path, "%s%s", path_length > 0 ? "." : "", field->key);
        write_value(w, field, depth + 1);
        buffer_truncate(&w->path, path_length);
    }
    new_line(w, "", depth);
    buffer_add_text(w->out, "}");
}

static bool write_choices(Writer *w, const Json *choices, int depth) {
    size_t written = 0;
    for (size_t i = 0; is_filled(choices, JSON_ARRAY) && i < choices->count; i++) {
        if (choices->items[i].type == JSON_NULL)
            continue;
        new_line(w, written++ > 0 ? "," : "[", depth + 1);
        json_write_spaced(w->out, &choices->items[i]);
    }
    return written > 0;
}

static void write_value(Writer *w, const Json *schema, int depth) {
    const Json *description = NULL;
    bool has_room = depth < MAX_DEPTH && w->out->length + w->notes->length < MAX_SCHEMA_BYTES &&
                    !w->out->failed;
    schema = has_room ? resolve(w, schema, &description) : NULL;
    if (description && description->type == JSON_STRING)
        buffer_printf(w->notes, "%s%s%s\n", w->path.length > 0 ? w->path.data : "",
                      w->path.length > 0 ? ": " : "", description->text);
    const Json *properties = json_get(schema, "properties");
    if (is_filled(properties, JSON_OBJECT)) {
        write_object(w, properties, depth);
        return;
    }
    if (has_type(schema, "array") || json_get(schema, "items")) {
        new_line(w, "[", depth + 1);
        write_value(w, json_get(schema, "items"), depth + 1);
    } else if (!write_choices(w, json_get(schema, "enum"), depth)) {
        buffer_printf(w->out, "\"%s\"", type_name(schema));
        return;
    }
    new_line(w, "", depth);
    buffer_add_text(w->out, "]");
}

bool nuextract_template(const Grammar *grammar, Buffer *template, Buffer *notes, Error *error) {
    Arena arena = {0};
    const char *text = grammar_prompt_text(grammar);
    Writer w = {json_read(&arena, text, strlen(text), error), template, .notes = notes};
    if (w.root)
        write_value(&w, w.root, 0);
    bool written =
        w.root && (!(w.path.failed || template->failed || notes->failed) || fail_memory(error));
    buffer_free(&w.path);
    arena_free(&arena);
    return written;
}
