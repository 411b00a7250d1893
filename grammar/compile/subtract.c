/* Set difference, for `not`, `oneOf` and `else`.
 *
 * A value is outside a shape if it violates one of its constraints. For each constraint in turn,
 * the values that violate it are added to the result, and the rest are tested against the next. */
#include "grammar/compile/compiler.h"

typedef struct {
    Compiler *compiler;
    ValueSet *pieces;
    const Shape *rest; /* NULL once nothing is left */
} Subtraction;

static Shape *unconstrained(Subtraction *subtraction, JsonType type) {
    return shape_copy(subtraction->compiler, subtraction->compiler->any[type]);
}

/* Adds the remaining values that are in `breaks` to the result, and keeps those in `keeps`. With a
 * NULL `keeps`, later pieces may overlap this one. */
static void split_off(Subtraction *subtraction, const Shape *breaks, const Shape *keeps) {
    const Shape *piece = shape_intersect(subtraction->compiler, subtraction->rest, breaks);
    set_add(subtraction->compiler, subtraction->pieces, piece);
    if (piece && keeps)
        subtraction->rest = shape_intersect(subtraction->compiler, subtraction->rest, keeps);
}

static void split_by_unsupported(Subtraction *subtraction, JsonType type, bool by_extra_key) {
    Shape *breaks = unconstrained(subtraction, type);
    breaks->unsupported = *subtraction->compiler->site;
    breaks->by_extra_key = by_extra_key;
    split_off(subtraction, breaks, NULL);
}

static void split_by_size(Subtraction *subtraction, const Shape *b) {
    Span sizes[] = {{0, b->size.min - 1}, {b->size.max + 1, UNLIMITED}};
    bool exists[] = {b->size.min > 0, b->size.max != UNLIMITED};
    for (size_t i = 0; i < 2; i++) {
        if (exists[i]) {
            Shape *breaks = unconstrained(subtraction, b->type);
            breaks->size = sizes[i];
            split_off(subtraction, breaks, NULL);
        }
    }
}

static void split_by_number(Subtraction *subtraction, const NumberRange *b) {
    for (int is_lower = 0; is_lower < 2; is_lower++) {
        Limit limit = is_lower ? b->lower : b->upper;
        if (!limit.present)
            continue;
        Shape *breaks = unconstrained(subtraction, JSON_NUMBER);
        limit.exclusive = !limit.exclusive;
        *(is_lower ? &breaks->number.upper : &breaks->number.lower) = limit;
        split_off(subtraction, breaks, NULL);
    }
    if (b->step.sign) {
        Shape *breaks = unconstrained(subtraction, JSON_NUMBER);
        list_add(subtraction->compiler->limit, &breaks->number.non_steps, b->step);
        split_off(subtraction, breaks, NULL);
    }
    for (size_t i = 0; i < b->non_steps.count; i++) {
        Shape *breaks = unconstrained(subtraction, JSON_NUMBER);
        breaks->number.step = b->non_steps.items[i];
        split_off(subtraction, breaks, NULL);
    }
}

static void split_by_string(Subtraction *subtraction, const Shape *b) {
    WorkLimit *limit = subtraction->compiler->limit;
    for (size_t i = 0; i < b->string.excluded.count; i++) {
        if (shape_admits(subtraction->compiler, subtraction->rest, b->string.excluded.items[i]))
            list_add(limit, &subtraction->pieces->scalars, b->string.excluded.items[i]);
    }
    for (size_t i = 0; i < b->string.conditions.count; i++) {
        Condition condition = b->string.conditions.items[i];
        Shape *breaks = unconstrained(subtraction, JSON_STRING);
        list_add(limit, &breaks->string.conditions, {condition.pattern, !condition.negated});
        split_off(subtraction, breaks, NULL);
    }
}

static void split_by_containing(Subtraction *subtraction, Term *contains, size_t from,
                                Span contained) {
    Shape *breaks = unconstrained(subtraction, JSON_ARRAY);
    breaks->array.contains = contains;
    breaks->array.contains_from = from;
    breaks->array.contained = contained;
    split_off(subtraction, breaks, NULL);
}

static void split_by_array(Subtraction *subtraction, const Shape *a, const Shape *b) {
    Compiler *compiler = subtraction->compiler;
    size_t listed = a->array.prefix.count > b->array.prefix.count ? a->array.prefix.count
                                                                  : b->array.prefix.count;
    for (size_t i = 0; i < listed; i++) {
        Shape *breaks = unconstrained(subtraction, JSON_ARRAY);
        breaks->size.min = i + 1;
        for (size_t j = 0; j <= i; j++)
            list_add(compiler->limit, &breaks->array.prefix,
                     j < i ? compiler->anything : term_not(compiler, shape_item(b, i)));
        split_off(subtraction, breaks, NULL);
    }
    Term *violating = term_not(compiler, b->array.rest);
    if (a->size.max > listed &&
        !term_is_empty(compiler, term_and(compiler, a->array.rest, violating)))
        split_by_containing(subtraction, violating, listed, (Span){1, UNLIMITED});

    Span contained = b->array.contained;
    if (b->array.contains && contained.min > 0)
        split_by_containing(subtraction, b->array.contains, b->array.contains_from,
                            (Span){0, contained.min - 1});
    if (b->array.contains && contained.max != UNLIMITED)
        split_by_containing(subtraction, b->array.contains, b->array.contains_from,
                            (Span){contained.max + 1, UNLIMITED});
    if (b->array.unique && !a->array.unique && a->size.max > 1)
        split_by_unsupported(subtraction, JSON_ARRAY, false);
}

