/* Continuous batching over shared prefixes. */
#include "engine/run/scheduler.h"

#include <math.h>
#include <string.h>

#include "base/os/clock.h"
#include "engine/memory/placement.h"
#include "engine/run/admission.h"
#include "engine/run/blocks.h"
#include "engine/run/mtp.h"
#include "engine/run/prefix_cache.h"
#include "engine/run/speculator.h"

static bool device_fail(const Scheduler *scheduler, Error *error) {
    return placement_fail(scheduler->running.batch.model, error);
}

static Sequence *next_sequence(Scheduler *scheduler) {
    Running *running = &scheduler->running;
    return running->active == 0 || running->active < scheduler->share ? admission_next(running)
                                                                      : NULL;
}

/* Takes the prefix from the disk cache, if it is not in memory. */
static bool has_prefix(Running *running, SequenceGroup *group) {
    State *prefix = running_prefix(running, group);
    if (prefix->position == 0 && !group->no_prefix_cache &&
        prefix_cache_load(&running->batch.pool, prefix, &group->prefix))
        group->stats.reused_tokens += prefix->position;
    return prefix->position == count_tokens(&group->prefix);
}

/* A prefix has steps of its own. */
static bool step_prefix(Scheduler *scheduler, SequenceGroup *group, Error *error) {
    Running *running = &scheduler->running;
    Batch *batch = &running->batch;
    State *prefix = running_prefix(running, group);
    double start = clock_seconds();
    size_t count = batch_fit(batch, count_tokens(&group->prefix) - prefix->position);
    if (!batch_add(batch, prefix, token_at(&group->prefix, prefix->position), count, 0, count) ||
        !batch_run(batch) || !mtp_sync_prefix(batch, &group->prefix, prefix->position))
        return device_fail(scheduler, error);
    if (prefix->position == count_tokens(&group->prefix) && !group->no_prefix_cache)
        prefix_cache_store(batch->model, prefix, &group->prefix);
    group->stats.steps++;
    group->stats.prompt_tokens += count;
    group->stats.prefill_seconds += (clock_seconds() - start) / (double)running->device_count;
    return true;
}

static void start_sequence(const Running *running, BatchSlot *slot, Error *error) {
    Sequence *sequence = slot->sequence;
    SequenceGroup *group = sequence->group;
    GroupDevice *device = &group->devices[running->device];
    group->stats.documents += !sequence->is_continuation;
    group->stats.reused_tokens += device->has_forked ? device->prefix.position : 0;
    device->has_forked = sequence->has_started = true;
    slot->status = sequence->ops->start(sequence, error);
}

/* Ends the slot's sequence unless it is still open. */
static bool finish_if_done(Scheduler *scheduler, BatchSlot *slot, Error *error) {
    Sequence *sequence = slot->sequence;
    if (placement_has_failed(&scheduler->running.batch.model->placement)) /* as a row was fetched */
        return device_fail(scheduler, error);
    if (!sequence || slot->status != SEQUENCE_DONE)
        return slot->status != SEQUENCE_FAILED;
    Sequence *follower = slot->state.checkpoint > 0 ? sequence->follower : NULL;
    running_remove(&scheduler->running, slot);
    if (follower)
        running_hand_over(&scheduler->running, slot, follower);
    scheduler->running.finishing = slot;
    bool is_finished = sequence->ops->finish(sequence, error);
    scheduler->running.finishing = NULL;
    if (!is_finished) {
        sequence->ops->interrupt(sequence, INTERRUPTED_BY_FAILURE);
        return false;
    }
    if (!slot->sequence)
        return true;
    start_sequence(&scheduler->running, slot, error);
    running_keep_last_token(&scheduler->running, slot);
    return finish_if_done(scheduler, slot, error);
}

static bool add_draft(Scheduler *scheduler, BatchSlot *slot) {
    Batch *batch = &scheduler->running.batch;
    const Draft *draft = &slot->draft;
    if (!slot->has_draft)
        running_draft(&scheduler->running, slot);
    slot->has_draft = false;
    size_t length =
        draft_stats_length(&scheduler->draft_stats, draft, slot->state.position, scheduler->load);
    /* The other answers' own tokens come first. */
    size_t room = batch_fit(batch, SIZE_MAX) / scheduler->load.sequences;
    for (size_t i = 0; i < length && i < room && scheduler->spare_outputs > 0; i++) {
        bool is_output = draft_needs_logits(draft, i);
        if (!batch_add_draft(batch, &slot->state, draft->tokens[i], is_output))
            return false;
        scheduler->spare_outputs -= is_output;
        slot->drafted++;
    }
    return true;
}

