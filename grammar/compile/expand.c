/* Expands the keywords of a schema into a set of values. */
#include "grammar/compile/compiler.h"

static bool is_any_size(Span span) {
    return span.min == 0 && span.max == UNLIMITED;
}

static const Shape *number_shape(Compiler *compiler, const Schema *schema) {
    const Shape *shape = compiler->any[JSON_NUMBER];
    if (schema->lower.present || schema->upper.present || schema->step_size.sign) {
        Shape *bounded = shape_copy(compiler, shape);
        bounded->number.lower = schema->lower;
        bounded->number.upper = schema->upper;
        bounded->number.step = schema->step_size;
        shape = bounded;
    }
    if (schema->types & TYPE_NUMBER)
        return shape;
    Shape *integers = shape_copy(compiler, compiler->any[JSON_NUMBER]);
    integers->number.plain_integer = true;
    integers->number.step = decimal_from_text("1", 1);
    return shape_intersect(compiler, shape, integers);
}

static const Shape *string_shape(Compiler *compiler, const Schema *schema) {
    if (is_any_size(schema->length) && !schema->pattern && !schema->format)
        return compiler->any[JSON_STRING];
    Shape *shape = shape_copy(compiler, compiler->any[JSON_STRING]);
    shape->size = schema->length;
    if (schema->format)
        list_add(compiler->limit, &shape->string.conditions, {schema->format, false});
    if (schema->pattern)
        list_add(compiler->limit, &shape->string.conditions, {schema->pattern, false});
    return shape;
}

static const Shape *array_shape(Compiler *compiler, const Schema *schema) {
    if (is_any_size(schema->item_count) && !schema->prefix_items.count && !schema->items &&
        !schema->unique_items && !schema->contains)
        return compiler->any[JSON_ARRAY];
    Shape *shape = shape_copy(compiler, compiler->any[JSON_ARRAY]);
    shape->size = schema->item_count;
    for (size_t i = 0; i < schema->prefix_items.count; i++)
        list_add(compiler->limit, &shape->array.prefix,
                 term_of_schema(compiler, schema->prefix_items.items[i]));
    shape->array.rest = term_of_schema(compiler, schema->items);
    shape->array.unique = schema->unique_items;
    if (schema->contains) {
        shape->array.contains = term_of_schema(compiler, schema->contains);
        shape->array.contained = schema->contained;
    }
    return shape;
}

/* The objects in which `inside` applies to the keys in `keys`, and `outside` to all others. */
static const Shape *split_keys(Compiler *compiler, ValueSet keys, Extra inside, Extra outside) {
    ValueSet strings = compiler->any_string->set;
    Shape *shape = shape_copy(compiler, compiler->any[JSON_OBJECT]);
    inside.keys = term_of_set(compiler, set_intersect(compiler, strings, keys));
    outside.keys = term_of_set(compiler, set_subtract(compiler, strings, inside.keys->set));
    shape->object.extras.count = 0;
    list_add(compiler->limit, &shape->object.extras, inside);
    list_add(compiler->limit, &shape->object.extras, outside);
    return shape;
}

static const Shape *patterned_object(Compiler *compiler, const Schema *schema) {
    const Shape *shape = compiler->any[JSON_OBJECT];
    for (size_t i = 0; i < schema->pattern_properties.count; i++) {
        const Member *member = &schema->pattern_properties.items[i];
        Shape *keys = shape_copy(compiler, compiler->any[JSON_STRING]);
        list_add(compiler->limit, &keys->string.conditions, {member->pattern, false});
        Extra inside = {.value = term_of_schema(compiler, member->schema), .wanted = true};
        shape = shape_intersect(compiler, shape,
                                split_keys(compiler, set_of(compiler, keys), inside,
                                           (Extra){.value = compiler->anything}));
    }
    return shape;
}

/* Returns the key's property. A new one starts with the constraints that `like` has for the key. */
static Property *list_key(Compiler *compiler, Shape *shape, const Shape *like, const char *key,
                          size_t length) {
    void **slot = table_slot(compiler->limit, shape->object.by_key, key, length);
    if (!*slot) {
        list_add(compiler->limit, &shape->object.properties,
                 shape_property(compiler, like, key, length));
        *slot = &shape->object.properties.items[shape->object.properties.count - 1];
    }
    return *slot;
}

static const Shape *object_shape(Compiler *compiler, const Schema *schema) {
    const Shape *patterned = patterned_object(compiler, schema);
    if (is_any_size(schema->member_count) && !schema->named_properties && !schema->required.count &&
        !schema->additional_properties && !schema->pattern_properties.count)
        return patterned;
    Shape *unlisted = shape_copy(compiler, patterned);
    unlisted->object.extras.count = 0;
    for (size_t i = 0; i < patterned->object.extras.count; i++) {
        Extra extra = patterned->object.extras.items[i];
        if (!extra.wanted && schema->additional_properties)
            extra = (Extra){extra.keys, term_of_schema(compiler, schema->additional_properties), 1};
        list_add(compiler->limit, &unlisted->object.extras, extra);
    }

    Shape *shape = shape_copy(compiler, unlisted);
    shape->size = schema->member_count;
    shape->object.lists_keys = schema->named_properties || schema->pattern_properties.count;
    /* Allocated at full size, because the table points into the list. */
    size_t room = shape->object.properties.capacity =
        schema->properties.count + schema->required.count;
    shape->object.properties.items = work_alloc(compiler->limit, room, sizeof(Property));
    shape->object.by_key = work_alloc(compiler->limit, 1, sizeof(Table));
    for (size_t i = 0; i < schema->properties.count; i++) {
        const Member *member = &schema->properties.items[i];
        Property *property = list_key(compiler, shape, patterned, member->key, member->key_length);
        property->value =
            term_and(compiler, term_of_schema(compiler, member->schema), property->value);
        property->declared = property->wanted = schema->named_properties != NULL;
    }
    for (size_t i = 0; i < schema->required.count; i++) {
        const Json *key = schema->required.items[i];
        Property *property = list_key(compiler, shape, unlisted, key->text, key->length);
        property->required = property->wanted = true;
    }
    return shape;
}

