/* The checks, applied to one value. A changed leaf is followed through in logarithmic time. */
#ifndef EXTRACTION_CHECKS_EVALUATION_H
#define EXTRACTION_CHECKS_EVALUATION_H

#include "extraction/checks/input.h"
#include "extraction/checks/tree.h"
#include "extraction/extract.h"

typedef enum { CHECK_SKIPPED, CHECK_HOLDS, CHECK_FAILS } CheckVerdict;

/* A field of a check, and the value that it names. */
typedef struct {
    const Expression *field;
    ValueNode *node; /* NULL if it is absent */
} Operand;

typedef LIST(Operand) Operands;
typedef LIST(ValueNode *) ValueNodes;

typedef struct Instance Instance;
typedef LIST(Instance *) Instances;

/* A sum or count over one list, which the instances that need it share. */
typedef struct {
    const Check *check;
    const Expression *expression;
    ValueNode *scope; /* from which its path goes on */
    ValueNodes items;
    /* [2 * items.count], a binary heap: the terms come last, and all add up to sums[1]. */
    Quantity *sums;
    Operands operands;
    Instances users;
    bool is_grounded; /* the document has all of its numbers; known at the end */
} Aggregate;

/* A check for one object or item. */
struct Instance {
    const Check *check;
    ValueNode *item;
    Aggregate **aggregates; /* as the check's */
    Operands operands;      /* outside those */
    CheckVerdict verdict;
    bool is_excused; /* the document states its difference as rounding */
};

typedef struct {
    WorkLimit *limit;
    CheckInput input;
    ValueTree tree;
    Instances instances;
    LIST(Aggregate *) aggregates;
    size_t steps; /* of work so far */
} Evaluation;

/* For one that has its limit, input and tree. Leaves the verdicts to evaluation_judge. */
void evaluation_bind(Evaluation *evaluation, const Checks *checks);
/* Computes everything anew, and returns whether any check fails. */
bool evaluation_judge(Evaluation *evaluation);

/* The value of a side of the instance's check. */
Quantity evaluation_side(Evaluation *evaluation, const Instance *instance, const Expression *side);
/* By the present contents, without storing it. */
CheckVerdict evaluation_verdict(Evaluation *evaluation, const Instance *instance);

/* Once, before the first change. */
void evaluation_link(Evaluation *evaluation);
/* Gives a leaf that content, and brings the aggregates up to date. */
void evaluation_change(Evaluation *evaluation, ValueNode *node, Content content);
/* Whether a check of that leaf fails now, which by its stored verdict did not. */
bool evaluation_is_broken(Evaluation *evaluation, const ValueNode *node);
/* Stores the verdicts on that leaf's checks. */
void evaluation_commit(Evaluation *evaluation, const ValueNode *node);

#endif
