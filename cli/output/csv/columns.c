/* Walks a schema to find which objects can be spread over columns. An object is spread only if the
 * schema names every key that it can have; anything else stays whole, as JSON in one cell. */
#include "cli/output/csv/columns.h"

#include <stdlib.h>
#include <string.h>

#include "cli/status.h"

enum { MAX_COLUMNS = 16000, MAX_VISITS = 1000000, MAX_DEPTH = 64 };

typedef struct {
    Arena *arena;
    const Json *root;
    const char *rows;
    bool rows_found;
    size_t columns, visits;
} Planner;

/* The subschemas that may apply to one value. */
typedef struct Parts {
    Buffer list; /* [const Json *] */
    bool opaque; /* the value's keys cannot be told from them */
    const struct Parts *outer;
    int depth;
} Parts;

static size_t parts_count(const Parts *parts) {
    return parts->list.length / sizeof(const Json *);
}

static const Json *parts_get(const Parts *parts, size_t index) {
    return ((const Json *const *)parts->list.data)[index];
}

static bool parts_have(const Parts *parts, const Json *schema) {
    for (size_t i = 0; i < parts_count(parts); i++)
        if (parts_get(parts, i) == schema)
            return true;
    return false;
}

/* Follows a plain pointer, "#/$defs/Item". Other references give NULL. */
static const Json *follow(const Json *root, const char *reference) {
    if (*reference++ != '#')
        return NULL;
    while (root && *reference == '/') {
        size_t length = strcspn(++reference, "/");
        root = json_find(root, reference, length);
        reference += length;
    }
    return *reference ? NULL : root;
}

static void gather(Planner *planner, Parts *parts, const Json *schema, int depth) {
    if (!schema || schema->type != JSON_OBJECT || parts->opaque || parts_have(parts, schema))
        return;
    parts->opaque = depth > MAX_DEPTH || (planner->visits += 1 + parts_count(parts)) > MAX_VISITS;
    for (const Parts *outer = parts->outer; outer; outer = outer->outer)
        if (parts_have(outer, schema))
            parts->opaque = true;
    must_push(&parts->list, &schema, sizeof(const Json *));

    const Json *reference = json_get(schema, "$ref");
    if (reference && reference->type == JSON_STRING) {
        const Json *target = follow(planner->root, reference->text);
        parts->opaque |= !target;
        gather(planner, parts, target, depth + 1);
    }
    static const char *const lists[] = {"allOf", "anyOf", "oneOf", "dependentSchemas"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const Json *list = json_get(schema, lists[i]);
        for (size_t j = 0; list && j < list->count; j++)
            gather(planner, parts, &list->items[j], depth + 1);
    }
    gather(planner, parts, json_get(schema, "then"), depth + 1);
    gather(planner, parts, json_get(schema, "else"), depth + 1);
}

static bool is_type_or_null(const Json *type, const char *name) {
    for (size_t i = 0; i < type->count; i++)
        if (!is_type_or_null(&type->items[i], name))
            return false;
    return type->type == JSON_ARRAY || json_is_text(type, name) || json_is_text(type, "null");
}

/* Whether the value is always of that type or null, and the schema names all its parts. */
static bool is_regular(const Parts *parts, const char *type_name) {
    static const char *const open_ended[] = {"additionalProperties", "unevaluatedProperties",
                                             "patternProperties", "enum", "const"};
    for (size_t i = 0; i < parts_count(parts); i++) {
        const Json *schema = parts_get(parts, i), *type = json_get(schema, "type");
        if (type && !is_type_or_null(type, type_name))
            return false;
        for (size_t j = 0; j < COUNT_OF(open_ended); j++) {
            const Json *keyword = json_get(schema, open_ended[j]);
            if (keyword && (keyword->type != JSON_BOOLEAN || keyword->truth))
                return false;
        }
    }
    return !parts->opaque;
}

static void plan(Planner *planner, Column *column, Parts *parts);

static bool is_named_before(const Parts *parts, size_t part, const Json *property) {
    for (size_t i = 0; i < part; i++)
        if (json_find(json_get(parts_get(parts, i), "properties"), property->key,
                      property->key_length))
            return true;
    return false;
}

