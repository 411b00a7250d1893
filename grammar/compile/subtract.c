/* The values of one set that another lacks, for `not`, `oneOf` and `else`.
 *
 * A value lies outside a shape by breaking one of its constraints, so the constraints are taken in
 * turn: the part that breaks one is a piece of the answer, and the part that keeps it goes on. */
#include "grammar/compile/compiler.h"

typedef struct {
    Compiler *compiler;
    ValueSet *pieces;
    const Shape *rest; /* NULL once nothing is left */
} Cutter;

static Shape *blank(Cutter *cutter, JsonType type) {
    return shape_copy(cutter->compiler, cutter->compiler->any[type]);
}

/* `keeps` may be NULL, which only lets later pieces overlap this one. */
static void cut(Cutter *cutter, const Shape *breaks, const Shape *keeps) {
    const Shape *piece = shape_intersect(cutter->compiler, cutter->rest, breaks);
    set_add(cutter->compiler, cutter->pieces, piece);
    if (piece && keeps)
        cutter->rest = shape_intersect(cutter->compiler, cutter->rest, keeps);
}

static void cut_unsupported(Cutter *cutter, JsonType type, bool by_extra_key) {
    Shape *breaks = blank(cutter, type);
    breaks->unsupported = *cutter->compiler->site;
    breaks->by_extra_key = by_extra_key;
    cut(cutter, breaks, NULL);
}

static void cut_size(Cutter *cutter, const Shape *b) {
    Span sizes[] = {{0, b->size.least - 1}, {b->size.most + 1, UNLIMITED}};
    bool exists[] = {b->size.least > 0, b->size.most != UNLIMITED};
    for (size_t i = 0; i < 2; i++) {
        if (exists[i]) {
            Shape *breaks = blank(cutter, b->type);
            breaks->size = sizes[i];
            cut(cutter, breaks, NULL);
        }
    }
}

static void cut_number(Cutter *cutter, const NumberRange *b) {
    for (int is_lower = 0; is_lower < 2; is_lower++) {
        Limit limit = is_lower ? b->lower : b->upper;
        if (!limit.present)
            continue;
        Shape *breaks = blank(cutter, JSON_NUMBER);
        limit.exclusive = !limit.exclusive;
        *(is_lower ? &breaks->number.upper : &breaks->number.lower) = limit;
        cut(cutter, breaks, NULL);
    }
    if (b->step.sign) {
        Shape *breaks = blank(cutter, JSON_NUMBER);
        list_add(cutter->compiler->limit, &breaks->number.non_steps, b->step);
        cut(cutter, breaks, NULL);
    }
    for (size_t i = 0; i < b->non_steps.count; i++) {
        Shape *breaks = blank(cutter, JSON_NUMBER);
        breaks->number.step = b->non_steps.items[i];
        cut(cutter, breaks, NULL);
    }
}

static void cut_string(Cutter *cutter, const Shape *b) {
    WorkLimit *limit = cutter->compiler->limit;
    for (size_t i = 0; i < b->string.excluded.count; i++) {
        if (shape_admits(cutter->compiler, cutter->rest, b->string.excluded.items[i]))
            list_add(limit, &cutter->pieces->scalars, b->string.excluded.items[i]);
    }
    for (size_t i = 0; i < b->string.conditions.count; i++) {
        Condition condition = b->string.conditions.items[i];
        Shape *breaks = blank(cutter, JSON_STRING);
        list_add(limit, &breaks->string.conditions, {condition.pattern, !condition.negated});
        cut(cutter, breaks, NULL);
    }
}

static void cut_containing(Cutter *cutter, Term *contains, size_t from, Span contained) {
    Shape *breaks = blank(cutter, JSON_ARRAY);
    breaks->array.contains = contains;
    breaks->array.contains_from = from;
    breaks->array.contained = contained;
    cut(cutter, breaks, NULL);
}

static void cut_array(Cutter *cutter, const Shape *a, const Shape *b) {
    Compiler *compiler = cutter->compiler;
    size_t listed = a->array.prefix.count > b->array.prefix.count ? a->array.prefix.count
                                                                  : b->array.prefix.count;
    for (size_t i = 0; i < listed; i++) {
        Shape *breaks = blank(cutter, JSON_ARRAY);
        breaks->size.least = i + 1;
        for (size_t j = 0; j <= i; j++)
            list_add(compiler->limit, &breaks->array.prefix,
                     j < i ? compiler->anything : term_not(compiler, shape_item(b, i)));
        cut(cutter, breaks, NULL);
    }
    Term *stray = term_not(compiler, b->array.rest);
    if (a->size.most > listed && !term_is_empty(compiler, term_and(compiler, a->array.rest, stray)))
        cut_containing(cutter, stray, listed, (Span){1, UNLIMITED});

    Span contained = b->array.contained;
    if (b->array.contains && contained.least > 0)
        cut_containing(cutter, b->array.contains, b->array.contains_from,
                       (Span){0, contained.least - 1});
    if (b->array.contains && contained.most != UNLIMITED)
        cut_containing(cutter, b->array.contains, b->array.contains_from,
                       (Span){contained.most + 1, UNLIMITED});
    if (b->array.unique && !a->array.unique && a->size.most > 1)
        cut_unsupported(cutter, JSON_ARRAY, false);
}

