/* Drafts from the model's multi-token head, for sequences whose callers offer none.
 * The calls do nothing in a model without one, and fail only with the device or its memory. */
#ifndef ENGINE_RUN_MTP_H
#define ENGINE_RUN_MTP_H

#include "engine/run/draft_stats.h"
#include "engine/run/running.h"

/* After a step that brought a prefix to `position`. It is done with or without drafts, since the
 * disk cache of prefixes serves both. */
bool mtp_sync_prefix(Batch *batch, const Buffer *prefix, size_t position);
/* After a step's sequences have been sampled, and before any has ended. */
bool mtp_sync_and_draft(Running *running, DraftStats *stats, StepLoad load);
/* After a sequence has been sampled: records its draft, if the head or a drafter made it. */
void mtp_record_draft(DraftStats *stats, const BatchSlot *slot, size_t accepted, StepLoad load);

/* What a drafter does as the head does. */

/* The first that the model has yet to be fed. */
Token mtp_next_token(const BatchSlot *slot);
/* The head sees one token ahead, so it cannot draft after several forced ones. If a sequence that
 * was just sampled has one new token, this gets its caller's draft and returns true. */
bool mtp_ask_caller(const Running *running, BatchSlot *slot);
void mtp_add_pick(Draft *draft, const Pick *pick);

#endif
