/* Rewrites unevaluatedProperties, unevaluatedItems and discriminator as simpler keywords. */
#include <string.h>

#include "grammar/schema/reader.h"

/* Gathers into `rest`, as schemas that allow anything, the keys or items that `schema` evaluates.
 * False if it evaluates them all. */
static bool gather_evaluated(Reader *reader, const Schema *schema, bool of_keys, Schema *rest,
                             Schema *anything) {
    work_spend(reader->limit, 1);
    const Schema *own = of_keys ? schema->unevaluated_properties : schema->unevaluated_items;
    if ((of_keys ? schema->additional_properties : schema->items) ||
        (own && schema != rest->parent))
        return false;
    for (size_t i = 0; i < schema->all_of.count; i++) {
        if (!gather_evaluated(reader, schema->all_of.items[i], of_keys, rest, anything))
            return false;
    }
    if (schema->any_of.count || schema->one_of.count || schema->condition ||
        (of_keys ? schema->dependents.count > 0 : schema->contains != NULL))
        work_refuse(reader->limit,
                    "it cannot be enforced together with anyOf, oneOf, if, contains or "
                    "dependencies; close each branch by itself");
    while (!of_keys && rest->prefix_items.count < schema->prefix_items.count)
        list_add(reader->limit, &rest->prefix_items, anything);
    for (size_t i = 0; of_keys && i < schema->properties.count; i++) {
        const Member *member = &schema->properties.items[i];
        list_add(reader->limit, &rest->properties,
                 {member->key, member->key_length, NULL, anything});
    }
    for (size_t i = 0; of_keys && i < schema->pattern_properties.count; i++)
        list_add(reader->limit, &rest->pattern_properties,
                 {.pattern = schema->pattern_properties.items[i].pattern, .schema = anything});
    return true;
}

/* Rewrites unevaluatedProperties or unevaluatedItems as additionalProperties or items. */
static void desugar_unevaluated(Reader *reader, Schema *schema, bool of_keys) {
    reader->document->site = (Site){schema, of_keys ? "unevaluatedProperties" : "unevaluatedItems"};
    Schema *rest = reader_new_schema(reader, schema, NULL);
    if (!gather_evaluated(reader, schema, of_keys, rest, reader_new_schema(reader, schema, NULL)))
        return;
    if (of_keys)
        rest->additional_properties = schema->unevaluated_properties;
    else
        rest->items = schema->unevaluated_items;
    list_add(reader->limit, &schema->all_of, rest);
}

/* The first values that the schema lists for that key, or with NULL for itself. May be NULL. */
static const Values *listed_values(Reader *reader, const Schema *schema, const Json *key) {
    work_spend(reader->limit, 1 + schema->properties.count / 8);
    const Values *values = !key && schema->has_values ? &schema->values : NULL;
    for (size_t i = 0; key && !values && i < schema->properties.count; i++) {
        if (json_is_text(key, schema->properties.items[i].key))
            values = listed_values(reader, schema->properties.items[i].schema, NULL);
    }
    const Schemas *lists[] = {&schema->all_of, &schema->any_of, &schema->one_of};
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; !values && j < lists[i]->count; j++)
            values = listed_values(reader, lists[i]->items[j], key);
    }
    return values;
}

static void add_text(Reader *reader, Values *values, const char *text, size_t length) {
    Json value = {.type = JSON_STRING, .text = text, .length = length};
    list_add(reader->limit, values, work_copy(reader->limit, &value, sizeof value));
}

/* The tags that stand for a reference: its keys in the mapping, or else its own name. */
static Values tags_of(Reader *reader, const Json *mapping, const char *reference) {
    const char *slash = strrchr(reference, '/'), *name = slash ? slash + 1 : reference;
    Values tags = {0};
    for (size_t i = 0; mapping && mapping->type == JSON_OBJECT && i < mapping->count; i++) {
        const Json *entry = &mapping->items[i];
        work_spend(reader->limit, 1);
        if (json_is_text(entry, reference) || json_is_text(entry, name))
            add_text(reader, &tags, entry->key, entry->key_length);
    }
    if (tags.count == 0)
        add_text(reader, &tags, name, strlen(name));
    values_sort(reader->limit, &tags);
    return tags;
}

/* Requires each branch's tags as its discriminator value. Skips a branch that has no name, or that
 * already lists a single value or different values. */
static void desugar_discriminator(Reader *reader, const Schema *schema, Schemas branches) {
    const Json *mapping = json_get(json_get(schema->source, "discriminator"), "mapping");
    const Json *key = schema->discriminator;
    for (size_t i = 0; i < branches.count; i++) {
        const Json *reference = json_get(branches.items[i]->source, "$ref");
        if (!reference)
            continue;
        Values tags = tags_of(reader, mapping, reference->text);
        const Values *listed = listed_values(reader, branches.items[i], key);
        if (listed && (listed->count == 1 || !values_have(listed, tags.items[0])))
            continue;
        Schema *tag = reader_new_schema(reader, schema, "discriminator");
        tag->has_values = true;
        tag->values = tags;
        Schema *tagged = reader_new_schema(reader, schema, "discriminator");
        list_add(reader->limit, &tagged->all_of, branches.items[i]);
        list_add(reader->limit, &tagged->properties, {key->text, key->length, NULL, tag});
        list_add(reader->limit, &tagged->required, key);
        branches.items[i] = tagged;
    }
}

void reader_desugar(Reader *reader, Schema *schema) {
    if (schema->unevaluated_properties)
        desugar_unevaluated(reader, schema, true);
    if (schema->unevaluated_items)
        desugar_unevaluated(reader, schema, false);
    if (schema->discriminator) {
        desugar_discriminator(reader, schema, schema->one_of);
        desugar_discriminator(reader, schema, schema->any_of);
    }
}
