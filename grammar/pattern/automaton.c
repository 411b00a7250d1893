/* Builds automata from formulas. */
#include "grammar/pattern/automaton.h"

#include <stdlib.h>
#include <string.h>

#include "base/search.h"
#include "grammar/pattern/formula.h"

enum { MAX_STATES = 20000, MAX_CLASSES = 4096, MAX_BUILD_STEPS = 1500000, LONG_LENGTH = 63 };

typedef struct {
    WorkLimit limit; /* a separate one: exhausting it does not refuse the schema */
    Conditions conditions;
    Values excluded;
    bool with_lengths;
    Formulas formulas;
    Automaton automaton;
} Builder;

static int compare_code_points(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void find_intervals(Builder *builder) {
    LIST(uint32_t) starts = {0};
    for (size_t i = 0; i < builder->formulas.sets.count; i++) {
        const CharSet *set = builder->formulas.sets.items[i];
        for (size_t j = 0; j < set->count; j++) {
            list_add(&builder->limit, &starts, set->items[j].first);
            list_add(&builder->limit, &starts, set->items[j].last + 1);
        }
    }
    list_add(&builder->limit, &starts, LAST_CODE_POINT + 1);
    qsort(starts.items, starts.count, sizeof(uint32_t), compare_code_points);
    size_t last = 0;
    for (size_t i = 1; i < starts.count; i++) {
        if (starts.items[i] != starts.items[last])
            starts.items[++last] = starts.items[i];
    }
    builder->automaton.interval_starts = starts.items;
    builder->automaton.interval_count = last;
}

/* Two intervals are of one class if every set holds both or neither. */
static void find_classes(Builder *builder) {
    Automaton *automaton = &builder->automaton;
    Formulas *formulas = &builder->formulas;
    uint16_t *classes = work_alloc(&builder->limit, automaton->interval_count, sizeof *classes);
    bool *held = work_alloc(&builder->limit, formulas->sets.count, sizeof *held);
    Table first_alike = {0};
    for (size_t i = 0; i < automaton->interval_count; i++) {
        work_spend(&builder->limit, formulas->sets.count);
        for (size_t j = 0; j < formulas->sets.count; j++)
            held[j] = charset_has(formulas->sets.items[j], automaton->interval_starts[i]);
        void **alike = table_slot(&builder->limit, &first_alike, held, formulas->sets.count);
        if (!*alike) {
            *alike = &classes[i];
            classes[i] = (uint16_t)formulas->classes.count;
            list_add(&builder->limit, &formulas->classes, automaton->interval_starts[i]);
        }
        classes[i] = *(const uint16_t *)*alike;
    }
    if (formulas->classes.count > MAX_CLASSES)
        work_stop(&builder->limit, WORK_EXHAUSTED);
    automaton->interval_classes = classes;
    automaton->class_count = formulas->classes.count;
    for (uint32_t c = 0; c < 128; c++)
        automaton->ascii_classes[c] = classes[automaton_interval(automaton, c)];
}

/* Computes the distances to acceptance, iterating to a fixed point. States are numbered breadth
 * first, so it iterates backwards. */
static void measure(Builder *builder, uint16_t *shortest, uint64_t *lengths) {
    const Automaton *automaton = &builder->automaton;
    for (bool changed = true; changed;) {
        changed = false;
        work_spend(&builder->limit, automaton->state_count * automaton->class_count / 32);
        for (size_t state = automaton->state_count; state-- > 1;) {
            const uint16_t *next = automaton->next + state * automaton->class_count;
            int nearest = AUTOMATON_NEVER;
            uint64_t onward = 0;
            for (size_t class = 0; class < automaton->class_count; class ++) {
                nearest = shortest[next[class]] < nearest ? shortest[next[class]] : nearest;
                onward |= lengths[next[class]];
            }
            uint64_t possible = lengths[state] | onward << 1 | (onward & 1ULL << LONG_LENGTH);
            changed |= nearest + 1 < shortest[state];
            changed |= builder->with_lengths && possible != lengths[state];
            if (nearest + 1 < shortest[state])
                shortest[state] = (uint16_t)(nearest + 1);
            lengths[state] = possible;
        }
    }
    builder->automaton.shortest = shortest;
    builder->automaton.lengths = lengths;
}

static void explore(Builder *builder, Formula *start) {
    WorkLimit *limit = &builder->limit;
    Formulas *formulas = &builder->formulas;
    LIST(Formula *) states = {0};
    LIST(uint16_t) next = {0};
    list_add(limit, &states, formulas->never);
    list_add(limit, &states, start);
    start->state = start == formulas->never ? 0 : AUTOMATON_START;
    for (size_t state = 0; state < states.count; state++) {
        for (size_t class = 0; class < formulas->classes.count; class ++) {
            Formula *after = formula_derivative(formulas, states.items[state], class);
            if (!charset_has(&formulas->anything, formulas->classes.items[class]))
                after = formulas->never;
            if (after->state == 0 && after != formulas->never) {
                after->state = states.count;
                list_add(limit, &states, after);
            }
            list_add(limit, &next, (uint16_t)after->state);
        }
        if (states.count > MAX_STATES)
            work_stop(limit, WORK_EXHAUSTED);
    }
    builder->automaton.state_count = states.count;
    builder->automaton.next = next.items;

    uint16_t *shortest = work_alloc(limit, states.count, sizeof *shortest);
    uint64_t *lengths = work_alloc(limit, states.count, sizeof *lengths);
    for (size_t state = 0; state < states.count; state++) {
        shortest[state] = states.items[state]->accepts_end ? 0 : AUTOMATON_NEVER;
        lengths[state] = states.items[state]->accepts_end;
    }
    measure(builder, shortest, lengths);
}

static void build(void *context) {
    Builder *builder = context;
    Formulas *formulas = &builder->formulas;
    formulas_init(formulas, &builder->limit);
    Formula *start = formulas->always;
    for (size_t i = 0; i < builder->conditions.count; i++) {
        Condition condition = builder->conditions.items[i];
        if (condition.negated && condition.pattern->irregular)
            continue;
        Formula *match = formula_of_pattern(formulas, condition.pattern);
        start =
            formula_and(formulas, start, condition.negated ? formula_not(formulas, match) : match);
    }
    for (size_t i = 0; i < builder->excluded.count; i++) {
        const Json *value = builder->excluded.items[i];
        Formula *equal = formula_of_text(formulas, value->text, value->length);
        start = formula_and(formulas, start, formula_not(formulas, equal));
    }
    find_intervals(builder);
    find_classes(builder);
    explore(builder, start);
}

/* Copies the tables out of the builder's arena. NULL without memory. */
static const Automaton *keep(Arena *arena, Automaton kept, bool with_lengths) {
    size_t intervals = kept.interval_count, states = kept.state_count;
    kept.interval_starts =
        arena_copy(arena, kept.interval_starts, (intervals + 1) * sizeof(uint32_t));
    kept.interval_classes = arena_copy(arena, kept.interval_classes, intervals * sizeof(uint16_t));
    kept.next = arena_copy(arena, kept.next, states * kept.class_count * sizeof(uint16_t));
    kept.shortest = arena_copy(arena, kept.shortest, states * sizeof(uint16_t));
    kept.lengths = with_lengths ? arena_copy(arena, kept.lengths, states * sizeof(uint64_t)) : NULL;
    bool whole = kept.interval_starts && kept.interval_classes && kept.next && kept.shortest &&
                 (kept.lengths || !with_lengths);
    return whole ? arena_copy(arena, &kept, sizeof kept) : NULL;
}

const Automaton *automaton_build(WorkLimit *limit, Conditions conditions, Values excluded,
                                 bool with_lengths) {
    Arena scratch = {0};
    Builder builder = {
        .limit = {.arena = &scratch, .steps = MAX_BUILD_STEPS},
        .conditions = conditions,
        .excluded = excluded,
        .with_lengths = with_lengths,
    };
    WorkLimitOutcome outcome = work_run(&builder.limit, build, &builder);
    const Automaton *automaton =
        outcome == WORK_DONE ? keep(limit->arena, builder.automaton, with_lengths) : NULL;
    arena_free(&scratch);
    if (!automaton && outcome != WORK_EXHAUSTED)
        work_stop(limit, WORK_NO_MEMORY);
    work_spend(limit, (size_t)(MAX_BUILD_STEPS - builder.limit.steps) / 2);
    return automaton;
}

size_t automaton_interval(const Automaton *automaton, uint32_t code_point) {
    return PARTITION_POINT(i, automaton->interval_count - 1,
                           automaton->interval_starts[i + 1] <= code_point);
}

bool automaton_can_finish(const Automaton *automaton, uint32_t state, size_t min, size_t max) {
    size_t shortest = automaton->shortest[state];
    if (shortest == AUTOMATON_NEVER || shortest > max)
        return false;
    if (shortest >= min)
        return true;
    uint64_t wanted = UINT64_MAX << (min < LONG_LENGTH ? min : LONG_LENGTH);
    if (max < LONG_LENGTH)
        wanted &= UINT64_MAX >> (LONG_LENGTH - max);
    return (automaton->lengths[state] & wanted) != 0;
}
