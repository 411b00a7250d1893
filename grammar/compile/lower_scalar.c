/* Turns scalars, numbers and strings into the matcher's rules. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "grammar/compile/compiler.h"

enum { MAX_ENUMERATED_VALUES = 128, MAX_ENUMERATED_BYTES = 256, MAX_ENUMERATED_EXPONENT = 15 };

Rule *rule_new(Compiler *compiler, RuleKind kind, unsigned types) {
    Rule *rule = work_alloc(compiler->limit, 1, sizeof *rule);
    rule->kind = kind;
    rule->types = types;
    return rule;
}

Literal literal_of(Compiler *compiler, const Json *scalar) {
    work_spend(compiler->limit, 4 + scalar->length / 4);
    Buffer text = {0};
    bool written = json_write(&text, scalar);
    Literal literal = {.length = text.length, .hash = hash_scalar(scalar)};
    literal.text = written ? arena_copy(compiler->limit->arena, text.data, text.length) : NULL;
    buffer_free(&text);
    if (!literal.text)
        work_stop(compiler->limit, WORK_NO_MEMORY);
    return literal;
}

static int compare_literals(const void *a, const void *b) {
    return strcmp(((const Literal *)a)->text, ((const Literal *)b)->text);
}

void literals_sort(Literals *literals) {
    if (literals->count > 1)
        qsort(literals->items, literals->count, sizeof(Literal), compare_literals);
}

Rule *lower_scalars(Compiler *compiler, Values scalars) {
    Rule *rule = rule_new(compiler, RULE_LITERALS, 0);
    for (size_t i = 0; i < scalars.count; i++) {
        list_add(compiler->limit, &rule->literals, literal_of(compiler, scalars.items[i]));
        rule->types |= type_of_value(scalars.items[i]);
    }
    literals_sort(&rule->literals);
    rule->satisfiable = scalars.count > 0;
    return rule;
}

static void lower_string(Compiler *compiler, const Shape *shape, StringRule *string) {
    Conditions conditions = shape->string.conditions;
    string->length = shape->size;
    string->automaton = conditions.count > 0 ? shape_automaton(compiler, shape) : NULL;
    bool covered = string->automaton != NULL;
    if (!covered)
        string->excluded = shape->string.excluded;
    Shape *formats = shape_copy(compiler, compiler->any[JSON_STRING]);
    formats->size = shape->size;
    for (size_t i = 0; i < conditions.count; i++) {
        Condition condition = conditions.items[i];
        if (condition.pattern->format) {
            list_add(compiler->limit, &formats->string.conditions, condition);
            if (!condition.negated)
                string->format = condition.pattern->format->name;
        } else if (!covered || condition.pattern->irregular) {
            list_add(compiler->limit, &string->by_pcre, condition);
            pattern_jit_compile(condition.pattern);
            compiler->needs_pcre = true;
        }
    }
    if (!covered && formats->string.conditions.count > 0) {
        string->automaton = shape_automaton(compiler, formats);
        if (!string->automaton)
            work_stop(compiler->limit, WORK_EXHAUSTED);
    }
}

Rule *lower_scalar_shape(Compiler *compiler, const Shape *shape) {
    if (shape->type == JSON_NUMBER) {
        Rule *rule = rule_new(compiler, RULE_NUMBER,
                              TYPE_INTEGER | (shape->number.plain_integer ? 0 : TYPE_NUMBER));
        rule->number = number_rule_new(compiler->limit, &shape->number);
        rule->satisfiable = number_rule_has_values(rule->number);
        return rule;
    }
    Rule *rule = rule_new(compiler, RULE_STRING, TYPE_STRING);
    lower_string(compiler, shape, &rule->string);
    rule->satisfiable =
        !shape_is_empty(compiler, shape) && (shape->size.max > 0 || !shape->string.excluded.count ||
                                             shape->string.excluded.items[0]->length > 0);
    return rule;
}

typedef struct {
    Compiler *compiler;
    const Shape *shape;
    const Automaton *automaton;
    Values found;
    size_t tried;
    char text[MAX_ENUMERATED_BYTES + 4];
} Enumerator;

/* False once there are too many. */
static bool try_value(Enumerator *enumerator, JsonType type, const char *text, size_t length) {
    WorkLimit *limit = enumerator->compiler->limit;
    Json *value = work_alloc(limit, 1, sizeof *value);
    *value = (Json){.type = type, .text = work_copy(limit, text, length), .length = length};
    if (shape_admits(enumerator->compiler, enumerator->shape, value))
        list_add(limit, &enumerator->found, value);
    return ++enumerator->tried <= MAX_ENUMERATED_VALUES;
}

static bool enumerate_strings(Enumerator *enumerator, uint32_t state, size_t bytes, size_t count) {
    const Automaton *automaton = enumerator->automaton;
    Span size = enumerator->shape->size;
    if (count > size.max ||
        !automaton_can_finish(automaton, state, size.min > count ? size.min - count : 0,
                              size.max - count))
        return true;
    work_spend(enumerator->compiler->limit, automaton->interval_count);
    if (bytes > MAX_ENUMERATED_BYTES ||
        (automaton->shortest[state] == 0 && count >= size.min &&
         !try_value(enumerator, JSON_STRING, enumerator->text, bytes)))
        return false;
    for (size_t i = 0; i < automaton->interval_count; i++) {
        const uint32_t *starts = &automaton->interval_starts[i];
        uint32_t next = automaton_next(automaton, state, starts[0]);
        for (uint32_t c = starts[0]; next != 0 && c < starts[1]; c++) {
            size_t tried = enumerator->tried;
            if (!enumerate_strings(enumerator, next, bytes + utf8_put(enumerator->text + bytes, c),
                                   count + 1))
                return false;
            if (enumerator->tried == tried)
                break;
        }
    }
    return true;
}

/* Rounded towards zero. */
static long long whole_part(const Decimal *number) {
    long long whole = 0;
    for (int64_t i = 0; i < number->exponent; i++)
        whole = whole * 10 + decimal_digit(number, i);
    return number->sign * whole;
}

static bool enumerate_integers(Enumerator *enumerator, const NumberRange *range) {
    if (!range->plain_integer || !range->lower.present || !range->upper.present ||
        range->lower.value.exponent > MAX_ENUMERATED_EXPONENT ||
        range->upper.value.exponent > MAX_ENUMERATED_EXPONENT)
        return false;
    for (long long i = whole_part(&range->lower.value); i <= whole_part(&range->upper.value); i++) {
        const char *text = work_printf(enumerator->compiler->limit, "%lld", i);
        if (!try_value(enumerator, JSON_NUMBER, text, strlen(text)))
            return false;
    }
    return true;
}

bool shape_enumerate(Compiler *compiler, const Shape *shape, Values *values) {
    Enumerator enumerator = {.compiler = compiler, .shape = shape};
    if (shape->type == JSON_STRING && (shape->string.conditions.count > 0 || shape->size.max == 0))
        enumerator.automaton = shape_automaton(compiler, shape);
    bool few = enumerator.automaton
                   ? enumerate_strings(&enumerator, AUTOMATON_START, 0, 0)
                   : shape->type == JSON_NUMBER && enumerate_integers(&enumerator, &shape->number);
    for (size_t i = 0; few && i < enumerator.found.count; i++)
        list_add(compiler->limit, values, enumerator.found.items[i]);
    return few;
}
