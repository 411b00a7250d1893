/* Makes terms, and expands each at most once. */
#include "grammar/compile/compiler.h"

enum { MAX_EXPANSION_DEPTH = 400, MAX_PROBE_DEPTH = 4 };

static Term *new_term(Compiler *compiler, TermKind kind) {
    Term *term = work_alloc(compiler->limit, 1, sizeof *term);
    term->kind = kind;
    term->site = *compiler->site;
    return term;
}

Term *term_of_set(Compiler *compiler, ValueSet set) {
    Term *term = new_term(compiler, TERM_GIVEN);
    term->set = set;
    term->state = EXPANDED;
    return term;
}

void terms_init(Compiler *compiler, size_t schema_count) {
    static const Json words[] = {
        {.type = JSON_NULL, .text = "null", .length = 4},
        {.type = JSON_BOOLEAN, .text = "false", .length = 5},
        {.type = JSON_BOOLEAN, .truth = true, .text = "true", .length = 4},
    };
    WorkLimit *limit = compiler->limit;
    compiler->schema_terms = work_alloc(limit, schema_count, sizeof(Term *));
    Term *anything = compiler->anything = term_of_set(compiler, (ValueSet){0});
    compiler->nothing = term_of_set(compiler, (ValueSet){0});
    anything->negation = compiler->nothing;
    compiler->nothing->negation = anything;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        list_add(limit, &anything->set.scalars, &words[i]);
    for (JsonType type = JSON_NUMBER; type <= JSON_OBJECT; type++) {
        Shape *shape = work_alloc(limit, 1, sizeof *shape);
        shape->type = type;
        shape->size.max = UNLIMITED;
        if (type == JSON_STRING)
            compiler->any_string = term_of_set(compiler, set_of(compiler, shape));
        if (type == JSON_ARRAY)
            shape->array.rest = anything;
        if (type == JSON_OBJECT)
            list_add(limit, &shape->object.extras, {compiler->any_string, anything, false});
        compiler->any[type] = shape;
        set_add(compiler, &anything->set, shape);
    }
}

Term *term_of_schema(Compiler *compiler, const Schema *schema) {
    if (!schema)
        return compiler->anything;
    Term **term = &compiler->schema_terms[schema->id];
    if (!*term) {
        *term = new_term(compiler, TERM_SCHEMA);
        (*term)->site = (Site){schema, NULL};
    }
    return *term;
}

Term *term_of_constant(Compiler *compiler, const Json *value) {
    Term *term = new_term(compiler, TERM_CONSTANT);
    term->constant = value;
    return term;
}

Term *term_not(Compiler *compiler, Term *term) {
    if (!term->negation) {
        term->negation = new_term(compiler, TERM_NOT);
        term->negation->negation = term;
        list_add(compiler->limit, &term->negation->parts, term);
    }
    return term->negation;
}

Term *term_and(Compiler *compiler, Term *a, Term *b) {
    if (a == b || b == compiler->anything || a == compiler->nothing)
        return a;
    if (a == compiler->anything || b == compiler->nothing)
        return b;
    Term *all = new_term(compiler, TERM_ALL), *operands[] = {a, b};
    all->site = a->site;
    compiler->search++;
    for (size_t i = 0; i < 2; i++) {
        bool is_all = operands[i]->kind == TERM_ALL;
        for (size_t j = 0; j < (is_all ? operands[i]->parts.count : 1); j++) {
            Term *part = is_all ? operands[i]->parts.items[j] : operands[i];
            if (part->negation && part->negation->search == compiler->search)
                return compiler->nothing;
            if (part->search != compiler->search)
                list_add(compiler->limit, &all->parts, part);
            part->search = compiler->search;
        }
    }
    void **known = table_slot(compiler->limit, &compiler->intersections, all->parts.items,
                              all->parts.count * sizeof(Term *));
    if (!*known)
        *known = all;
    return *known;
}

/* Complements are subtracted last, which produces fewer shapes. */
static ValueSet expand_intersection(Compiler *compiler, const Term *all) {
    ValueSet set = compiler->anything->set;
    for (size_t i = 0; i < all->parts.count; i++) {
        if (all->parts.items[i]->kind != TERM_NOT)
            set = set_intersect(compiler, set, term_expand(compiler, all->parts.items[i]));
    }
    for (size_t i = 0; i < all->parts.count; i++) {
        const Term *part = all->parts.items[i];
        if (part->kind == TERM_NOT) {
            *compiler->site = part->site;
            set = set_subtract(compiler, set, term_expand(compiler, part->negation));
        }
    }
    return set;
}

ValueSet term_expand(Compiler *compiler, Term *term) {
    if (term->state == EXPANDED)
        return term->set;
    if (term->state == EXPANDING || ++compiler->depth > MAX_EXPANSION_DEPTH)
        work_stop(compiler->limit, WORK_EXHAUSTED);
    Site outer = *compiler->site;
    *compiler->site = term->site;
    term->state = EXPANDING;
    if (term->kind == TERM_SCHEMA)
        term->set = expand_schema(compiler, term->site.schema);
    else if (term->kind == TERM_CONSTANT)
        term->set = expand_constant(compiler, term->constant);
    else if (term->kind == TERM_ALL)
        term->set = expand_intersection(compiler, term);
    else
        term->set =
            set_subtract(compiler, compiler->anything->set, term_expand(compiler, term->negation));
    term->state = EXPANDED;
    *compiler->site = outer;
    compiler->depth--;
    return term->set;
}

/* False if expanding it needs a term that is being expanded. */
static bool can_expand(Compiler *compiler, Term *term, int depth) {
    if (term->state != UNEXPANDED || term->search == compiler->search)
        return term->state != EXPANDING;
    term->search = compiler->search;
    work_spend(compiler->limit, 1);
    for (size_t i = 0; i < term->parts.count; i++) {
        if (depth > MAX_EXPANSION_DEPTH || !can_expand(compiler, term->parts.items[i], depth + 1))
            return false;
    }
    if (term->kind != TERM_SCHEMA)
        return true;
    Schemas below = schema_in_place(compiler->limit, term->site.schema);
    for (size_t i = 0; i < below.count; i++) {
        if (!can_expand(compiler, term_of_schema(compiler, below.items[i]), depth + 1))
            return false;
    }
    return true;
}

bool term_is_empty(Compiler *compiler, Term *term) {
    if (term->state != EXPANDED) {
        compiler->search++;
        if (compiler->probe_depth == MAX_PROBE_DEPTH || !can_expand(compiler, term, 0))
            return false;
        compiler->probe_depth++;
        term_expand(compiler, term);
        compiler->probe_depth--;
    }
    return term->set.scalars.count == 0 && term->set.shapes.count == 0;
}
