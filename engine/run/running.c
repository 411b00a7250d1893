/* Moves sequences into and out of a device's slots. */
#include "engine/run/running.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "engine/memory/budget.h"

/* Releases the free pages, and the recurrent states that unused slots keep for reuse. */
static void release_unused(void *context) {
    Running *running = context;
    for (size_t i = running->active; i < running->slot_count; i++)
        state_free(&running->batch.pool, &running->slots[i].state);
    pool_trim(&running->batch.pool);
}

bool running_fit_groups(Running *running) {
    size_t capacity = 0;
    for (const SequenceGroup *group = running->waiting->groups; group; group = group->next)
        capacity = group->batch > capacity ? group->batch : capacity;
    if (capacity > running->slot_count) {
        BatchSlot *slots = realloc(running->slots, capacity * sizeof *slots);
        if (!slots)
            return false;
        memset(slots + running->slot_count, 0, (capacity - running->slot_count) * sizeof *slots);
        running->slots = slots;
        running->slot_count = capacity;
    }
    running->capacity = capacity;
    return true;
}

static void limit_pool(Batch *batch) {
    batch->pool.limit =
        budget_bytes(batch->model) - model_charge(batch->model, batch->activations.bytes);
}

bool running_fit_activations(Running *running) {
    Batch *batch = &running->batch;
    /* Sequences of several groups may be in flight beyond a capacity that has shrunk. */
    size_t places = running->capacity > running->active ? running->capacity : running->active;
    /* The budget shrinks when a vision tower is loaded. */
    limit_pool(batch);
    if (running->outputs == places + DRAFT_OUTPUTS ||
        (running->outputs > places + DRAFT_OUTPUTS && batch_steps_in_flight(batch) > 0))
        return true;
    if (running->outputs > 0)
        activations_free(batch->model, &batch->activations);
    release_unused(running);
    bool allocated = activations_alloc(batch->model, places + DRAFT_OUTPUTS, &batch->activations);
    running->outputs = allocated ? places + DRAFT_OUTPUTS : 0;
    limit_pool(batch);
    batch->pool.reclaim = release_unused;
    batch->pool.reclaim_context = running;
    return allocated;
}

void running_close(Running *running) {
    release_unused(running);
    free(running->slots);
    batch_close(&running->batch);
}

static void occupy(Running *running, BatchSlot *slot, Sequence *sequence) {
    waiting_remove(running->waiting, sequence);
    sequence->group->running++;
    sequence->group->devices[running->device].running++;
    *slot = (BatchSlot){sequence, slot->state, .output = NO_OUTPUT, .last_row = NO_OUTPUT,
                        .is_synced = sequence->ops->draft != NULL};
}

void running_hand_over(Running *running, BatchSlot *slot, Sequence *follower) {
    bool is_synced = slot->is_synced;
    images_release(&slot->images, &running->batch.pool, true);
    occupy(running, slot, follower);
    state_rewind(&running->batch.pool, &slot->state);
    slot->prompt_fed = count_tokens(&follower->prompt) - 1;
    slot->is_synced &= is_synced;
    follower->group->stats.reused_tokens += slot->prompt_fed;
}

void running_keep_last_token(const Running *running, BatchSlot *slot) {
    if (running->batch.model->slot_bytes > 0 || count_tokens(slot->sequence->answer) == 0)
        return;
    slot->state.checkpoint = slot->state.position++;
    slot->prompt_fed++;
    slot->sequence->group->stats.reused_tokens++;
}

BatchSlot *running_add(Running *running, Sequence *sequence) {
    SequenceGroup *group = sequence->group;
    BatchSlot *slot = &running->slots[running->active++];
    occupy(running, slot, sequence);
    return state_fork(&running->batch.pool, &slot->state, running_prefix(running, group)) ? slot
                                                                                          : NULL;
}

static Sequence *vacate(Running *running, BatchSlot *slot) {
    Sequence *sequence = slot->sequence;
    sequence->group->running--;
    sequence->group->devices[running->device].running--;
    slot->sequence = NULL;
    slot->output = slot->last_row = NO_OUTPUT;
    return sequence;
}

void running_remove(Running *running, BatchSlot *slot) {
    Sequence *sequence = vacate(running, slot);
    sequence_unlink(sequence);
    sequence->group->stats.sampled_tokens += sequence->sampled;
    sequence->group->stats.forced_tokens += count_tokens(sequence->answer) - sequence->sampled;
}

void running_compact(Running *running) {
    size_t kept = 0;
    for (size_t i = 0; i < running->active; i++) {
        BatchSlot *slot = &running->slots[i];
        images_release(&slot->images, &running->batch.pool, !slot->sequence);
        if (!slot->sequence) {
            state_clear(&running->batch.pool, &slot->state);
        } else if (kept++ < i) {
            BatchSlot unused = running->slots[kept - 1];
            running->slots[kept - 1] = *slot;
            *slot = unused;
        }
    }
    running->active = kept;
}

void running_preempt(Running *running) {
    BatchSlot *slot = &running->slots[--running->active];
    images_release(&slot->images, &running->batch.pool, true);
    state_free(&running->batch.pool, &slot->state);
    waiting_insert(running->waiting, vacate(running, slot), running->waiting->first);
}

void running_draft(const Running *running, BatchSlot *slot) {
    Sequence *sequence = slot->sequence;
    double start = clock_seconds();
    sequence->ops->draft(sequence, &slot->draft);
    sequence->group->stats.draft_seconds +=
        (clock_seconds() - start) / (double)running->device_count;
    slot->has_draft = true;
}
