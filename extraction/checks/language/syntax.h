/* A check as a tree, and the steps that make it from text. */
#ifndef EXTRACTION_CHECKS_LANGUAGE_SYNTAX_H
#define EXTRACTION_CHECKS_LANGUAGE_SYNTAX_H

#include "extraction/checks/arithmetic/quantity.h"
#include "grammar/subschemas.h"

/* Into an object's member, or with a NULL key into each item of a list. */
typedef struct {
    const char *key;
    size_t length;
    const char *at; /* in the check's text */
} PathStep;

typedef struct {
    LIST(PathStep) steps;
    size_t to_item; /* steps up to the last that goes into a list, with it; 0 without any */
    Subschemas schemas;
} Path;

typedef enum {
    EXPRESSION_CONSTANT,
    EXPRESSION_PATH,
    EXPRESSION_NEGATE,
    EXPRESSION_ABS,
    EXPRESSION_ADD,
    EXPRESSION_SUBTRACT,
    EXPRESSION_MULTIPLY,
    EXPRESSION_DIVIDE,
    EXPRESSION_SUM,
    EXPRESSION_COUNT,
} ExpressionKind;

typedef struct Expression {
    ExpressionKind kind;
    const char *at, *end;            /* in the check's text */
    struct Expression *left, *right; /* a function's argument is `left` */
    bool is_date;
    Quantity constant;
    Path path;

    /* Of sum and count. */
    size_t index;     /* among the check's */
    const Path *over; /* leads to the items */
    size_t shared;    /* steps of that path which the check's own item has taken */
} Expression;

/* The orders of the two sides that a check allows. */
enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4 };

typedef struct {
    const char *text;
    unsigned orders;
    Expression *left, *right;
    const Path *over; /* leads to the items for each of which it must hold; never NULL */
    LIST(Expression *) aggregates; /* its sums and counts */
    bool by_day;                   /* it has a date without a time */
    const Subschema *owner;
} Check;

/* Refuses with the check's text and the character at `at`. */
noreturn void check_refuse(WorkLimit *limit, const Check *check, const char *at, const char *format,
                           ...) __attribute__((format(printf, 4, 5)));

/* Fills in a check that has its text, which is UTF-8. */
void check_parse(WorkLimit *limit, Check *check);
/* Finds its fields in the schema of its owner, and its types and lists. */
void check_resolve(WorkLimit *limit, Check *check);

typedef struct Checks {
    Arena arena;
    const Grammar *grammar;
    LIST(Check) list;
    bool has_inner; /* some belong to another schema than the root */
} Checks;

#endif
