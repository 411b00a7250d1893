/* Walks a schema that has been read, with or without a value. */
#include "grammar/subschemas.h"

#include <string.h>

#include "grammar/graph.h"

/* Each schema once, in the order in which they were added. */
typedef struct {
    WorkLimit *limit;
    Subschemas list;
    Table seen; /* once the list is too long to search */
} Set;

static bool is_new(Set *set, const Schema *schema) {
    enum { MAX_SEARCHED = 16 };
    for (size_t i = 0; i < set->list.count && i < MAX_SEARCHED; i++)
        if (set->list.items[i] == schema)
            return false;
    if (set->list.count < MAX_SEARCHED)
        return true;
    void **slot = table_slot_at(set->limit, &set->seen, schema);
    bool is_first = !*slot;
    *slot = set;
    return is_first;
}

static void add(Set *set, const Schema *schema) {
    work_spend(set->limit, 1);
    if (schema && is_new(set, schema))
        list_add(set->limit, &set->list, schema);
}

static void add_all(Set *set, Schemas schemas) {
    for (size_t i = 0; i < schemas.count; i++)
        add(set, schemas.items[i]);
}

static void add_members(Set *set, Members members) {
    for (size_t i = 0; i < members.count; i++)
        add(set, members.items[i].schema);
}

static void add_branches(Set *set, const Schema *schema) {
    add_all(set, schema->all_of);
    add_all(set, schema->any_of);
    add_all(set, schema->one_of);
    add_members(set, schema->dependents);
    add(set, schema->then);
    add(set, schema->otherwise);
}

static Set set_of(WorkLimit *limit, Subschemas schemas) {
    Set set = {.limit = limit};
    for (size_t i = 0; i < schemas.count; i++)
        add(&set, schemas.items[i]);
    return set;
}

static Subschemas with_branches(WorkLimit *limit, Subschemas schemas) {
    Set set = set_of(limit, schemas);
    for (size_t i = 0; i < set.list.count; i++)
        add_branches(&set, set.list.items[i]);
    return set.list;
}

const Subschema *grammar_root(const Grammar *grammar) {
    return grammar->schema;
}

Subschemas grammar_find_keyword(WorkLimit *limit, const Grammar *grammar, const char *keyword) {
    Set all = {.limit = limit};
    Subschemas found = {0};
    add(&all, grammar->schema);
    for (size_t i = 0; i < all.list.count; i++) {
        const Schema *schema = all.list.items[i];
        if (subschema_get(schema, keyword))
            list_add(limit, &found, schema);
        add_branches(&all, schema);
        add_members(&all, schema->properties);
        add_members(&all, schema->pattern_properties);
        add(&all, schema->additional_properties);
        add_all(&all, schema->prefix_items);
        add(&all, schema->items);
    }
    return found;
}

const Json *subschema_get(const Subschema *schema, const char *keyword) {
    return json_get(schema->source, keyword);
}

const char *subschema_pointer(WorkLimit *limit, const Subschema *schema, const char *keyword) {
    Buffer out = {0};
    const char *pointer = site_write_pointer(&out, (Site){schema, keyword})
                              ? arena_copy(limit->arena, out.data, out.length)
                              : NULL;
    buffer_free(&out);
    if (!pointer)
        work_stop(limit, WORK_NO_MEMORY);
    return pointer;
}

static bool is_branch(const Schema *schema) {
    static const char *const paths[] = {"allOf", "anyOf",        "oneOf",           "then",
                                        "else",  "dependencies", "dependentSchemas"};
    for (size_t i = 0; schema->parent && schema->path && i < sizeof paths / sizeof *paths; i++)
        if (strcmp(schema->path, paths[i]) == 0)
            return true;
    return false;
}

Subschemas subschemas_around(WorkLimit *limit, const Subschema *schema) {
    Subschemas around = {0};
    list_add(limit, &around, schema);
    for (; is_branch(schema); schema = schema->parent)
        list_add(limit, &around, schema->parent);
    return around;
}

static const Schema *property_of(WorkLimit *limit, const Schema *schema, const char *key,
                                 size_t length) {
    work_spend(limit, schema->properties.count / 8);
    for (size_t i = 0; i < schema->properties.count; i++) {
        const Member *member = &schema->properties.items[i];
        if (bytes_compare(member->key, member->key_length, key, length) == 0)
            return member->schema;
    }
    return NULL;
}