/* Splits off the objects in which the key has a value outside `value`. */
static void split_by_value(Subtraction *subtraction, const char *key, size_t length, Term *value) {
    Compiler *compiler = subtraction->compiler;
    if (!subtraction->rest)
        return;
    Term *other = term_not(compiler, value);
    Term *own = shape_property(compiler, subtraction->rest, key, length).value;
    if (!term_is_empty(compiler, term_and(compiler, own, other)))
        split_off(subtraction,
                  shape_with_property(compiler, (Property){key, length, other, .required = true}),
                  shape_with_property(compiler, (Property){key, length, .value = value}));
}

static bool has_violating_extras(Compiler *compiler, const Shape *a, const Shape *b) {
    for (size_t i = 0; i < a->object.extras.count; i++) {
        for (size_t j = 0; j < b->object.extras.count; j++) {
            Extra own = a->object.extras.items[i], other = b->object.extras.items[j];
            Term *violating = term_and(compiler, own.value, term_not(compiler, other.value));
            if (!term_is_empty(compiler, violating) &&
                !term_is_empty(compiler, term_and(compiler, own.keys, other.keys)))
                return true;
        }
    }
    return false;
}

static void split_by_object(Subtraction *subtraction, const Shape *a, const Shape *b) {
    Compiler *compiler = subtraction->compiler;
    for (size_t i = 0; i < b->object.properties.count; i++) {
        const Property *listed = &b->object.properties.items[i];
        Property absent = {listed->key, listed->key_length, .value = compiler->nothing};
        Property present = {listed->key, listed->key_length, compiler->anything, .required = true};
        if (listed->required)
            split_off(subtraction, shape_with_property(compiler, absent),
                      shape_with_property(compiler, present));
    }
    for (size_t i = 0; i < b->object.properties.count; i++) {
        const Property *listed = &b->object.properties.items[i];
        split_by_value(subtraction, listed->key, listed->key_length, listed->value);
    }
    for (size_t i = 0; i < a->object.properties.count; i++) {
        const Property *own = &a->object.properties.items[i];
        if (!shape_find(b, own->key, own->key_length))
            split_by_value(subtraction, own->key, own->key_length,
                           shape_property(compiler, b, own->key, own->key_length).value);
    }
    if (subtraction->rest && has_violating_extras(compiler, a, b))
        split_by_unsupported(subtraction, JSON_OBJECT, true);
}

static void subtract_shape(Compiler *compiler, const Shape *a, const Shape *b, ValueSet *pieces) {
    if (a == b || b == compiler->any[a->type])
        return;
    if (!shape_intersect(compiler, a, b)) {
        set_add(compiler, pieces, a);
        return;
    }
    Subtraction subtraction = {compiler, pieces, a};
    if (b->unsupported.schema)
        split_by_unsupported(&subtraction, b->type, false);
    split_by_size(&subtraction, b);
    if (a->type == JSON_NUMBER)
        split_by_number(&subtraction, &b->number);
    else if (a->type == JSON_STRING)
        split_by_string(&subtraction, b);
    else if (a->type == JSON_ARRAY)
        split_by_array(&subtraction, a, b);
    else
        split_by_object(&subtraction, a, b);
}

static void subtract_scalars(Compiler *compiler, const Shape *a, Values scalars, ValueSet *pieces) {
    Subtraction subtraction = {compiler, pieces, a};
    Shape *others = NULL;
    for (size_t i = 0; i < scalars.count && subtraction.rest; i++) {
        const Json *scalar = scalars.items[i];
        if (!shape_admits(compiler, subtraction.rest, scalar))
            continue;
        if (a->type == JSON_STRING) {
            others = others ? others : unconstrained(&subtraction, JSON_STRING);
            list_add(compiler->limit, &others->string.excluded, scalar);
        } else {
            /* The numbers come in ascending order, so only what lies above one needs more cuts. */
            Shape *below = unconstrained(&subtraction, JSON_NUMBER),
                  *above = unconstrained(&subtraction, JSON_NUMBER);
            below->number.upper = above->number.lower =
                (Limit){decimal_from_text(scalar->text, scalar->length), true, true, NULL};
            split_off(&subtraction, below, NULL);
            subtraction.rest = shape_intersect(compiler, subtraction.rest, above);
        }
    }
    set_add(compiler, pieces, others ? shape_intersect(compiler, a, others) : subtraction.rest);
}

ValueSet set_subtract(Compiler *compiler, ValueSet a, ValueSet b) {
    ValueSet left = {0};
    for (size_t i = 0; i < a.shapes.count; i++)
        subtract_scalars(compiler, a.shapes.items[i], b.scalars, &left);
    for (size_t j = 0; j < b.shapes.count; j++) {
        ValueSet pieces = {.scalars = left.scalars};
        for (size_t i = 0; i < left.shapes.count; i++)
            subtract_shape(compiler, left.shapes.items[i], b.shapes.items[j], &pieces);
        left = pieces;
    }
    Values freed = left.scalars, *sources[] = {&freed, &a.scalars};
    left.scalars = (Values){0};
    for (size_t source = 0; source < 2; source++) {
        for (size_t i = 0; i < sources[source]->count; i++) {
            if (!set_admits(compiler, b, sources[source]->items[i]))
                list_add(compiler->limit, &left.scalars, sources[source]->items[i]);
        }
    }
    values_sort(compiler->limit, &left.scalars);
    return left;
}