/* Adds as many of the sequence's unfed tokens as fit, and asks for logits after the last of all. */
static bool add_tokens(Scheduler *scheduler, BatchSlot *slot) {
    Batch *batch = &scheduler->running.batch;
    Sequence *sequence = slot->sequence;
    size_t prompt_left = count_tokens(&sequence->prompt) - slot->prompt_fed;
    size_t left = prompt_left + count_tokens(sequence->answer) - slot->answer_fed;
    /* A follower goes on from before the prompt's last token. To copy a recurrent slot as it is
     * there, a step has to end there. */
    bool copies_slot = sequence->follower && batch->model->slot_bytes > 0;
    bool pauses = (copies_slot || !sequence->has_started) && prompt_left > 1;
    if (batch->model->slot_bytes == 0 && prompt_left > 0)
        slot->state.checkpoint = slot->state.position + prompt_left - 1;
    if (copies_slot && prompt_left == 1 && slot->state.checkpoint < slot->state.position &&
        !state_checkpoint(&batch->pool, &slot->state))
        return false;
    size_t count = batch_fit(batch, pauses ? prompt_left - 1 : left);
    size_t from_prompt = count < prompt_left ? count : prompt_left;
    slot->output = count > 0 && count == left ? batch->step.output_count : NO_OUTPUT;
    slot->last_row = count > 0 ? batch->step.rows + count - 1 : NO_OUTPUT;
    slot->drafted = 0;
    slot->draft.count = slot->has_draft ? slot->draft.count : 0;
    if (count == 0)
        return true;

    Token tokens[MAX_STEP_ROWS];
    size_t first_row = batch->step.rows;
    memcpy(tokens, token_at(&sequence->prompt, slot->prompt_fed), from_prompt * sizeof *tokens);
    if (count > from_prompt)
        memcpy(tokens + from_prompt, token_at(sequence->answer, slot->answer_fed),
               (count - from_prompt) * sizeof *tokens);
    slot->prompt_fed += from_prompt;
    slot->answer_fed += count - from_prompt;
    bool added = batch_add(batch, &slot->state, tokens, count, count == left, from_prompt) &&
                 images_feed(&slot->images, batch, &slot->state, sequence) &&
                 (count < left || !sequence->ops->draft || add_draft(scheduler, slot));
    GroupDevice *device = &sequence->group->devices[scheduler->running.device];
    device->step.rows += batch->step.rows - first_row;
    device->step.prompt_rows += from_prompt;
    return added;
}

/* Other sequences need not wait for one to start: it can do so while the device reads its prompt,
 * whose last token is then left for the next step. Images are needed before that. */
static bool starts_later(const Running *running, const Sequence *sequence) {
    return batch_leaves_host_free(&running->batch) && running->active > 1 &&
           !sequence->group->is_benchmark && sequence->images.length == 0 &&
           count_tokens(&sequence->prompt) > 1;
}

static bool admit(Scheduler *scheduler, Sequence *sequence, Error *error) {
    BatchSlot *slot = running_add(&scheduler->running, sequence);
    if (!slot)
        return device_fail(scheduler, error);
    if (!images_check(scheduler->running.batch.model, sequence, error))
        return false;
    if (!sequence->has_started && !starts_later(&scheduler->running, sequence))
        start_sequence(&scheduler->running, slot, error);
    if (!finish_if_done(scheduler, slot, error))
        return false;
    scheduler->running.active -= !slot->sequence;
    if (slot->sequence)
        return add_tokens(scheduler, slot) || device_fail(scheduler, error);
    state_clear(&scheduler->running.batch.pool, &slot->state);
    return true;
}

/* Prompts are fed oldest first, so the sequences that are answering come before the others. */
static bool fill_step(Scheduler *scheduler, bool has_next, Error *error) {
    Running *running = &scheduler->running;
    size_t stages = model_stages(running->batch.model);
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next)
        group->devices[running->device].step = (GroupRows){0};
    bool in_prompt = false;
    if (running->active > 0) {
        const BatchSlot *newest = &running->slots[running->active - 1];
        in_prompt = newest->prompt_fed < count_tokens(&newest->sequence->prompt);
    }
    scheduler->load =
        (StepLoad){(running->active + has_next + stages - 1) / stages, in_prompt || has_next};
    scheduler->spare_outputs = DRAFT_OUTPUTS;
    for (size_t i = 0; i < running->active; i++)
        if ((stages == 1 || flights_admit(&scheduler->flights, &running->slots[i])) &&
            !add_tokens(scheduler, &running->slots[i]))
            return device_fail(scheduler, error);
    for (Sequence *next; batch_fit(&running->batch, 1) > 0 && (next = next_sequence(scheduler)) &&
                         has_prefix(running, next->group);)
        if (!admit(scheduler, next, error))
            return false;
    return true;
}

