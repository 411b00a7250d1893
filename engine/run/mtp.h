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

#endif
