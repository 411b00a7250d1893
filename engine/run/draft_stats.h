/* Decides how much of a draft is worth running. An accepted token saves a step's reading of weights
 * and state; a rejected one wastes its row. */
#ifndef ENGINE_RUN_DRAFT_STATS_H
#define ENGINE_RUN_DRAFT_STATS_H

#include "engine/model/cost.h"
#include "engine/run/logits.h"

typedef struct {
    Work work, drafter;
    double operations_per_byte;
    double expert_share; /* that a row uses */
    double full_rows;    /* that keep the device as busy as reading the weights does */
    double right[MAX_DRAFT_KINDS], tried[MAX_DRAFT_KINDS];
    /* The speculator's credit: the cost that it saved, less its own. */
    double balance;
    bool speculator_is_on;
} DraftStats;

void draft_stats_start(DraftStats *stats, const Model *model);
/* Sets the initial acceptance rates of the caller's kinds of draft that have none yet. */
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

/* Whether the speculator has credit for the next step. */
bool draft_stats_speculator_is_on(DraftStats *stats);
/* Records a step of `rows`, and whether they were fed to it. */
void draft_stats_record_step(DraftStats *stats, size_t rows, bool is_fed);
/* Returns how many tokens a multi-token head should draft for each of `drafters` sequences, and
 * records their cost. */
size_t draft_stats_mtp_length(DraftStats *stats, size_t drafters, size_t position, StepLoad load);
/* The same for a drafter, which guesses up to `most` tokens in one pass. */
size_t draft_stats_block_length(DraftStats *stats, size_t drafters, size_t most, size_t position,
                                StepLoad load);
/* Records how many of the speculator's drafts for a sequence were accepted and rejected. */
void draft_stats_record_outcome(DraftStats *stats, size_t right, size_t wrong, size_t position,
                                StepLoad load);

#endif
