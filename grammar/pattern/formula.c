/* Builds NFAs from regular expressions, and computes the derivatives of formulas. */
#include "grammar/pattern/formula.h"

#include <stdlib.h>

#include "base/utf8.h"

enum { MAX_STEPS = 50000, MAX_DEPTH = 200 };

/* The kind of character before a position, for ^ and \b. */
typedef enum { AT_START, AFTER_WORD, AFTER_OTHER, CONTEXTS } Context;

typedef struct Step {
    /* A set, an assertion, or a choice between `next` and `other`. The empty sequence accepts. */
    RegexKind kind;
    bool negated, in_progress;
    const CharSet *set;
    struct Step *next, *other; /* `other` is also what a look-ahead looks for */
    size_t search;             /* the latest search that visited this step */
    Formula *own, *from[CONTEXTS];
} Step;

static Formula *new_formula(Formulas *formulas, FormulaKind kind, bool accepts_end) {
    Formula *formula = work_alloc(formulas->limit, 1, sizeof *formula);
    *formula = (Formula){.kind = kind, .id = formulas->next_id++, .accepts_end = accepts_end};
    return formula;
}

static int compare_ids(const void *left, const void *right) {
    const Formula *a = *(Formula *const *)left, *b = *(Formula *const *)right;
    return (a->id > b->id) - (a->id < b->id);
}

static void push_operand(Formulas *formulas, FormulaKind kind, Formula *operand) {
    if (operand->kind == kind) {
        for (size_t i = 0; i < operand->count; i++)
            list_add(formulas->limit, &formulas->operands, operand->parts[i]);
    } else if (operand != (kind == FORMULA_AND ? formulas->always : formulas->never)) {
        list_add(formulas->limit, &formulas->operands, operand);
    }
}

/* Pops the operands from `base` on, and joins them with FORMULA_AND or FORMULA_OR. */
static Formula *join(Formulas *formulas, FormulaKind kind, size_t base) {
    size_t pushed = formulas->operands.count - base, count = 0, accepting = 0;
    formulas->operands.count = base;
    if (pushed == 0)
        return kind == FORMULA_AND ? formulas->always : formulas->never;
    work_spend(formulas->limit, pushed);
    Formula **parts = formulas->operands.items + base;
    qsort(parts, pushed, sizeof(Formula *), compare_ids);
    for (size_t i = 0; i < pushed; i++) {
        if (count == 0 || parts[i] != parts[count - 1]) {
            accepting += parts[i]->accepts_end;
            parts[count++] = parts[i];
        }
    }
    /* Only an absorbing constant is ever pushed. It has the lowest id, and decides the result. */
    if (count == 1 || parts[0]->kind == FORMULA_NEVER || parts[0]->kind == FORMULA_ALWAYS)
        return parts[0];

    size_t bytes = count * sizeof(Formula *);
    void **slot = table_slot(formulas->limit, &formulas->known, parts, bytes);
    if (!*slot)
        *slot = work_alloc(formulas->limit, 2, sizeof(Formula *));
    Formula **known = (Formula **)*slot + (kind == FORMULA_AND);
    if (!*known) {
        *known = new_formula(formulas, kind, kind == FORMULA_AND ? accepting == count : accepting);
        (*known)->parts = work_copy(formulas->limit, parts, bytes);
        (*known)->count = count;
    }
    return *known;
}

Formula *formula_and(Formulas *formulas, Formula *a, Formula *b) {
    size_t base = formulas->operands.count;
    push_operand(formulas, FORMULA_AND, a);
    push_operand(formulas, FORMULA_AND, b);
    return join(formulas, FORMULA_AND, base);
}

Formula *formula_not(Formulas *formulas, Formula *formula) {
    if (formula->kind == FORMULA_NOT)
        return formula->parts[0];
    if (formula == formulas->never || formula == formulas->always)
        return formula == formulas->never ? formulas->always : formulas->never;
    void **slot = table_slot_at(formulas->limit, &formulas->known, formula);
    if (!*slot) {
        Formula *negation = new_formula(formulas, FORMULA_NOT, !formula->accepts_end);
        negation->parts = work_copy(formulas->limit, &formula, sizeof(Formula *));
        negation->count = 1;
        *slot = negation;
    }
    return *slot;
}

static Step *new_step(Formulas *formulas, RegexKind kind, Step *next, Step *other) {
    if (++formulas->step_count > MAX_STEPS)
        work_stop(formulas->limit, WORK_EXHAUSTED);
    Step *step = work_alloc(formulas->limit, 1, sizeof *step);
    *step = (Step){.kind = kind, .next = next, .other = other};
    return step;
}