/* Cuts off the objects that have the key with another value. */
static void cut_value(Cutter *cutter, const char *key, size_t length, Term *value) {
    Compiler *compiler = cutter->compiler;
    if (!cutter->rest)
        return;
    Term *other = term_not(compiler, value);
    Term *own = shape_property(compiler, cutter->rest, key, length).value;
    if (!term_is_empty(compiler, term_and(compiler, own, other)))
        cut(cutter, shape_with_property(compiler, (Property){key, length, other, .required = true}),
            shape_with_property(compiler, (Property){key, length, .value = value}));
}

static bool has_stray_extras(Compiler *compiler, const Shape *a, const Shape *b) {
    for (size_t i = 0; i < a->object.extras.count; i++) {
        for (size_t j = 0; j < b->object.extras.count; j++) {
            Extra own = a->object.extras.items[i], other = b->object.extras.items[j];
            Term *stray = term_and(compiler, own.value, term_not(compiler, other.value));
            if (!term_is_empty(compiler, stray) &&
                !term_is_empty(compiler, term_and(compiler, own.keys, other.keys)))
                return true;
        }
    }
    return false;
}

static void cut_object(Cutter *cutter, const Shape *a, const Shape *b) {
    Compiler *compiler = cutter->compiler;
    for (size_t i = 0; i < b->object.properties.count; i++) {
        const Property *listed = &b->object.properties.items[i];
        Property absent = {listed->key, listed->key_length, .value = compiler->nothing};
        Property present = {listed->key, listed->key_length, compiler->anything, .required = true};
        if (listed->required)
            cut(cutter, shape_with_property(compiler, absent),
                shape_with_property(compiler, present));
    }
    for (size_t i = 0; i < b->object.properties.count; i++) {
        const Property *listed = &b->object.properties.items[i];
        cut_value(cutter, listed->key, listed->key_length, listed->value);
    }
    for (size_t i = 0; i < a->object.properties.count; i++) {
        const Property *own = &a->object.properties.items[i];
        if (!shape_find(b, own->key, own->key_length))
            cut_value(cutter, own->key, own->key_length,
                      shape_property(compiler, b, own->key, own->key_length).value);
    }
    if (cutter->rest && has_stray_extras(compiler, a, b))
        cut_unsupported(cutter, JSON_OBJECT, true);
}

static void subtract_shape(Compiler *compiler, const Shape *a, const Shape *b, ValueSet *pieces) {
    if (a == b || b == compiler->any[a->type])
        return;
    if (!shape_intersect(compiler, a, b)) {
        set_add(compiler, pieces, a);
        return;
    }
    Cutter cutter = {compiler, pieces, a};
    if (b->unsupported.schema)
        cut_unsupported(&cutter, b->type, false);
    cut_size(&cutter, b);
    if (a->type == JSON_NUMBER)
        cut_number(&cutter, &b->number);
    else if (a->type == JSON_STRING)
        cut_string(&cutter, b);
    else if (a->type == JSON_ARRAY)
        cut_array(&cutter, a, b);
    else
        cut_object(&cutter, a, b);
}

static void subtract_scalars(Compiler *compiler, const Shape *a, Values scalars, ValueSet *pieces) {
    Cutter cutter = {compiler, pieces, a};
    Shape *others = NULL;
    for (size_t i = 0; i < scalars.count && cutter.rest; i++) {
        const Json *scalar = scalars.items[i];
        if (!shape_admits(compiler, cutter.rest, scalar))
            continue;
        if (a->type == JSON_STRING) {
            others = others ? others : blank(&cutter, JSON_STRING);
            list_add(compiler->limit, &others->string.excluded, scalar);
        } else {
            /* The numbers come in ascending order, so only what lies above one needs more cuts. */
            Shape *below = blank(&cutter, JSON_NUMBER), *above = blank(&cutter, JSON_NUMBER);
            below->number.upper = above->number.lower =
                (Limit){decimal_from_text(scalar->text, scalar->length), true, true, NULL};
            cut(&cutter, below, NULL);
            cutter.rest = shape_intersect(compiler, cutter.rest, above);
        }
    }
    set_add(compiler, pieces, others ? shape_intersect(compiler, a, others) : cutter.rest);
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
