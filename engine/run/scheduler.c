/* Continuous batching over a shared prefix. */
#include "engine/run/scheduler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/run/admission.h"
#include "engine/run/mtp.h"
#include "engine/run/snapshot.h"
#include "kernels/clock.h"

bool scheduler_open(Scheduler *scheduler, const Model *model, const Setting *setting,
                    size_t capacity, size_t memory) {
    scheduler->setting = setting;
    scheduler->memory = memory;
    scheduler->share = capacity;
    payoff_start(&scheduler->payoff, model);
    scheduler->batch.model = scheduler->batch.pool.model = model;
    if (!admission_join(scheduler, capacity))
        return false;
    scheduler->sequences = calloc(capacity, sizeof *scheduler->sequences);
    bool opened = scheduler->sequences != NULL;
    while (opened && scheduler->capacity < capacity)
        opened = sampler_open(&scheduler->sequences[scheduler->capacity++].sampler,
                              setting->grammar, setting->tokenizer);
    return opened;
}

void scheduler_close(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->capacity; i++) {
        state_free(&scheduler->batch.pool, &scheduler->sequences[i].state);
        sampler_close(&scheduler->sequences[i].sampler);
    }
    free(scheduler->sequences);
    buffer_free(&scheduler->draft_scratch);
    state_free(&scheduler->batch.pool, &scheduler->prefix);
    pool_free(&scheduler->batch.pool);
    admission_leave(scheduler);
}

/* Ends the sequence unless its answer is still open. */
static bool settle(Scheduler *scheduler, Sequence *sequence, AnswerStatus status, Error *error) {
    const Sampler *sampler = &sequence->sampler;
    if (placement_has_failed(&scheduler->batch.model->placement)) /* as a row was fetched */
        return placement_fail(scheduler->batch.model, error);
    if (status == ANSWER_OPEN)
        return true;
    if (status == ANSWER_FAILED)
        return fail(error, "%s", sampler->why.message);
    if (!request_finish(sequence->request, scheduler->setting, sampler, status, error))
        return false;
    scheduler->stats.sampled_tokens += sampler->sampled;
    scheduler->stats.forced_tokens += count_tokens(&sampler->tokens) - sampler->sampled;
    state_clear(&scheduler->batch.pool, &sequence->state);
    sequence->request = NULL;
    return true;
}

/* Moves ended sequences behind the others, which keep their order. */
static void close_ranks(Scheduler *scheduler) {
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->active; i++) {
        if (!scheduler->sequences[i].request)
            continue;
        Sequence ended = scheduler->sequences[kept];
        scheduler->sequences[kept++] = scheduler->sequences[i];
        if (!ended.request)
            scheduler->sequences[i] = ended;
    }
    scheduler->active = kept;
}

static bool has_room(const Scheduler *scheduler, const Request *request) {
    size_t active = scheduler->active;
    return (active == 0 || (active < scheduler->capacity && active < scheduler->share &&
                            !scheduler->sequences[active - 1].is_preempted)) &&
           admission_allows(scheduler, request, 0);
}

/* Lets a new or a preempted sequence continue from the prefix. */
static bool start_sequence(Scheduler *scheduler, Sequence *sequence) {
    sequence->prompt_fed = sequence->answer_fed = 0;
    sequence->has_guess = sequence->is_preempted = false;
    sequence->is_followed = true;
    return state_fork(&scheduler->batch.pool, &sequence->state, &scheduler->prefix);
}

static bool admit(Scheduler *scheduler, Request *request, Error *error) {
    Sequence *sequence = &scheduler->sequences[scheduler->active];
    sequence->request = request;
    if (!start_sequence(scheduler, sequence))
        return placement_fail(scheduler->batch.model, error);
    if (scheduler->stats.documents++ > 0)
        scheduler->stats.reused_tokens += scheduler->prefix.position;
    const Reading *reading = scheduler->setting->plain ? NULL : &request->reading;
    if (!settle(scheduler, sequence,
                sampler_start(&sequence->sampler, reading, request->max_tokens), error))
        return false;
    scheduler->active += sequence->request != NULL;
    return true;
}

void scheduler_guess(Scheduler *scheduler, Sequence *sequence) {
    double start = clock_seconds();
    draft_guess(&sequence->draft, &sequence->sampler, &sequence->request->reading,
                &scheduler->draft_scratch);
    scheduler->stats.draft_seconds += clock_seconds() - start;
    sequence->has_guess = true;
}