static Column *plan_member(Planner *planner, const Column *object, const Parts *parts,
                           const Json *property) {
    Column *column = must_alloc(planner->arena, 1, sizeof *column);
    Buffer name = {0};
    buffer_printf(&name, "%s%s%s", object->name, *object->name ? "." : "", property->key);
    *column = (Column){property->key, property->key_length,
                       .name = must_copy(planner->arena, must_data(&name))};
    buffer_free(&name);
    Parts inner = {.outer = parts, .depth = parts->depth + 1};
    for (size_t i = 0; i < parts_count(parts); i++) {
        const Json *properties = json_get(parts_get(parts, i), "properties");
        gather(planner, &inner, json_find(properties, property->key, property->key_length),
               inner.depth);
    }
    plan(planner, column, &inner);
    return column;
}

static bool has_member(const Column *object, const Json *key) {
    for (const Column *member = object->members; member; member = member->next)
        if (bytes_compare(member->key, member->key_length, key->text, key->length) == 0)
            return true;
    return false;
}

/* Keys that are required, but not among the properties, go at `end`. */
static void plan_required(Planner *planner, Column *column, const Parts *parts, Column **end) {
    for (size_t i = 0; i < parts_count(parts); i++) {
        const Json *keys = json_get(parts_get(parts, i), "required");
        for (size_t j = 0; keys && j < keys->count && planner->columns <= MAX_COLUMNS; j++) {
            const Json *key = &keys->items[j];
            if (key->type != JSON_STRING || has_member(column, key))
                continue;
            planner->columns++;
            *end = plan_member(planner, column, parts,
                               &(Json){.key = key->text, .key_length = key->length});
            end = &(*end)->next;
        }
    }
}

static void plan_members(Planner *planner, Column *column, const Parts *parts) {
    Column **end = &column->members;
    for (size_t i = 0; i < parts_count(parts); i++) {
        const Json *properties = json_get(parts_get(parts, i), "properties");
        for (size_t j = 0; properties && j < properties->count; j++) {
            const Json *property = &properties->items[j];
            if (!property->key || is_named_before(parts, i, property) ||
                ++planner->columns > MAX_COLUMNS)
                continue;
            *end = plan_member(planner, column, parts, property);
            end = &(*end)->next;
        }
    }
    if (column->members)
        plan_required(planner, column, parts, end);
}

static bool has_items(const Parts *parts) {
    for (size_t i = 0; i < parts_count(parts); i++)
        if (json_get(parts_get(parts, i), "items") ||
            json_is_text(json_get(parts_get(parts, i), "type"), "array"))
            return true;
    return false;
}

/* Frees the parts. */
static void plan(Planner *planner, Column *column, Parts *parts) {
    if (planner->rows && !planner->rows_found && strcmp(column->name, planner->rows) == 0 &&
        is_regular(parts, "array") && has_items(parts)) {
        planner->rows_found = true;
        column->item = must_alloc(planner->arena, 1, sizeof *column);
        column->item->name = column->name;
        Parts inner = {.outer = parts, .depth = parts->depth + 1};
        for (size_t i = 0; i < parts_count(parts); i++) {
            gather(planner, &inner, json_get(parts_get(parts, i), "items"), inner.depth);
            inner.opaque |= json_get(parts_get(parts, i), "prefixItems") != NULL;
        }
        plan(planner, column->item, &inner);
    } else if (is_regular(parts, "object")) {
        plan_members(planner, column, parts);
    }
    buffer_free(&parts->list);
}

const Column *columns_plan(Arena *arena, const Json *schema, const char *rows, Error *error) {
    const Json *wrapped = json_get(schema, "schema");
    if (wrapped && json_get(schema, "name"))
        schema = wrapped;
    Planner planner = {arena, schema, .rows = rows && strcmp(rows, ".") == 0 ? "" : rows};
    Column *whole = must_alloc(arena, 1, sizeof *whole);
    whole->name = "";
    Parts parts = {0};
    gather(&planner, &parts, schema, 0);
    plan(&planner, whole, &parts);
    if (planner.columns > MAX_COLUMNS) {
        error_set(error, "the schema needs more than %d columns; use --format jsonl", MAX_COLUMNS);
        return NULL;
    }
    if (rows && !planner.rows_found) {
        error_set(error,
                  "--rows: the schema has no array named '%s'; give its column name, as in items "
                  "or order.lines, or . if the whole value is an array",
                  rows);
        return NULL;
    }
    return whole;
}
