/* Intersects shapes and sets of values. */
#include <inttypes.h>
#include <string.h>

#include "grammar/compile/compiler.h"

enum { MAX_KEY_CLASSES = 256 };

static Span span_intersect(Span a, Span b) {
    return (Span){a.min > b.min ? a.min : b.min, a.max < b.max ? a.max : b.max};
}

static Limit stricter_limit(Limit a, Limit b, int direction) {
    if (!a.present || !b.present)
        return a.present ? a : b;
    int order = direction * decimal_compare(&a.value, &b.value);
    return order > 0 || (order == 0 && a.exclusive) ? a : b;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

static Decimal least_common_multiple(Compiler *compiler, Decimal a, Decimal b) {
    if (b.sign == 0 || (a.sign != 0 && decimal_is_multiple(&a, &b)))
        return a;
    if (a.sign == 0 || decimal_is_multiple(&b, &a))
        return b;
    if (a.exponent - a.count < b.exponent - b.count)
        return least_common_multiple(compiler, b, a);
    /* The extra power of ten in `a` cancels some of b's factors of two and five. */
    uint64_t own = decimal_significand(&a), other = decimal_significand(&b);
    for (int64_t i = b.exponent - b.count; i < a.exponent - a.count; i++) {
        uint64_t shared = greatest_common_divisor(other, 10);
        if (shared <= 1)
            break;
        other /= shared;
    }
    uint64_t product = 0, divisor = greatest_common_divisor(own, other);
    if (divisor == 0 || __builtin_mul_overflow(own / divisor, other, &product) ||
        product >= UINT64_C(1000000000000000000))
        work_refuse(compiler->limit, "the values of \"multipleOf\" combine to over %d digits",
                    MAX_STEP_DIGITS);
    char *text =
        work_printf(compiler->limit, "%" PRIu64 "e%" PRId64, product, a.exponent - a.count);
    return decimal_from_text(text, strlen(text));
}

static void narrow_number(Compiler *compiler, NumberRange *range, const NumberRange *other) {
    range->lower = stricter_limit(range->lower, other->lower, 1);
    range->upper = stricter_limit(range->upper, other->upper, -1);
    range->plain_integer |= other->plain_integer;
    range->step = least_common_multiple(compiler, range->step, other->step);
    for (size_t i = 0; i < other->non_steps.count; i++)
        list_add(compiler->limit, &range->non_steps, other->non_steps.items[i]);
}

/* False if a pattern must both match and not match. */
static bool narrow_string(Compiler *compiler, Shape *shape, const Shape *other) {
    Conditions *conditions = &shape->string.conditions;
    for (size_t i = 0; i < other->string.conditions.count; i++) {
        Condition condition = other->string.conditions.items[i];
        size_t same = 0;
        while (same < conditions->count && conditions->items[same].pattern != condition.pattern)
            same++;
        if (same == conditions->count)
            list_add(compiler->limit, conditions, condition);
        else if (conditions->items[same].negated != condition.negated)
            return false;
    }
    for (size_t i = 0; i < other->string.excluded.count; i++)
        list_add(compiler->limit, &shape->string.excluded, other->string.excluded.items[i]);
    if (other->string.excluded.count > 0)
        values_sort(compiler->limit, &shape->string.excluded);
    return true;
}

static void narrow_array(Compiler *compiler, Shape *shape, const Shape *a, const Shape *b) {
    shape->array.prefix.count = 0;
    for (size_t i = 0; i < a->array.prefix.count || i < b->array.prefix.count; i++)
        list_add(compiler->limit, &shape->array.prefix,
                 term_and(compiler, shape_item(a, i), shape_item(b, i)));
    shape->array.rest = term_and(compiler, a->array.rest, b->array.rest);
    shape->array.unique |= b->array.unique;
    if (!a->array.contains) {
        shape->array.contains = b->array.contains;
        shape->array.contains_from = b->array.contains_from;
        shape->array.contained = b->array.contained;
    } else if (a->array.contains == b->array.contains &&
               a->array.contains_from == b->array.contains_from) {
        shape->array.contained = span_intersect(a->array.contained, b->array.contained);
    } else if (b->array.contains) {
        shape->unsupported = *compiler->site;
    }
}

static void add_shared_property(Compiler *compiler, Shape *shape, Property a, Property b) {
    list_add(compiler->limit, &shape->object.properties,
             {a.key, a.key_length, term_and(compiler, a.value, b.value), a.required || b.required,
              a.declared || b.declared, a.wanted || b.wanted});
}

/* Declared properties come first, so that "required" does not decide the order. */
static void share_properties(Compiler *compiler, Shape *shape, const Shape *a, const Shape *b,
                             bool declared) {
    for (size_t i = 0; i < a->object.properties.count; i++) {
        Property own = a->object.properties.items[i];
        if (own.declared != declared)
            continue;
        Property other = shape_property(compiler, b, own.key, own.key_length);
        if (declared || !other.declared)
            add_shared_property(compiler, shape, own, other);
    }
    for (size_t i = 0; i < b->object.properties.count; i++) {
        Property own = b->object.properties.items[i];
        const Property *listed = shape_find(a, own.key, own.key_length);
        if (own.declared == declared && (!listed || (declared && !listed->declared)))
            add_shared_property(compiler, shape,
                                shape_property(compiler, a, own.key, own.key_length), own);
    }
}

/* Whether the unlisted key that `part` requires could be one that `whole` lists. */
static bool lists_needed_key(const Compiler *compiler, const Shape *whole, const Shape *part) {
    for (size_t i = 0; part->by_extra_key && i < whole->object.properties.count; i++) {
        const Property *property = &whole->object.properties.items[i];
        if (property->value != compiler->nothing && (property->wanted || compiler->open_objects) &&
            !shape_find(part, property->key, property->key_length))
            return true;
    }
    return false;
}

static void narrow_object(Compiler *compiler, Shape *shape, const Shape *a, const Shape *b) {
    shape->object.lists_keys |= b->object.lists_keys;
    shape->object.properties.count = shape->object.extras.count = 0;
    share_properties(compiler, shape, a, b, true);
    share_properties(compiler, shape, a, b, false);
    shape_index_keys(compiler, shape);
    shape->by_extra_key = (a->by_extra_key && !lists_needed_key(compiler, shape, a)) ||
                          (b->by_extra_key && !lists_needed_key(compiler, shape, b));
    for (size_t i = 0; i < a->object.extras.count; i++) {
        for (size_t j = 0; j < b->object.extras.count; j++) {
            Extra left = a->object.extras.items[i], right = b->object.extras.items[j];
            Term *keys = left.keys == compiler->any_string ? right.keys
                         : right.keys == compiler->any_string
                             ? left.keys
                             : term_and(compiler, left.keys, right.keys);
            if (!term_is_empty(compiler, keys))
                list_add(compiler->limit, &shape->object.extras,
                         {keys, term_and(compiler, left.value, right.value),
                          left.wanted || right.wanted});
        }
    }
    if (shape->object.extras.count > MAX_KEY_CLASSES)
        work_refuse(compiler->limit,
                    "the patterns of \"patternProperties\" overlap in more than %d ways; anchor "
                    "them with ^ and $",
                    MAX_KEY_CLASSES);
}

const Shape *shape_intersect(Compiler *compiler, const Shape *a, const Shape *b) {
    work_spend(compiler->limit, 1);
    if (!a || !b || a->type != b->type)
        return NULL;
    if (a == b || b == compiler->any[b->type])
        return a;
    if (a == compiler->any[a->type])
        return b;
    Shape *shape = shape_copy(compiler, a);
    shape->size = span_intersect(a->size, b->size);
    if (b->unsupported.schema)
        shape->unsupported = b->unsupported;
    if (shape->type == JSON_NUMBER)
        narrow_number(compiler, &shape->number, &b->number);
    else if (shape->type == JSON_ARRAY)
        narrow_array(compiler, shape, a, b);
    else if (shape->type == JSON_OBJECT)
        narrow_object(compiler, shape, a, b);
    else if (!narrow_string(compiler, shape, b))
        return NULL;
    return shape_is_empty(compiler, shape) ? NULL : shape;
}

ValueSet set_intersect(Compiler *compiler, ValueSet a, ValueSet b) {
    const ValueSet *everything = &compiler->anything->set;
    if (a.shapes.items == everything->shapes.items)
        return b;
    if (b.shapes.items == everything->shapes.items)
        return a;
    ValueSet shared = {0};
    for (size_t i = 0; i < a.scalars.count; i++) {
        if (set_admits(compiler, b, a.scalars.items[i]))
            list_add(compiler->limit, &shared.scalars, a.scalars.items[i]);
    }
    for (size_t i = 0; i < b.scalars.count; i++) {
        if (!values_have(&a.scalars, b.scalars.items[i]) &&
            set_admits(compiler, a, b.scalars.items[i]))
            list_add(compiler->limit, &shared.scalars, b.scalars.items[i]);
    }
    values_sort(compiler->limit, &shared.scalars);
    for (size_t i = 0; i < a.shapes.count; i++) {
        for (size_t j = 0; j < b.shapes.count; j++)
            set_add(compiler, &shared,
                    shape_intersect(compiler, a.shapes.items[i], b.shapes.items[j]));
    }
    return shared;
}
