/* Queries on shapes, and sets of shapes. */
#include "base/utf8.h"
#include "grammar/compile/compiler.h"

enum { MAX_ALTERNATIVES = 512, FEW_PROPERTIES = 16 };

Shape *shape_copy(Compiler *compiler, const Shape *like) {
    Shape *shape = work_copy(compiler->limit, like, sizeof *like);
    if (shape->type == JSON_NUMBER)
        shape->number.non_steps.capacity = 0;
    if (shape->type == JSON_STRING)
        shape->string.conditions.capacity = shape->string.excluded.capacity = 0;
    if (shape->type == JSON_ARRAY)
        shape->array.prefix.capacity = 0;
    if (shape->type == JSON_OBJECT)
        shape->object.properties.capacity = shape->object.extras.capacity = 0;
    return shape;
}

const Shape *shape_with_property(Compiler *compiler, Property property) {
    Shape *object = shape_copy(compiler, compiler->any[JSON_OBJECT]);
    list_add(compiler->limit, &object->object.properties, property);
    return object;
}

void shape_index_keys(Compiler *compiler, Shape *object) {
    object->object.by_key = NULL;
    if (object->object.properties.count <= FEW_PROPERTIES)
        return;
    Table *table = work_alloc(compiler->limit, 1, sizeof *table);
    for (size_t i = 0; i < object->object.properties.count; i++) {
        Property *property = &object->object.properties.items[i];
        *table_slot(compiler->limit, table, property->key, property->key_length) = property;
    }
    object->object.by_key = table;
}

const Property *shape_find(const Shape *object, const char *key, size_t length) {
    if (object->object.by_key)
        return table_get(object->object.by_key, key, length);
    for (size_t i = 0; i < object->object.properties.count; i++) {
        const Property *property = &object->object.properties.items[i];
        if (bytes_compare(property->key, property->key_length, key, length) == 0)
            return property;
    }
    return NULL;
}

Property shape_property(Compiler *compiler, const Shape *object, const char *key, size_t length) {
    const Property *listed = shape_find(object, key, length);
    if (listed)
        return *listed;
    const Json name = {.type = JSON_STRING, .text = key, .length = length};
    for (size_t i = 0; i < object->object.extras.count; i++) {
        const Extra *extra = &object->object.extras.items[i];
        if (set_admits(compiler, term_expand(compiler, extra->keys), &name))
            return (Property){key, length, extra->value, .wanted = extra->wanted};
    }
    return (Property){key, length, .value = compiler->nothing};
}

Term *shape_item(const Shape *array, size_t index) {
    return index < array->array.prefix.count ? array->array.prefix.items[index] : array->array.rest;
}

static bool meets(Compiler *compiler, Condition condition, const Json *string) {
    work_spend(compiler->limit, 8 + string->length);
    PatternVerdict verdict =
        pattern_search(condition.pattern, compiler->scratch, string->text, string->length);
    if (verdict == PATTERN_GAVE_UP)
        work_refuse(compiler->limit, "a pattern backtracks too much on \"%s\"; simplify it",
                    string->text);
    return (verdict == PATTERN_YES) != condition.negated;
}

bool shape_admits(Compiler *compiler, const Shape *shape, const Json *scalar) {
    work_spend(compiler->limit, 1);
    if (shape->type != scalar->type)
        return false;
    if (shape->type == JSON_NUMBER) {
        Decimal number = decimal_from_text(scalar->text, scalar->length);
        return number_range_admits(&shape->number, &number);
    }
    size_t length = utf8_count(scalar->text, scalar->length);
    if (length < shape->size.min || length > shape->size.max ||
        values_have(&shape->string.excluded, scalar))
        return false;
    for (size_t i = 0; i < shape->string.conditions.count; i++) {
        if (!meets(compiler, shape->string.conditions.items[i], scalar))
            return false;
    }
    return true;
}