static Step *set_step(Formulas *formulas, const CharSet *set, Step *next) {
    void **slot = table_slot(formulas->limit, &formulas->known_sets, set->items,
                             set->count * sizeof(CharRange));
    Step *step = new_step(formulas, REGEX_SET, next, NULL);
    if (!*slot)
        list_add(formulas->limit, &formulas->sets, set);
    *slot = step;
    step->set = set;
    step->own = new_formula(formulas, FORMULA_STEP, false);
    step->own->step = step;
    return step;
}

static Step *skip_anything(Formulas *formulas, Step *next) {
    Step *loop = new_step(formulas, REGEX_CHOICE, next, NULL);
    loop->other = set_step(formulas, &formulas->anything, loop);
    return loop;
}

static Step *steps_of(Formulas *formulas, const Regex *regex, Step *next, bool skip_lookarounds);

static Step *repeat_steps(Formulas *formulas, const Regex *repeat, Step *next,
                          bool skip_lookarounds) {
    Step *first = next;
    if (repeat->max == REGEX_UNBOUNDED) {
        first = new_step(formulas, REGEX_CHOICE, next, NULL);
        first->other = steps_of(formulas, repeat->inner, first, skip_lookarounds);
    }
    for (int i = repeat->min; i < repeat->max; i++) {
        Step *once_more = steps_of(formulas, repeat->inner, first, skip_lookarounds);
        first = new_step(formulas, REGEX_CHOICE, next, once_more);
    }
    for (int i = 0; i < repeat->min; i++)
        first = steps_of(formulas, repeat->inner, first, skip_lookarounds);
    return first;
}

static Step *assertion_step(Formulas *formulas, const Regex *regex, Step *next) {
    Step *step = new_step(formulas, regex->kind, next, NULL);
    step->negated = regex->negated;
    if (regex->kind == REGEX_LOOK_AHEAD)
        step->other = steps_of(formulas, regex->inner, formulas->accept, false);
    if (regex->kind == REGEX_WORD_BOUNDARY && !formulas->word_character) {
        CharSet *word = work_alloc(formulas->limit, 1, sizeof *word);
        charset_add_shorthand(formulas->limit, word, 'w');
        formulas->word_character = set_step(formulas, word, formulas->accept);
    }
    return step;
}

/* The first step of the regex followed by `next`. With `skip_lookarounds`, those always match. */
static Step *steps_of(Formulas *formulas, const Regex *regex, Step *next, bool skip_lookarounds) {
    work_spend(formulas->limit, 1);
    Step *first = NULL;
    switch (regex->kind) {
    case REGEX_SET:
        return set_step(formulas, &regex->set, next);
    case REGEX_SEQUENCE:
        for (size_t i = regex->parts.count; i-- > 0;)
            next = steps_of(formulas, regex->parts.items[i], next, skip_lookarounds);
        return next;
    case REGEX_CHOICE:
        first = steps_of(formulas, regex->parts.items[0], next, skip_lookarounds);
        for (size_t i = 1; i < regex->parts.count; i++) {
            Step *branch = steps_of(formulas, regex->parts.items[i], next, skip_lookarounds);
            first = new_step(formulas, REGEX_CHOICE, first, branch);
        }
        return first;
    case REGEX_REPEAT:
        return repeat_steps(formulas, regex, next, skip_lookarounds);
    case REGEX_CAPTURE:
        return steps_of(formulas, regex->inner, next, skip_lookarounds);
    case REGEX_BACK_REFERENCE:
        return skip_anything(formulas, next);
    case REGEX_LOOK_AHEAD:
    case REGEX_LOOK_BEHIND:
        return skip_lookarounds ? next : assertion_step(formulas, regex, next);
    default:
        return assertion_step(formulas, regex, next);
    }
}

static void descend(Formulas *formulas) {
    if (++formulas->depth > MAX_DEPTH)
        work_stop(formulas->limit, WORK_EXHAUSTED);
}

static Formula *formula_from(Formulas *formulas, Step *first, Context context);

static Formula *formula_of_assertion(Formulas *formulas, Step *step, Context context) {
    /* A cycle back to an assertion that consumes no character adds nothing. */
    if (step->in_progress || (step->kind == REGEX_START && context != AT_START))
        return formulas->never;
    descend(formulas);
    step->in_progress = true;
    Formula *condition = step->kind == REGEX_END ? formulas->end : formulas->always;
    if (step->kind == REGEX_LOOK_AHEAD)
        condition = formula_from(formulas, step->other, context);
    if (step->kind == REGEX_WORD_BOUNDARY) {
        Formula *word = formulas->word_character->own;
        condition = context == AFTER_WORD ? formula_not(formulas, word) : word;
    }
    if (step->negated)
        condition = formula_not(formulas, condition);
    Formula *rest = formula_from(formulas, step->next, context);
    step->in_progress = false;
    formulas->depth--;
    return formula_and(formulas, condition, rest);
}

