/* What the two kinds of speculator share. A speculator is the network that drafts where a caller
 * does not: a model's multi-token head (mtp.h), or its DFlash drafter (blocks.h). */
#ifndef ENGINE_RUN_SPECULATOR_H
#define ENGINE_RUN_SPECULATOR_H

#include "engine/run/draft_stats.h"
#include "engine/run/running.h"

/* The first that the model has yet to be fed. */
Token speculator_next_token(const BatchSlot *slot);
/* A speculator sees one token ahead, so it cannot draft after several forced ones. If a sequence
 * that was just sampled has one new token, this gets its caller's draft and returns true. */
bool speculator_ask_caller(const Running *running, BatchSlot *slot);
void speculator_add_pick(Draft *draft, const Pick *pick);
/* After a sequence has been sampled: records its draft, if a speculator made it. */
void speculator_record_draft(DraftStats *stats, const BatchSlot *slot, size_t accepted,
                             StepLoad load);

#endif
