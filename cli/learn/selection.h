/* Chooses from the trials what a profile keeps, and estimates what it will do for new documents.
 *
 * A choice flatters the documents that made it. So each fold is scored under the choice and the
 * calibration that the other folds make. */
#ifndef CLI_LEARN_SELECTION_H
#define CLI_LEARN_SELECTION_H

#include "cli/learn/trials.h"

/* Starts as {0}. */
typedef struct {
    Arena arena;
    bool *kept; /* [member_count] */
    size_t kept_count;
    bool keeps_calibration;
    Scorecard expected; /* counted, with evidence */
    Buffer outcomes;    /* ExtractOutcome: of the trials that were kept, for the calibration */
} Selection;

/* Fails only for lack of memory. Free it either way. */
bool selection_make(Selection *selection, const Trials *trials, Error *error);
void selection_free(Selection *selection);

#endif