static void reach(Formulas *formulas, Step *step) {
    if (step->search != formulas->search)
        list_add(formulas->limit, &formulas->reached, step);
    step->search = formulas->search;
}

/* The disjunction of the steps in the epsilon closure of `first`. */
static Formula *formula_from(Formulas *formulas, Step *first, Context context) {
    size_t start = formulas->reached.count, base = formulas->operands.count;
    formulas->search++;
    reach(formulas, first);
    for (size_t i = start; i < formulas->reached.count; i++) {
        Step *step = formulas->reached.items[i];
        if (step->kind == REGEX_CHOICE) {
            reach(formulas, step->next);
            reach(formulas, step->other);
        }
    }
    work_spend(formulas->limit, formulas->reached.count - start);
    /* Assertions start searches of their own, so they wait until this one is over. */
    for (size_t i = start; i < formulas->reached.count; i++) {
        Step *step = formulas->reached.items[i];
        if (step->kind != REGEX_CHOICE)
            push_operand(formulas, FORMULA_OR,
                         step->own ? step->own : formula_of_assertion(formulas, step, context));
    }
    formulas->reached.count = start;
    return join(formulas, FORMULA_OR, base);
}

static Formula *step_derivative(Formulas *formulas, Step *step, uint32_t character) {
    if (!charset_has(step->set, character))
        return formulas->never;
    bool is_word =
        formulas->word_character && charset_has(formulas->word_character->set, character);
    Context context = is_word ? AFTER_WORD : AFTER_OTHER;
    if (!step->next->from[context])
        step->next->from[context] = formula_from(formulas, step->next, context);
    return step->next->from[context];
}

Formula *formula_derivative(Formulas *formulas, Formula *formula, size_t class) {
    if (formula->kind == FORMULA_STEP)
        return step_derivative(formulas, formula->step, formulas->classes.items[class]);
    if (formula->count == 0)
        return formula->kind == FORMULA_ALWAYS ? formula : formulas->never;
    if (!formula->after)
        formula->after = work_alloc(formulas->limit, formulas->classes.count, sizeof(Formula *));
    if (formula->after[class])
        return formula->after[class];

    descend(formulas);
    work_spend(formulas->limit, 1 + formula->count / 4);
    if (formula->kind == FORMULA_NOT) {
        formula->after[class] =
            formula_not(formulas, formula_derivative(formulas, formula->parts[0], class));
    } else {
        size_t base = formulas->operands.count;
        for (size_t i = 0; i < formula->count; i++)
            push_operand(formulas, formula->kind,
                         formula_derivative(formulas, formula->parts[i], class));
        formula->after[class] = join(formulas, formula->kind, base);
    }
    formulas->depth--;
    return formula->after[class];
}

Formula *formula_of_pattern(Formulas *formulas, const Pattern *pattern) {
    Step *first = steps_of(formulas, pattern->regex, formulas->accept, pattern->irregular);
    bool anchored = formula_from(formulas, first, AFTER_OTHER) == formulas->never;
    return formula_from(formulas, anchored ? first : skip_anything(formulas, first), AT_START);
}

Formula *formula_of_text(Formulas *formulas, const char *text, size_t length) {
    Step *first = NULL, **link = &first;
    for (size_t at = 0; at < length; link = &(*link)->next) {
        uint32_t character = (uint32_t)utf8_next(text, length, &at);
        CharSet *set = work_alloc(formulas->limit, 1, sizeof *set);
        charset_add(formulas->limit, set, character, character);
        *link = set_step(formulas, set, NULL);
    }
    *link = new_step(formulas, REGEX_END, formulas->accept, NULL);
    return formula_from(formulas, first, AT_START);
}

void formulas_init(Formulas *formulas, WorkLimit *limit) {
    *formulas = (Formulas){.limit = limit};
    formulas->never = new_formula(formulas, FORMULA_NEVER, false);
    formulas->always = new_formula(formulas, FORMULA_ALWAYS, true);
    formulas->end = new_formula(formulas, FORMULA_END, true);
    formulas->accept = new_step(formulas, REGEX_SEQUENCE, NULL, NULL);
    formulas->accept->own = formulas->always;
    charset_finish(limit, &formulas->anything, true);
    list_add(limit, &formulas->sets, &formulas->anything);
}
