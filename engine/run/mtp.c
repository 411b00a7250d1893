/* The head attends to all of a sequence, so a sequence whose step it skips gets no more drafts. */
#include "engine/run/mtp.h"

/* What follows the prefix differs by sequence, so its last row repeats its own token. That one key
 * and value can only make guesses worse. */
bool mtp_follow_prefix(Batch *batch, const Buffer *prefix, size_t position) {
    if (!model_can_guess(batch->model))
        return true;
    batch_follow_begin(batch);
    if (position < count_tokens(prefix))
        batch_follow_row(batch, batch->step.rows - 1, *token_at(prefix, position), false);
    return batch_follow(batch) != NULL;
}

static Token next_token(const BatchSlot *slot) {
    const Buffer *prompt = &slot->sequence->prompt;
    return slot->prompt_fed < count_tokens(prompt)
               ? *token_at(prompt, slot->prompt_fed)
               : *token_at(slot->sequence->answer, slot->answer_fed);
}

/* The head sees one token ahead, so it cannot guess after several forced ones. */
static bool needs_guess(const Running *running, BatchSlot *slot) {
    if (slot->output == NO_OUTPUT || count_tokens(slot->sequence->answer) != slot->answer_fed + 1)
        return false;
    running_draft(running, slot);
    return slot->draft.count == 0;
}

static bool guess_one_more(Batch *batch, BatchSlot *const *guessers, size_t count) {
    batch_begin(batch);
    for (size_t i = 0; i < count; i++) {
        const Draft *draft = &guessers[i]->draft;
        if (!guessers[i]->sequence) /* it was withdrawn while this device worked */
            return true;
        Token last = draft->count > 0 ? draft->tokens[draft->count - 1] : next_token(guessers[i]);
        if (!batch_add_guess(batch, &guessers[i]->state, draft->count, last))
            return false;
    }
    const Pick *picks = batch_guess(batch);
    for (size_t i = 0; picks && i < count; i++) {
        Draft *draft = &guessers[i]->draft;
        draft->tokens[draft->count] = picks[i].tokens[0] < 0 ? 0 : picks[i].tokens[0];
        draft->kinds[draft->count++] = DRAFT_BY_MTP;
    }
    return picks != NULL;
}

bool mtp_follow_step(Running *running, DraftStats *stats, StepLoad load) {
    Batch *batch = &running->batch;
    BatchSlot *end = running->slots + running->active;
    bool is_wanted = false;
    for (const BatchSlot *slot = running->slots; slot < end; slot++)
        is_wanted |= slot->sequence && slot->sequence->ops->draft;
    if (!is_wanted || !model_can_guess(batch->model))
        return true;
    if (!draft_stats_follows(stats, batch->step.rows)) {
        for (BatchSlot *slot = running->slots; slot < end; slot++)
            slot->is_followed = false;
        return true;
    }
    BatchSlot *guessers[STEP_ROWS];
    size_t count = 0, positions = 0;
    batch_follow_begin(batch);
    for (BatchSlot *slot = running->slots; slot < end; slot++) {
        if (slot->last_row == NO_OUTPUT || slot->status != SEQUENCE_OPEN || !slot->is_followed)
            continue;
        bool guesses = needs_guess(running, slot);
        batch_follow_row(batch, slot->last_row, next_token(slot), guesses);
        guessers[count] = slot;
        count += guesses;
        positions += guesses ? slot->state.position : 0;
    }
    /* The next step is taken to be like this one. */
    size_t depth = count > 0 ? draft_stats_guesses(stats, count, positions / count, load) : 0;
    bool followed = batch_follow(batch) != NULL;
    for (; followed && depth > 0; depth--)
        followed = guess_one_more(batch, guessers, count);
    return followed;
}

void mtp_settle(DraftStats *stats, const BatchSlot *slot, size_t accepted, StepLoad load) {
    if (slot->draft.count == 0 || slot->draft.kinds[0] != DRAFT_BY_MTP)
        return;
    draft_stats_settle(stats, accepted, slot->drafted - accepted, slot->state.position, load);
    slot->sequence->group->stats.mtp_drafted_tokens += slot->drafted;
    slot->sequence->group->stats.mtp_accepted_tokens += accepted;
}
