/* Drafts from the model's DFlash drafter, for sequences whose callers offer none worth running.
 * The calls do nothing in a model without one. */
#ifndef ENGINE_RUN_BLOCKS_H
#define ENGINE_RUN_BLOCKS_H

#include "engine/run/draft_stats.h"
#include "engine/run/running.h"

/* Before a step of sequences is launched: decides whether it feeds the drafter. A prefix always
 * does, since the disk cache serves jobs with and without drafts. */
void blocks_plan_step(Running *running, DraftStats *stats);
/* After its sequences have been sampled, and before any has ended. Fails only with the device or
 * its memory. */
bool blocks_draft(Running *running, DraftStats *stats, StepLoad load);

/* The parts of that. After batch_begin, adds the block that follows a state: its next token, and
 * `count` masks with an output each. False without memory. */
bool batch_add_block(Batch *batch, State *state, Token next, size_t count);

#endif
