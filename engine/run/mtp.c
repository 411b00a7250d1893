/* The head attends to all of a sequence, so a sequence whose step it skips gets no more drafts. */
#include "engine/run/mtp.h"

#include "engine/run/speculator.h"

/* What follows the prefix differs by sequence, so its last row repeats its own token. That one key
 * and value can only make drafts worse. */
bool mtp_sync_prefix(Batch *batch, const Buffer *prefix, size_t position) {
    if (!model_has_mtp(batch->model))
        return true;
    batch_mtp_sync_begin(batch);
    if (position < count_tokens(prefix))
        batch_mtp_sync_row(batch, batch->step.rows - 1, *token_at(prefix, position), false);
    return batch_mtp_sync(batch) != NULL;
}

static bool draft_one_more(Batch *batch, BatchSlot *const *drafters, size_t count) {
    batch_begin(batch);
    for (size_t i = 0; i < count; i++) {
        const Draft *draft = &drafters[i]->draft;
        if (!drafters[i]->sequence) /* it was withdrawn while this device worked */
            return true;
        Token last =
            draft->count > 0 ? draft->tokens[draft->count - 1] : speculator_next_token(drafters[i]);
        if (!batch_add_mtp_draft(batch, &drafters[i]->state, draft->count, last))
            return false;
    }
    const Pick *picks = batch_run_pass(batch, forward_mtp_draft);
    for (size_t i = 0; picks && i < count; i++)
        speculator_add_pick(&drafters[i]->draft, &picks[i]);
    return picks != NULL;
}

bool mtp_sync_and_draft(Running *running, DraftStats *stats, StepLoad load) {
    Batch *batch = &running->batch;
    BatchSlot *end = running->slots + running->active;
    bool is_wanted = false;
    for (const BatchSlot *slot = running->slots; slot < end; slot++)
        is_wanted |= slot->sequence && slot->sequence->ops->draft;
    if (!is_wanted || !model_has_mtp(batch->model))
        return true;
    bool is_on = draft_stats_speculator_is_on(stats);
    draft_stats_record_step(stats, batch->step.rows, is_on);
    if (!is_on) {
        for (BatchSlot *slot = running->slots; slot < end; slot++)
            slot->is_synced = false;
        return true;
    }
    BatchSlot *drafters[STEP_ROWS];
    size_t count = 0, positions = 0;
    batch_mtp_sync_begin(batch);
    for (BatchSlot *slot = running->slots; slot < end; slot++) {
        if (slot->last_row == NO_OUTPUT || slot->status != SEQUENCE_OPEN || !slot->is_synced)
            continue;
        bool will_draft = speculator_ask_caller(running, slot) && slot->draft.count == 0;
        batch_mtp_sync_row(batch, slot->last_row, speculator_next_token(slot), will_draft);
        drafters[count] = slot;
        count += will_draft;
        positions += will_draft ? slot->state.position : 0;
    }
    /* The next step is taken to be like this one. */
    size_t depth = count > 0 ? draft_stats_mtp_length(stats, count, positions / count, load) : 0;
    bool synced = batch_mtp_sync(batch) != NULL;
    for (; synced && depth > 0; depth--)
        synced = draft_one_more(batch, drafters, count);
    return synced;
}