static bool add_draft(Scheduler *scheduler, Sequence *sequence) {
    const Draft *draft = &sequence->draft;
    if (!sequence->has_guess)
        scheduler_guess(scheduler, sequence);
    sequence->has_guess = false;
    size_t length =
        payoff_length(&scheduler->payoff, draft, sequence->state.position, scheduler->company);
    /* The other answers' own tokens come first. */
    size_t room = batch_fit(&scheduler->batch, SIZE_MAX) / scheduler->company.sequences;
    for (size_t i = 0; i < length && i < room && scheduler->spare_outputs > 0; i++) {
        bool is_output = draft_needs_logits(draft, i);
        if (!batch_add_draft(&scheduler->batch, &sequence->state, draft->tokens[i], is_output))
            return false;
        scheduler->spare_outputs -= is_output;
        sequence->drafted++;
    }
    return true;
}

/* Adds as many of the sequence's unfed tokens as fit, and asks for logits after the last of all. */
static bool add_sequence(Scheduler *scheduler, Sequence *sequence) {
    Batch *batch = &scheduler->batch;
    const Buffer *prompt = &sequence->request->tokens;
    const Buffer *answer = &sequence->sampler.tokens;
    size_t prompt_left = count_tokens(prompt) - sequence->prompt_fed;
    size_t left = prompt_left + count_tokens(answer) - sequence->answer_fed;
    size_t count = batch_fit(batch, left);
    size_t from_prompt = batch_fit(batch, prompt_left);
    sequence->output = count == left ? batch->step.output_count : NO_OUTPUT;
    sequence->last_row = count > 0 ? batch->step.rows + count - 1 : NO_OUTPUT;
    sequence->drafted = 0;
    sequence->draft.count = sequence->has_guess ? sequence->draft.count : 0;
    if (count == 0)
        return true;

    Token tokens[MAX_STEP_ROWS];
    memcpy(tokens, token_at(prompt, sequence->prompt_fed), from_prompt * sizeof *tokens);
    if (count > from_prompt)
        memcpy(tokens + from_prompt, token_at(answer, sequence->answer_fed),
               (count - from_prompt) * sizeof *tokens);
    sequence->prompt_fed += from_prompt;
    sequence->answer_fed += count - from_prompt;
    scheduler->stats.prompt_tokens += from_prompt;
    return batch_add(batch, &sequence->state, tokens, count, count == left, from_prompt) &&
           (count < left || scheduler->no_draft || add_draft(scheduler, sequence));
}

static Company expect_company(const Scheduler *scheduler, const Request *waiting) {
    const Sequence *newest = scheduler->sequences + scheduler->active;
    bool reading =
        scheduler->active > 0 && newest[-1].prompt_fed < count_tokens(&newest[-1].request->tokens);
    bool starting = waiting && has_room(scheduler, waiting);
    return (Company){scheduler->active + starting, reading || starting};
}

/* Prompts are fed oldest first, so the sequences that are answering come before the others. */
static bool fill_step(Scheduler *scheduler, Request **waiting, Error *error) {
    scheduler->company = expect_company(scheduler, *waiting);
    scheduler->spare_outputs = DRAFT_OUTPUTS;
    for (size_t i = 0; i < scheduler->active; i++) {
        Sequence *sequence = &scheduler->sequences[i];
        if (sequence->is_preempted && !admission_allows(scheduler, sequence->request,
                                                        count_tokens(&sequence->sampler.tokens)))
            break;
        if ((sequence->is_preempted && !start_sequence(scheduler, sequence)) ||
            !add_sequence(scheduler, sequence))
            return placement_fail(scheduler->batch.model, error);
    }
    for (; *waiting && batch_fit(&scheduler->batch, 1) > 0; *waiting = (*waiting)->next) {
        if ((*waiting)->done)
            continue;
        if (!has_room(scheduler, *waiting))
            break;
        if (!admit(scheduler, *waiting, error))
            return false;
        if (!(*waiting)->done &&
            !add_sequence(scheduler, &scheduler->sequences[scheduler->active - 1]))
            return placement_fail(scheduler->batch.model, error);
    }
    scheduler->reserved = 0;
    return true;
}

static bool has_prefix(const Scheduler *scheduler) {
    return scheduler->prefix.position == count_tokens(&scheduler->setting->prefix);
}

static bool add_prefix(Scheduler *scheduler, Error *error) {
    const Buffer *prefix = &scheduler->setting->prefix;
    size_t fed = scheduler->prefix.position;
    size_t count = batch_fit(&scheduler->batch, count_tokens(prefix) - fed);
    scheduler->stats.prompt_tokens += count;
    return batch_add(&scheduler->batch, &scheduler->prefix, token_at(prefix, fed), count, 0,
                     count) ||
           placement_fail(scheduler->batch.model, error);
}

static const float *output_row(const void *batch, size_t output) {
    return batch_logits(batch, output);
}

