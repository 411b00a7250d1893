/* Judges one document's data against its label, value by value. */
#ifndef CLI_SCORE_COMPARE_H
#define CLI_SCORE_COMPARE_H

#include "cli/score/golden.h"

typedef enum {
    OUTCOME_RIGHT,
    OUTCOME_WRONG,    /* another value */
    OUTCOME_INVENTED, /* a value where there should be none */
    OUTCOME_MISSED,   /* none where there should be one */
    OUTCOME_FAILED,   /* the document failed, or has no record */
    OUTCOMES,
} Outcome;

extern const char *const outcome_names[OUTCOMES];

typedef struct {
    Outcome outcome;
    const Field *field;
    const Value *want, *got; /* either may be NULL */
    bool ambiguous;          /* wrong, but right under one reading that --locale could choose */
} Verdict;

/* Appends Verdicts. `got` is NULL for a failed or missing document. Gives the number of missed
 * rows: objects in golden arrays for which the record has no item, or a blank one. */
size_t compare_values(const Golden *golden, const Value *want, const Value *got, Buffer *verdicts);
/* Whether the value is NULL, or holds nothing but nulls, blank strings and containers. */
bool value_is_blank(const Value *value);

typedef enum { DIFFERENT, AMBIGUOUS, SAME } Match;

/* Of two scalars. */
Match compare_leaves(const Golden *golden, const Value *want, const Value *got);
/* A spreadsheet saves a date in an unformatted cell as its count of days since 30 December 1899.
 * Gives 20250131 for such a count, and otherwise 0. */
int day_of_serial(const Json *cell);
/* Whether a heading names the member or a part of it. It may be typed as "Invoice Number" for the
 * key invoice_number. */
bool is_heading_of(const char *heading, const Json *member);

#endif
