/* What the rest of a string must be like, as a formula over the steps of regular expressions.
 *
 * A regex becomes a graph of steps, as in Thompson's construction. Joining steps with "and" and
 * "not" as well as "or" covers look-ahead, several patterns at once, and negated ones. Equal
 * formulas are one object, so they serve as the states of an automaton. */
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
    struct Formula **after; /* [classes]: what formula_after has found so far */
    size_t state;           /* for the caller */
} Formula;

typedef struct {
    WorkLimit *limit;
    /* Every set that a step tests. From these the caller makes `classes` before formula_after: one
     * code point to stand for each group that no set tells apart. */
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
/* The pattern matches somewhere. For an irregular one, this holds for other strings too. */
Formula *formula_of_pattern(Formulas *formulas, const Pattern *pattern);
/* The string is this text. */
Formula *formula_of_text(Formulas *formulas, const char *text, size_t length);
Formula *formula_not(Formulas *formulas, Formula *formula);
Formula *formula_and(Formulas *formulas, Formula *a, Formula *b);
/* What remains of the formula after one character of that class. */
Formula *formula_after(Formulas *formulas, Formula *formula, size_t class);

#endif