/* What the host can do while the device works. */
static bool work_ahead(Running *running, Error *error) {
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        Sequence *sequence = slot->sequence;
        if (sequence && !sequence->has_started) {
            slot->state.checkpoint = 0; /* the state has yet to reach it */
            start_sequence(running, slot, error);
        }
        if (slot->status == SEQUENCE_FAILED)
            return false;
        if (sequence && slot->output != NO_OUTPUT && sequence->ops->look_ahead)
            sequence->ops->look_ahead(sequence);
    }
    return true;
}

static const float *output_row(const void *batch, size_t output) {
    return batch_logits(batch, output);
}

static bool gather_output(const void *batch, size_t output, const Token *tokens, size_t count,
                          float *out) {
    return batch_gather(batch, output, tokens, count, out);
}

static SequenceStatus choose(const Running *running, Sequence *sequence, const Pick *picks,
                             size_t output, Error *error) {
    const Model *model = running->batch.model;
    if (!isfinite(picks[output].log_sum_exp)) {
        error_set_as(error, EXTRACT_ERROR_DAMAGED_MODEL,
                     "the model computed a value that is not a number; its file or its packed "
                     "copy is damaged: fetch it again, or try without the cache");
        placement_explain_nan(model, error);
        return SEQUENCE_FAILED;
    }
    Logits logits = {&picks[output], model->shape->vocabulary, output_row,
                     gather_output,  &running->batch,          output};
    size_t known = count_tokens(sequence->answer);
    double start = clock_seconds();
    SequenceStatus status = sequence->ops->choose(sequence, &logits, error);
    sequence->sampled += count_tokens(sequence->answer) > known;
    sequence->group->stats.grammar_seconds +=
        (clock_seconds() - start) / (double)running->device_count;
    return status;
}

/* Verifies a draft: samples each of its rows in turn, until the answer departs from it. */
static SequenceStatus verify(Scheduler *scheduler, BatchSlot *slot, const Pick *picks,
                             Error *error) {
    Sequence *sequence = slot->sequence;
    const Buffer *tokens = sequence->answer;
    const Draft *draft = &slot->draft;
    size_t output = slot->output;
    size_t accepted = 0;
    SequenceStatus status = choose(&scheduler->running, sequence, picks, output, error);
    for (; status == SEQUENCE_OPEN && accepted < slot->drafted; accepted++) {
        size_t next = slot->answer_fed + accepted;
        bool is_last = next + 1 == count_tokens(tokens);
        bool is_output = draft_needs_logits(draft, accepted);
        if (next == count_tokens(tokens) || *token_at(tokens, next) != draft->tokens[accepted] ||
            (is_last && !is_output))
            break;
        output += is_output;
        if (is_last)
            status = choose(&scheduler->running, sequence, picks, output, error);
    }
    if (draft->count > 0)
        draft_stats_learn(&scheduler->draft_stats, draft, token_at(tokens, slot->answer_fed),
                          count_tokens(tokens) - slot->answer_fed);
    speculator_record_draft(&scheduler->draft_stats, slot, accepted, scheduler->load);
    slot->last_row += accepted;
    state_accept_drafts(&slot->state, slot->drafted, accepted);
    slot->answer_fed += accepted;
    sequence->group->stats.drafted_tokens += slot->drafted;
    sequence->group->stats.accepted_tokens += accepted;
    return status;
}

static bool sample(Scheduler *scheduler, const Pick *picks, Error *error) {
    Running *running = &scheduler->running;
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        if (slot->output != NO_OUTPUT)
            slot->status = verify(scheduler, slot, picks, error);
        if (slot->status == SEQUENCE_FAILED)
            return finish_if_done(scheduler, slot, error);
    }
    if (!mtp_sync_and_draft(running, &scheduler->draft_stats, scheduler->load) ||
        !blocks_draft(running, &scheduler->draft_stats, scheduler->load))
        return device_fail(scheduler, error);
    for (size_t i = 0; i < running->active; i++)
        if (!finish_if_done(scheduler, &running->slots[i], error))
            return false;
    return true;
}

