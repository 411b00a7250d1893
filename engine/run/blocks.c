/* The drafter attends to all of a sequence, so one whose step it skips gets no more drafts. */
#include "engine/run/blocks.h"

#include "engine/model/drafter.h"
#include "engine/run/speculator.h"

/* A long prompt can use up the drafter's credit before its answer begins. So a sequence that was
 * fed while the drafter was on is fed further, until a block for it is not worth running. */
void blocks_plan_step(Running *running, DraftStats *stats) {
    Batch *batch = &running->batch;
    if (!batch->model->drafter)
        return;
    bool is_on = draft_stats_speculator_is_on(stats), feeds = false;
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        if (!slot->sequence || slot->last_row == NO_OUTPUT)
            continue;
        slot->expects_block |= is_on;
        slot->is_synced &= slot->expects_block;
        feeds |= slot->is_synced;
    }
    draft_stats_record_step(stats, batch->step.rows, feeds);
    batch->activations.tap = feeds ? drafter_tap : NULL;
}

bool batch_add_block(Batch *batch, State *state, Token next, size_t count) {
    Token tokens[1 + MAX_DRAFTS] = {next};
    for (size_t i = 1; i <= count; i++)
        tokens[i] = (Token)batch->model->drafter->model.shape->drafter.mask;
    if (!batch_add_beside(batch, state, state->position, tokens, 1 + count, count))
        return false;
    batch->runs[batch->step.run_count - 1].visible = (uint32_t)(state->position + 1 + count);
    return true;
}

static bool run_blocks(Batch *batch, BatchSlot *const *slots, size_t count, size_t length) {
    batch_begin(batch);
    for (size_t i = 0; i < count; i++) {
        slots[i]->draft.count = 0;
        if (!batch_add_block(batch, &slots[i]->state, speculator_next_token(slots[i]), length))
            return false;
    }
    const Pick *picks = batch_run_pass(batch, drafter_forward);
    for (size_t i = 0; picks && i < count * length; i++)
        speculator_add_pick(&slots[i / length]->draft, &picks[i]);
    return picks != NULL;
}

bool blocks_draft(Running *running, DraftStats *stats, StepLoad load) {
    const Drafter *drafter = running->batch.model->drafter;
    if (!drafter)
        return true;
    /* The next step can verify no more than DRAFT_OUTPUTS tokens. */
    BatchSlot *slots[DRAFT_OUTPUTS];
    size_t count = 0, positions = 0;
    for (BatchSlot *slot = running->slots;
         slot < running->slots + running->active && count < DRAFT_OUTPUTS; slot++) {
        if (slot->status != SEQUENCE_OPEN || !slot->is_synced ||
            !speculator_ask_caller(running, slot) ||
            draft_stats_length(stats, &slot->draft, slot->state.position, load) > 0)
            continue;
        slots[count++] = slot;
        positions += slot->state.position;
    }
    if (count == 0)
        return true;
    size_t most = DRAFT_OUTPUTS / count < MAX_DRAFTS ? DRAFT_OUTPUTS / count : MAX_DRAFTS;
    size_t masks = drafter->model.shape->drafter.block - 1;
    size_t length = draft_stats_block_length(stats, count, masks < most ? masks : most,
                                             positions / count, load);
    for (size_t i = 0; i < count; i++)
        slots[i]->expects_block = length > 0;
    return length == 0 || run_blocks(&running->batch, slots, count, length);
}