Subschemas subschemas_of_property(WorkLimit *limit, Subschemas of, const char *key, size_t length) {
    Subschemas all = with_branches(limit, of);
    Set found = {.limit = limit};
    for (size_t i = 0; i < all.count; i++)
        add(&found, property_of(limit, all.items[i], key, length));
    return found.list;
}

Subschemas subschemas_of_items(WorkLimit *limit, Subschemas of) {
    Subschemas all = with_branches(limit, of);
    Set found = {.limit = limit};
    for (size_t i = 0; i < all.count; i++) {
        add_all(&found, all.items[i]->prefix_items);
        add(&found, all.items[i]->items);
    }
    return found.list;
}

KeywordValues subschemas_get(WorkLimit *limit, Subschemas of, const char *keyword) {
    Subschemas all = with_branches(limit, of);
    KeywordValues values = {0};
    for (size_t i = 0; i < all.count; i++)
        if (subschema_get(all.items[i], keyword))
            list_add(limit, &values, subschema_get(all.items[i], keyword));
    return values;
}

unsigned subschemas_types(WorkLimit *limit, Subschemas of) {
    Subschemas all = with_branches(limit, of);
    unsigned types = 0;
    for (size_t i = 0; i < all.count; i++) {
        const Schema *schema = all.items[i];
        types |= schema->types == ALL_TYPES ? 0 : schema->types;
        for (size_t j = 0; j < schema->values.count; j++)
            types |= type_of_value(schema->values.items[j]) & schema->types;
    }
    return types;
}

static bool allows(WorkLimit *limit, const Schema *schema, const Json *value) {
    Error why;
    if (schema_validate(schema, value, &why))
        return true;
    if (why.code == EXTRACT_ERROR_OUT_OF_MEMORY)
        work_stop(limit, WORK_NO_MEMORY);
    return false;
}

bool subschemas_allow(WorkLimit *limit, Subschemas of, const Json *value) {
    for (size_t i = 0; i < of.count; i++)
        if (allows(limit, of.items[i], value))
            return true;
    return false;
}

static void add_allowing(Set *set, Schemas schemas, const Json *value) {
    for (size_t i = 0; i < schemas.count; i++)
        if (allows(set->limit, schemas.items[i], value))
            add(set, schemas.items[i]);
}

Subschemas subschemas_applying(WorkLimit *limit, Subschemas of, const Json *value) {
    Set set = set_of(limit, of);
    for (size_t i = 0; i < set.list.count; i++) {
        const Schema *schema = set.list.items[i];
        add_all(&set, schema->all_of);
        add_allowing(&set, schema->any_of, value);
        add_allowing(&set, schema->one_of, value);
        if (schema->condition)
            add(&set, allows(limit, schema->condition, value) ? schema->then : schema->otherwise);
        for (size_t j = 0; j < schema->dependents.count; j++) {
            const Member *dependent = &schema->dependents.items[j];
            if (json_find(value, dependent->key, dependent->key_length))
                add(&set, dependent->schema);
        }
    }
    return set.list;
}

static bool key_matches(WorkLimit *limit, const Pattern *pattern, const Json *member) {
    PatternScratch *scratch = pattern_scratch_new();
    if (!scratch)
        work_stop(limit, WORK_NO_MEMORY);
    PatternVerdict verdict = pattern_search(pattern, scratch, member->key, member->key_length);
    pattern_scratch_free(scratch);
    return verdict == PATTERN_YES;
}

static void add_for_member(Set *set, const Schema *schema, const Json *member) {
    const Schema *named = property_of(set->limit, schema, member->key, member->key_length);
    bool is_additional = !named;
    add(set, named);
    for (size_t i = 0; i < schema->pattern_properties.count; i++) {
        const Member *rule = &schema->pattern_properties.items[i];
        if (key_matches(set->limit, rule->pattern, member)) {
            is_additional = false;
            add(set, rule->schema);
        }
    }
    add(set, is_additional ? schema->additional_properties : NULL);
}

Subschemas subschemas_of_part(WorkLimit *limit, Subschemas applying, const Json *value,
                              size_t index) {
    Set found = {.limit = limit};
    for (size_t i = 0; i < applying.count; i++) {
        const Schema *schema = applying.items[i];
        if (value->type == JSON_OBJECT)
            add_for_member(&found, schema, &value->items[index]);
        else if (index < schema->prefix_items.count)
            add(&found, schema->prefix_items.items[index]);
        else
            add(&found, schema->items);
    }
    return found.list;
}