/* Shares the step's time between the groups, and between prompts and answers, by rows. */
static void record_step_time(const Running *running, size_t rows, double forward, double total) {
    double share = 1 / ((double)rows * (double)running->device_count);
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next) {
        const GroupRows *own = &group->devices[running->device].step;
        double prefill = forward * share * (double)own->prompt_rows;
        group->stats.steps += own->rows > 0;
        group->stats.prompt_tokens += own->prompt_rows;
        group->stats.prefill_seconds += prefill;
        group->stats.decode_seconds += total * share * (double)own->rows - prefill;
    }
}

static void end_late_sequences(Running *running, double seconds) {
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        Sequence *sequence = slot->sequence;
        if (!sequence)
            continue;
        sequence->seconds += seconds;
        if (sequence->timeout_seconds > 0 && sequence->seconds >= sequence->timeout_seconds) {
            running_remove(running, slot);
            sequence->ops->interrupt(sequence, INTERRUPTED_BY_TIMEOUT);
        }
    }
}

/* A step has no rows if the answers were whole from the start, or are paused or in flight. */
static bool launch_step(Scheduler *scheduler, bool has_next, Error *error) {
    Batch *batch = &scheduler->running.batch;
    if (!fill_step(scheduler, has_next, error))
        return false;
    if (batch->step.rows == 0)
        return true;
    blocks_plan_step(&scheduler->running, &scheduler->draft_stats);
    return batch_launch(batch) || device_fail(scheduler, error);
}

static bool finish_step(Scheduler *scheduler, double start, Error *error) {
    Running *running = &scheduler->running;
    size_t rows = running->batch.step.rows;
    bool has_worked = !batch_leaves_host_free(&running->batch) || work_ahead(running, error);
    const Pick *picks = batch_wait(&running->batch);
    if (!picks)
        return device_fail(scheduler, error);
    double forward = clock_seconds() - start;
    if (!has_worked || !sample(scheduler, picks, error))
        return false;
    double total = clock_seconds() - start;
    record_step_time(running, rows, forward, total);
    end_late_sequences(running, total);
    running_compact(running);
    return true;
}

static bool step_sequences(Scheduler *scheduler, bool has_next, Error *error) {
    double start = clock_seconds();
    return launch_step(scheduler, has_next, error) &&
           (scheduler->running.batch.step.rows == 0 || finish_step(scheduler, start, error));
}

static bool land_step(Scheduler *scheduler, double start, Error *error) {
    if (!batch_land(&scheduler->running.batch))
        return device_fail(scheduler, error);
    flights_arrive(&scheduler->flights, &scheduler->running);
    return finish_step(scheduler, start, error);
}

static bool step_stages(Scheduler *scheduler, bool has_next, Error *error) {
    Running *running = &scheduler->running;
    Flights *flights = &scheduler->flights;
    double start = clock_seconds();
    for (;;) {
        flights_begin_step(flights, running);
        if (!launch_step(scheduler, has_next, error))
            return false;
        if (running->batch.step.rows == 0)
            break;
        flights_depart(flights, running);
        if (flights_count(flights) == model_stages(running->batch.model))
            break;
        running_compact(running);
        batch_begin(&running->batch);
        has_next = next_sequence(scheduler) != NULL;
    }
    return flights_count(flights) == 0 || land_step(scheduler, start, error);
}

void scheduler_drop_steps(Scheduler *scheduler) {
    batch_drop_steps(&scheduler->running.batch);
    scheduler->flights = (Flights){0};
}

bool scheduler_step(Scheduler *scheduler, Error *error) {
    Running *running = &scheduler->running;
    running_compact(running);
    admission_keep_budget(running);
    Sequence *next = next_sequence(scheduler);
    scheduler->was_idle = !next && running->active == 0;
    if (scheduler->was_idle)
        return true;
    if (!running_fit_activations(running))
        return device_fail(scheduler, error);
    batch_begin(&running->batch);
    bool is_ready = next && has_prefix(running, next->group);
    /* A long prefix takes turns with the answers. */
    scheduler->ran_prefix = next && !is_ready && (running->active == 0 || !scheduler->ran_prefix);
    if (!scheduler->ran_prefix)
        return (running->batch.model->pipeline ? step_stages : step_sequences)(scheduler, is_ready,
                                                                               error);
    /* It waits until the steps in flight have landed. */
    scheduler->ran_prefix = flights_count(&scheduler->flights) == 0;
    return scheduler->ran_prefix ? step_prefix(scheduler, next->group, error)
                                 : land_step(scheduler, clock_seconds(), error);
}