static AnswerStatus sample_output(Scheduler *scheduler, Sequence *sequence, const Pick *picks,
                                  size_t output) {
    Logits logits = {&picks[output], scheduler->batch.model->shape->vocabulary, output_row,
                     &scheduler->batch, output};
    double start = clock_seconds();
    AnswerStatus status = sampler_next(&sequence->sampler, &logits);
    scheduler->stats.grammar_seconds += clock_seconds() - start;
    if (status == ANSWER_FAILED && !isfinite(picks[output].log_sum_exp))
        placement_explain_nan(&scheduler->batch.model->placement, &sequence->sampler.why);
    return status;
}

/* Samples on through the draft's rows for as long as the sampler writes the draft's tokens. */
static AnswerStatus sample_sequence(Scheduler *scheduler, Sequence *sequence, const Pick *picks) {
    const Buffer *tokens = &sequence->sampler.tokens;
    const Draft *draft = &sequence->draft;
    size_t output = sequence->output;
    size_t accepted = 0;
    AnswerStatus status = sample_output(scheduler, sequence, picks, output);
    for (; status == ANSWER_OPEN && accepted < sequence->drafted; accepted++) {
        size_t next = sequence->answer_fed + accepted;
        bool is_last = next + 1 == count_tokens(tokens);
        bool is_output = draft_needs_logits(draft, accepted);
        if (*token_at(tokens, next) != draft->tokens[accepted] || (is_last && !is_output))
            break;
        output += is_output;
        if (is_last)
            status = sample_output(scheduler, sequence, picks, output);
    }
    payoff_learn(&scheduler->payoff, draft, token_at(tokens, sequence->answer_fed),
                 count_tokens(tokens) - sequence->answer_fed);
    mtp_settle(scheduler, sequence, accepted);
    sequence->last_row += accepted;
    state_settle(&sequence->state, sequence->drafted, accepted);
    sequence->answer_fed += accepted;
    scheduler->stats.drafted_tokens += sequence->drafted;
    scheduler->stats.accepted_tokens += accepted;
    return status;
}

static bool sample(Scheduler *scheduler, const Pick *picks, Error *error) {
    for (size_t i = 0; i < scheduler->active; i++) {
        Sequence *sequence = &scheduler->sequences[i];
        sequence->status = sequence->output == NO_OUTPUT
                               ? ANSWER_OPEN
                               : sample_sequence(scheduler, sequence, picks);
    }
    if (scheduler->active > 0 && !mtp_follow_step(scheduler))
        return placement_fail(scheduler->batch.model, error);
    for (size_t i = 0; i < scheduler->active; i++)
        if (!settle(scheduler, &scheduler->sequences[i], scheduler->sequences[i].status, error))
            return false;
    close_ranks(scheduler);
    return true;
}

const Pick *scheduler_run(Scheduler *scheduler, const Pick *(*pass)(Batch *batch)) {
    if (scheduler->turn)
        pthread_mutex_unlock(scheduler->turn);
    const Pick *picks = pass(&scheduler->batch);
    if (scheduler->turn)
        pthread_mutex_lock(scheduler->turn);
    return picks;
}

bool scheduler_step(Scheduler *scheduler, Request **waiting, Error *error) {
    ExtractStats *stats = &scheduler->stats;
    Batch *batch = &scheduler->batch;
    while (*waiting && (*waiting)->done)
        *waiting = (*waiting)->next;
    if (!admission_plan_step(scheduler, *waiting))
        return true;
    if (!admission_lend_activations(scheduler))
        return placement_fail(batch->model, error);

    double start = clock_seconds();
    size_t prompt_before = stats->prompt_tokens;
    batch_begin(batch);
    const Buffer *prefix = &scheduler->setting->prefix;
    if (scheduler->prefix.position == 0 && !scheduler->no_snapshot &&
        snapshot_load(&batch->pool, &scheduler->prefix, prefix))
        stats->reused_tokens += scheduler->prefix.position;
    bool had_prefix = has_prefix(scheduler);
    if (!(had_prefix ? fill_step(scheduler, waiting, error) : add_prefix(scheduler, error)))
        return false;
    if (batch->step.rows == 0) /* the schema forced whole answers */
        return true;
    const Pick *picks = scheduler_run(scheduler, batch_run);
    if (!picks || (!had_prefix && !mtp_follow_prefix(scheduler)))
        return placement_fail(batch->model, error);
    if (!had_prefix && has_prefix(scheduler) && !scheduler->no_snapshot)
        snapshot_store(batch->model, &scheduler->prefix, prefix);
    double prefill = (clock_seconds() - start) * (double)(stats->prompt_tokens - prompt_before) /
                     batch->step.rows;
    bool sampled = sample(scheduler, picks, error);
    stats->steps++;
    stats->prefill_seconds += prefill;
    stats->decode_seconds += clock_seconds() - start - prefill;
    return sampled;
}