ValueSet expand_constant(Compiler *compiler, const Json *value) {
    ValueSet set = {0};
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        list_add(compiler->limit, &set.scalars, value);
        return set;
    }
    Shape *shape = shape_copy(compiler, compiler->any[value->type]);
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        Term *term = term_of_constant(compiler, item);
        if (value->type == JSON_ARRAY)
            list_add(compiler->limit, &shape->array.prefix, term);
        else
            list_add(compiler->limit, &shape->object.properties,
                     {item->key, item->key_length, term, true, true, true});
    }
    if (value->type == JSON_ARRAY) {
        shape->size = (Span){value->count, value->count};
    } else {
        shape->object.extras.count = 0;
        list_add(compiler->limit, &shape->object.extras,
                 {compiler->any_string, compiler->nothing, true});
        shape_index_keys(compiler, shape);
    }
    return set_of(compiler, shape);
}

static ValueSet expand(Compiler *compiler, const Schema *schema) {
    return term_expand(compiler, term_of_schema(compiler, schema));
}

/* Expands every keyword except the combinators and conditionals. */
static ValueSet expand_own(Compiler *compiler, const Schema *schema) {
    ValueSet set = {0};
    Values words = compiler->anything->set.scalars;
    for (size_t i = 0; i < words.count; i++) {
        if (schema->types & type_of_value(words.items[i]))
            list_add(compiler->limit, &set.scalars, words.items[i]);
    }
    if (schema->types & TYPE_INTEGER)
        set_add(compiler, &set, number_shape(compiler, schema));
    if (schema->types & TYPE_STRING)
        set_add(compiler, &set, string_shape(compiler, schema));
    if (schema->types & TYPE_ARRAY)
        set_add(compiler, &set, array_shape(compiler, schema));
    if (schema->types & TYPE_OBJECT) {
        const Shape *object = object_shape(compiler, schema);
        if (schema->property_names)
            object = shape_intersect(compiler, object,
                                     split_keys(compiler, expand(compiler, schema->property_names),
                                                (Extra){.value = compiler->anything},
                                                (Extra){.value = compiler->nothing}));
        set_add(compiler, &set, object);
    }
    if (!schema->has_values)
        return set;
    ValueSet listed = {0};
    for (size_t i = 0; i < schema->values.count; i++)
        set_add_all(compiler, &listed, expand_constant(compiler, schema->values.items[i]));
    return set_intersect(compiler, set, listed);
}

static ValueSet set_union(Compiler *compiler, ValueSet a, ValueSet b) {
    ValueSet both = {0};
    set_add_all(compiler, &both, a);
    set_add_all(compiler, &both, b);
    values_sort(compiler->limit, &both.scalars);
    return both;
}

static ValueSet apply_condition(Compiler *compiler, ValueSet set, ValueSet condition,
                                const Schema *then, const Schema *otherwise) {
    ValueSet met = set_intersect(compiler, set, condition);
    met = set_intersect(compiler, met, expand(compiler, then));
    ValueSet unmet = set_intersect(compiler, set, expand(compiler, otherwise));
    return set_union(compiler, met, set_subtract(compiler, unmet, condition));
}

static ValueSet apply_branches(Compiler *compiler, ValueSet set, Schemas branches, bool only_one) {
    ValueSet all = {0};
    for (size_t i = 0; i < branches.count; i++) {
        ValueSet part = set_intersect(compiler, set, expand(compiler, branches.items[i]));
        for (size_t j = 0; only_one && j < branches.count; j++) {
            if (j != i)
                part = set_subtract(compiler, part, expand(compiler, branches.items[j]));
        }
        set_add_all(compiler, &all, part);
    }
    values_sort(compiler->limit, &all.scalars);
    return branches.count > 0 ? all : set;
}

ValueSet expand_schema(Compiler *compiler, const Schema *schema) {
    if (schema->never)
        return (ValueSet){0};
    ValueSet own = expand_own(compiler, schema), set = compiler->anything->set;
    compiler->site->keyword = json_get(schema->source, "allOf") ? "allOf" : NULL;
    for (size_t i = 0; i < schema->all_of.count; i++)
        set = set_intersect(compiler, set, expand(compiler, schema->all_of.items[i]));
    set = schema->own_keys_first ? set_intersect(compiler, own, set)
                                 : set_intersect(compiler, set, own);
    compiler->site->keyword = "anyOf";
    set = apply_branches(compiler, set, schema->any_of, false);
    for (size_t i = 0; i < schema->dependents.count; i++) {
        const Member *member = &schema->dependents.items[i];
        Property present = {member->key, member->key_length, compiler->anything, .required = true};
        compiler->site->keyword = member->schema->path;
        set =
            apply_condition(compiler, set, set_of(compiler, shape_with_property(compiler, present)),
                            member->schema, NULL);
    }
    compiler->site->keyword = "if";
    if (schema->then || schema->otherwise)
        set = apply_condition(compiler, set, expand(compiler, schema->condition), schema->then,
                              schema->otherwise);
    compiler->site->keyword = "oneOf";
    set = apply_branches(compiler, set, schema->one_of, true);
    compiler->site->keyword = "not";
    if (schema->negated)
        set = set_subtract(compiler, set, expand(compiler, schema->negated));
    if (schema->nullable)
        set = set_union(compiler, set,
                        expand_constant(compiler, compiler->anything->set.scalars.items[0]));
    return set;
}
