/* Decides how much of a draft is worth running. A right guess saves a step's reading of weights
 * and state; a wrong one wastes its row. */
#ifndef ENGINE_RUN_DRAFT_STATS_H
#define ENGINE_RUN_DRAFT_STATS_H

#include "engine/model/cost.h"
#include "engine/run/logits.h"

typedef struct {
    Work work;
    double expert_share; /* that a row uses */
    double right[MAX_DRAFT_KINDS], tried[MAX_DRAFT_KINDS];
    /* What the multi-token head has gained, or may still lose. */
    double mtp_balance;
    bool mtp_is_on;
} DraftStats;

void draft_stats_start(DraftStats *stats, const Model *model);
/* Sets the first rates of the caller's kinds of guess, unless those have been tried already. */
void draft_stats_seed(DraftStats *stats, const double rates[MAX_DRAFT_KINDS]);

/* The step that a draft would join. */
typedef struct {
    size_t sequences;
    bool has_prompt;
} StepLoad;

/* How many tokens of the draft of a sequence of `position` tokens gain most. */
size_t draft_stats_length(const DraftStats *stats, const Draft *draft, size_t position,
                          StepLoad load);
/* Compares a draft, whether it was run or not, with the tokens that were then written. */
void draft_stats_learn(DraftStats *stats, const Draft *draft, const Token *written, size_t count);

/* Books a step of `rows`, and says whether the multi-token head should follow it. */
bool draft_stats_follows(DraftStats *stats, size_t rows);
/* Books and returns the number of tokens that the head should guess for each of `guessers`. */
size_t draft_stats_guesses(DraftStats *stats, size_t guessers, size_t position, StepLoad load);
/* Books the outcome of the head's guesses for a sequence. */
void draft_stats_settle(DraftStats *stats, size_t right, size_t wrong, size_t position,
                        StepLoad load);

#endif
