/* Starts, extends and records a speculator's drafts. */
#include "engine/run/speculator.h"

Token speculator_next_token(const BatchSlot *slot) {
    const Buffer *prompt = &slot->sequence->prompt;
    return slot->prompt_fed < count_tokens(prompt)
               ? *token_at(prompt, slot->prompt_fed)
               : *token_at(slot->sequence->answer, slot->answer_fed);
}

bool speculator_ask_caller(const Running *running, BatchSlot *slot) {
    if (slot->output == NO_OUTPUT || count_tokens(slot->sequence->answer) != slot->answer_fed + 1)
        return false;
    running_draft(running, slot);
    return true;
}

void speculator_add_pick(Draft *draft, const Pick *pick) {
    draft->tokens[draft->count] = pick->tokens[0] < 0 ? 0 : pick->tokens[0];
    draft->kinds[draft->count++] = DRAFT_BY_SPECULATOR;
}

void speculator_record_draft(DraftStats *stats, const BatchSlot *slot, size_t accepted,
                             StepLoad load) {
    if (slot->draft.count == 0 || slot->draft.kinds[0] != DRAFT_BY_SPECULATOR)
        return;
    draft_stats_record_outcome(stats, accepted, slot->drafted - accepted, slot->state.position,
                               load);
    slot->sequence->group->stats.mtp_drafted_tokens += slot->drafted;
    slot->sequence->group->stats.mtp_accepted_tokens += accepted;
}
