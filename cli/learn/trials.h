/* The model's results for each training document: without a profile, and with one that was fitted
 * to the other folds. */
#ifndef CLI_LEARN_TRIALS_H
#define CLI_LEARN_TRIALS_H

#include "cli/learn/training_set.h"
#include "cli/score/scorecard.h"

typedef enum { TRIAL_NONE, TRIAL_FITTED, TRIALS } Trial;

/* Starts as {0}. */
typedef struct {
    TrainingSet *set;
    Arena arena;
    ExtractProfile *profiles[FOLDS];
    ExtractResult (*results)[TRIALS]; /* [set->count] */
    Scorecard cards[TRIALS];          /* counted */
    ExtractStats stats;
} Trials;

/* Fits the folds' profiles, which needs no model. Free the trials even after a failure. */
bool trials_fit(Trials *trials, TrainingSet *set, Error *error);
/* With the session's model. A document that fails is named on stderr, and is no failure. */
bool trials_run(Trials *trials, Error *error);
void trials_free(Trials *trials);

/* Adds the record of a training document's result to the card. */
void trials_score(Scorecard *card, const Document *document, const ExtractResult *result);

#endif
