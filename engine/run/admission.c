/* Each prefix and each running sequence claims the bytes that it is expected to reach. */
#include "engine/run/admission.h"

#include "engine/memory/budget.h"

/* A sequence copies the prefix's last page, and runs its own and a speculator's drafts past its
 * tokens. */
enum { EXTRA_TOKENS = PAGE_TOKENS + 2 * MAX_DRAFTS };

/* Counts on an answer as long as its prompt, until it is longer. */
static size_t sequence_claim(const Running *running, const Sequence *sequence) {
    size_t prompt = count_tokens(&sequence->prompt);
    size_t expected = prompt < sequence->max_tokens ? prompt : sequence->max_tokens;
    size_t needed = count_tokens(sequence->answer) + EXTRA_TOKENS;
    if (sequence->group->is_benchmark)
        expected = needed = sequence->max_tokens;
    const Model *model = running->batch.model;
    return state_bytes(model, prompt + (expected > needed ? expected : needed)) +
           (sequence->follower ? model->slot_bytes : 0);
}

static size_t running_claim(const Running *running) {
    size_t bytes = 0;
    for (const BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        if (slot->sequence)
            bytes += sequence_claim(running, slot->sequence);
        if (slot->sequence && slot->prompt_fed < count_tokens(&slot->sequence->prompt))
            bytes += images_claim(running->batch.model, slot->sequence);
    }
    return bytes;
}

static bool is_in_use(const Running *running, const SequenceGroup *group,
                      const SequenceGroup *wanted) {
    return group == wanted || group->devices[running->device].running > 0;
}

/* Whether `sequences` bytes fit beside the activations and the prefixes that are in use, and if
 * asked the others too. */
static bool fits(const Running *running, size_t sequences, const SequenceGroup *wanted,
                 bool with_unused) {
    const Model *model = running->batch.model;
    size_t bytes = sequences + budget_batch_bytes(model, running->capacity);
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next)
        if (count_tokens(&group->prefix) > 0 &&
            (is_in_use(running, group, wanted) ||
             (with_unused && running_prefix(running, group)->position > 0)))
            bytes += state_bytes(model, count_tokens(&group->prefix));
    return bytes <= budget_bytes(model);
}

static void evict_prefixes(Running *running, size_t sequences, const SequenceGroup *wanted) {
    for (SequenceGroup *group = running->waiting->groups;
         group && !fits(running, sequences, wanted, true); group = group->next)
        if (!is_in_use(running, group, wanted))
            state_free(&running->batch.pool, running_prefix(running, group));
}

void admission_keep_budget(Running *running) {
    while (running->active > 1 && !fits(running, running_claim(running), NULL, false))
        running_preempt(running);
    if (running->active > 0)
        evict_prefixes(running, running_claim(running), NULL);
}

static bool has_place(const Running *running, const SequenceGroup *group) {
    return group->devices[running->device].running < group->batch &&
           !(group->is_benchmark && running->device > 0);
}

static bool may_start(const Running *running, Sequence *sequence) {
    return !sequence->leader && has_place(running, sequence->group) &&
           (!sequence->ops->is_ready || sequence->ops->is_ready(sequence));
}

Sequence *admission_next(Running *running) {
    Sequence *sequence = running->active < running->capacity ? running->waiting->first : NULL;
    while (sequence && !may_start(running, sequence))
        sequence = sequence->next;
    if (!sequence)
        return NULL;
    const SequenceGroup *group = sequence->group;
    size_t others = running_claim(running);
    size_t bytes =
        others + sequence_claim(running, sequence) + images_claim(running->batch.model, sequence);
    bool leaves_slack = group->is_benchmark || bytes <= running->batch.model->budget.in_flight;
    if (others > 0 && !(leaves_slack && fits(running, bytes, group, false)))
        return NULL;
    evict_prefixes(running, bytes, group);
    return sequence;
}

size_t admission_prompt_rows(const Running *running, size_t enough) {
    size_t rows = 0, places = running->active, bytes = running_claim(running);
    for (const Sequence *sequence = running->waiting->first;
         sequence && places < running->capacity && rows < enough; sequence = sequence->next) {
        if (sequence->leader)
            continue;
        bytes += sequence_claim(running, sequence);
        if (places++ > 0 && !sequence->group->is_benchmark &&
            bytes > running->batch.model->budget.in_flight)
            break;
        rows += count_tokens(&sequence->prompt);
    }
    return rows;
}