const Automaton *shape_automaton(Compiler *compiler, const Shape *string) {
    Conditions conditions = string->string.conditions;
    Values excluded = string->string.excluded;
    LIST(uintptr_t) key = {0};
    list_add(compiler->limit, &key, string->size.min > 0);
    for (size_t i = 0; i < conditions.count; i++)
        list_add(compiler->limit, &key,
                 (uintptr_t)conditions.items[i].pattern + conditions.items[i].negated);
    for (size_t i = 0; i < excluded.count; i++)
        list_add(compiler->limit, &key, (uintptr_t)excluded.items[i]);
    void **slot =
        table_slot(compiler->limit, &compiler->automata, key.items, key.count * sizeof(uintptr_t));
    if (!*slot) {
        const Automaton *automaton =
            automaton_build(compiler->limit, conditions, excluded, string->size.min > 0);
        *slot = work_copy(compiler->limit, &automaton, sizeof(Automaton *));
    }
    return *(const Automaton **)*slot;
}

static bool number_is_empty(const NumberRange *range) {
    for (size_t i = 0; range->step.sign && i < range->non_steps.count; i++) {
        if (decimal_is_multiple(&range->step, &range->non_steps.items[i]))
            return true;
    }
    return range->lower.present && range->upper.present &&
           decimal_compare(&range->upper.value, &range->lower.value) <
               (range->lower.exclusive || range->upper.exclusive);
}

bool shape_is_empty(Compiler *compiler, const Shape *shape) {
    if (shape->size.min > shape->size.max)
        return true;
    if (shape->type == JSON_NUMBER)
        return number_is_empty(&shape->number);
    if (shape->type == JSON_STRING) {
        const Automaton *automaton =
            shape->string.conditions.count > 0 ? shape_automaton(compiler, shape) : NULL;
        return automaton &&
               !automaton_can_finish(automaton, AUTOMATON_START, shape->size.min, shape->size.max);
    }
    if (shape->type == JSON_ARRAY) {
        for (size_t i = 0; i < shape->size.min && i <= shape->array.prefix.count; i++) {
            if (term_is_empty(compiler, shape_item(shape, i)))
                return true;
        }
        return shape->array.contains && shape->array.contained.min > shape->array.contained.max;
    }
    for (size_t i = 0; i < shape->object.properties.count; i++) {
        const Property *property = &shape->object.properties.items[i];
        if (property->required && term_is_empty(compiler, property->value))
            return true;
    }
    return false;
}

void set_add(Compiler *compiler, ValueSet *set, const Shape *shape) {
    work_spend(compiler->limit, set->shapes.count / 16);
    for (size_t i = 0; i < set->shapes.count; i++) {
        if (set->shapes.items[i] == shape)
            return;
    }
    if (!shape)
        return;
    if (set->shapes.count == MAX_ALTERNATIVES)
        work_refuse(compiler->limit,
                    "one value has more than %d alternatives, as each condition or dependency "
                    "doubles them; use fewer, or tell branches apart by a required \"const\"",
                    MAX_ALTERNATIVES);
    list_add(compiler->limit, &set->shapes, shape);
}

void set_add_all(Compiler *compiler, ValueSet *set, ValueSet more) {
    for (size_t i = 0; i < more.scalars.count; i++)
        list_add(compiler->limit, &set->scalars, more.scalars.items[i]);
    for (size_t i = 0; i < more.shapes.count; i++)
        set_add(compiler, set, more.shapes.items[i]);
}

ValueSet set_of(Compiler *compiler, const Shape *shape) {
    ValueSet set = {0};
    set_add(compiler, &set, shape);
    return set;
}

bool set_admits(Compiler *compiler, ValueSet set, const Json *scalar) {
    work_spend(compiler->limit, 1);
    for (size_t i = 0; i < set.shapes.count; i++) {
        if (shape_admits(compiler, set.shapes.items[i], scalar))
            return true;
    }
    return values_have(&set.scalars, scalar);
}
