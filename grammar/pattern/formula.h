/* Boolean formulas over the states of regular expressions, with Brzozowski derivatives.
 *
 * A regex becomes an NFA of steps, as in Thompson's construction. Joining steps with "and" and
 * "not" as well as "or" covers look-ahead, several patterns at once, and negated ones. Formulas are
 * interned, so they serve as the states of a DFA. */
#ifndef GRAMMAR_PATTERN_FORMULA_H
#define GRAMMAR_PATTERN_FORMULA_H

#include "grammar/pattern/pattern.h"

typedef enum {
    FORMULA_NEVER,
    FORMULA_ALWAYS,
    FORMULA_END,  /* nothing follows */
    FORMULA_STEP, /* a character of the step's set follows, and then what the step leads to */
    FORMULA_NOT,
    FORMULA_AND,
    FORMULA_OR,
} FormulaKind;

typedef struct Formula {
    FormulaKind kind;
    size_t id;
    bool accepts_end;
    struct Step *step;
    struct Formula **parts; /* [count], by id */
    size_t count;
    struct Formula **after; /* [classes]: the cache of formula_derivative */
    size_t state;           /* for the caller */
} Formula;

typedef struct {
    WorkLimit *limit;
    /* Every set that a step tests. Before formula_derivative, the caller fills `classes` with one
     * code point for each equivalence class of these sets. */
    LIST(const CharSet *) sets;
    LIST(uint32_t) classes;

    Formula *never, *always, *end;
    struct Step *accept, *word_character;
    CharSet anything;
    Table known, known_sets;
    LIST(Formula *) operands;
    LIST(struct Step *) reached;
    size_t next_id, step_count, search;
    int depth;
} Formulas;

void formulas_init(Formulas *formulas, WorkLimit *limit);
/* The strings in which the pattern matches; a superset of them for an irregular pattern. */
Formula *formula_of_pattern(Formulas *formulas, const Pattern *pattern);
/* Matches exactly this text. */
Formula *formula_of_text(Formulas *formulas, const char *text, size_t length);
Formula *formula_not(Formulas *formulas, Formula *formula);
Formula *formula_and(Formulas *formulas, Formula *a, Formula *b);
/* The formula for the rest of the string, after one character of that class. */
Formula *formula_derivative(Formulas *formulas, Formula *formula, size_t class);

#endif
