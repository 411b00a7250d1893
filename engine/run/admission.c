/* Each job claims the bytes of its prefix and of its running sequences. The claims of all jobs stay
 * within the budget, and pages and slots that nothing claims are released when memory runs short.
 */
#include "engine/run/admission.h"

#include "engine/memory/usage.h"

enum {
    /* A sequence copies the prefix's last page, and runs drafts and guesses past its tokens. */
    EXTRA_TOKENS = PAGE_TOKENS + 2 * MAX_DRAFTS,
    /* A job that is blocked for this many steps, in which no other job ran, takes their memory:
     * the caller is not stepping them. */
    MOST_BLOCKED_STEPS = 1024,
};

static Usage *usage_of(const Scheduler *scheduler) {
    return scheduler->batch.model->usage;
}

/* Preempted sequences come after the running ones. */
static size_t count_running(const Scheduler *scheduler) {
    size_t count = scheduler->active;
    while (count > 0 && scheduler->sequences[count - 1].is_preempted)
        count--;
    return count;
}

static bool is_busy(const Scheduler *scheduler) {
    return scheduler->reserved > 0 || count_running(scheduler) > 0;
}

/* Counts on an answer as long as its document, until it is longer. */
static size_t request_claim(const Scheduler *scheduler, const Request *request, size_t written) {
    size_t prompt = count_tokens(&request->tokens);
    size_t expected = prompt < request->max_tokens ? prompt : request->max_tokens;
    size_t needed = written + EXTRA_TOKENS;
    return state_bytes(scheduler->batch.model, prompt + (expected > needed ? expected : needed));
}

static size_t sequence_claim(const Scheduler *scheduler, const Sequence *sequence) {
    return request_claim(scheduler, sequence->request, count_tokens(&sequence->sampler.tokens));
}

static size_t running_claim(const Scheduler *scheduler) {
    size_t bytes = 0;
    for (size_t i = count_running(scheduler); i-- > 0;)
        bytes += sequence_claim(scheduler, &scheduler->sequences[i]);
    return bytes;
}

static size_t job_claim(const Scheduler *scheduler) {
    if (scheduler->prefix.position == 0 && !is_busy(scheduler))
        return 0;
    size_t sequences = count_running(scheduler) ? running_claim(scheduler) : scheduler->reserved;
    return sequences +
           state_bytes(scheduler->batch.model, count_tokens(&scheduler->setting->prefix));
}

static size_t outputs_of(const Scheduler *scheduler) {
    return scheduler->capacity + DRAFT_OUTPUTS;
}

/* Whether `more` bytes fit beside the claims of the busy jobs, and if asked of the idle ones. */
static bool fits(const Scheduler *scheduler, size_t more, bool with_idle) {
    const Usage *usage = usage_of(scheduler);
    const Model *model = scheduler->batch.model;
    size_t outputs =
        outputs_of(scheduler) > usage->outputs ? outputs_of(scheduler) : usage->outputs;
    size_t bytes = more + activations_bytes(model, model->backend->step_rows, outputs);
    for (const Scheduler *job = usage->schedulers; job; job = job->next)
        bytes += with_idle || is_busy(job) ? job_claim(job) : 0;
    return bytes <= budget_bytes(model);
}

static void release_unclaimed(const Model *model) {
    for (Scheduler *job = model->usage->schedulers; job; job = job->next) {
        for (size_t i = job->active; i < job->capacity; i++)
            if (!job->sequences[i].request)
                state_free(&job->batch.pool, &job->sequences[i].state);
        pool_trim(&job->batch.pool);
    }
}

static bool resize_activations(const Model *model, size_t outputs) {
    Usage *usage = model->usage;
    if (usage->activations.memory)
        activations_free(model, &usage->activations);
    release_unclaimed(model);
    bool resized = outputs == 0 || activations_alloc(model, outputs, &usage->activations);
    usage->outputs = resized ? outputs : 0;
    return resized;
}

bool admission_join(Scheduler *scheduler, size_t capacity) {
    Usage *usage = usage_of(scheduler);
    scheduler->batch.pool.reclaim = release_unclaimed;
    scheduler->next = usage->schedulers;
    usage->schedulers = scheduler;
    return scheduler->next || resize_activations(scheduler->batch.model, capacity + DRAFT_OUTPUTS);
}

void admission_leave(Scheduler *scheduler) {
    Usage *usage = usage_of(scheduler);
    Scheduler **link = &usage->schedulers;
    while (*link != scheduler)
        link = &(*link)->next;
    *link = scheduler->next;
    if (usage->blocked == scheduler)
        usage->blocked = NULL;
    if (!usage->schedulers)
        resize_activations(scheduler->batch.model, 0);
}

static void preempt_newest(Scheduler *scheduler) {
    Sequence *sequence = &scheduler->sequences[count_running(scheduler) - 1];
    state_free(&scheduler->batch.pool, &sequence->state);
    sequence->is_preempted = true;
    sequence->output = sequence->last_row = NO_OUTPUT;
}

/* Gives up what is cheapest to compute again. False if only the job's first sequence is left. */
static bool evict(Scheduler *scheduler) {
    Usage *usage = usage_of(scheduler);
    Scheduler *busy = NULL;
    for (Scheduler *job = usage->schedulers; job; job = job->next) {
        if (job == scheduler)
            continue;
        if (is_busy(job)) {
            busy = job;
        } else if (job->prefix.position > 0) {
            state_free(&job->batch.pool, &job->prefix);
            return true;
        }
    }
    if (count_running(scheduler) > 1)
        preempt_newest(scheduler);
    else if (busy && count_running(busy) > 0)
        preempt_newest(busy);
    else if (busy)
        busy->reserved = 0;
    else if (usage->outputs > outputs_of(scheduler))
        resize_activations(scheduler->batch.model, 0);
    else
        return false;
    return true;
}

static bool must_wait(const Scheduler *scheduler) {
    const Usage *usage = usage_of(scheduler);
    if (usage->blocked_steps >= MOST_BLOCKED_STEPS)
        return false;
    if (usage->blocked && usage->blocked != scheduler)
        return true;
    for (const Scheduler *job = usage->schedulers; job; job = job->next)
        if (job != scheduler && is_busy(job))
            return !fits(scheduler, 0, false);
    return false;
}

bool admission_plan_step(Scheduler *scheduler, const Request *waiting) {
    Usage *usage = usage_of(scheduler);
    bool was_busy = is_busy(scheduler);
    scheduler->reserved = count_running(scheduler) > 0 ? 0
                          : scheduler->active > 0 ? sequence_claim(scheduler, scheduler->sequences)
                          : waiting               ? request_claim(scheduler, waiting, 0)
                                                  : 0;
    scheduler->is_blocked = !was_busy && is_busy(scheduler) && must_wait(scheduler);
    if (scheduler->is_blocked) {
        scheduler->reserved = 0;
        usage->blocked = usage->blocked ? usage->blocked : scheduler;
        usage->blocked_steps++;
        return false;
    }
    if (usage->blocked == scheduler || usage->blocked_steps >= MOST_BLOCKED_STEPS)
        usage->blocked = NULL;
    if (!is_busy(scheduler))
        return false;
    usage->blocked_steps = 0;
    while (!fits(scheduler, 0, true) && evict(scheduler))
        continue;
    return true;
}

bool admission_lend_activations(Scheduler *scheduler) {
    const Usage *usage = usage_of(scheduler);
    if (usage->outputs < outputs_of(scheduler) &&
        !resize_activations(scheduler->batch.model, outputs_of(scheduler)))
        return false;
    scheduler->batch.activations = usage->activations;
    return true;
}

bool admission_allows(const Scheduler *scheduler, const Request *request, size_t answer_tokens) {
    size_t more = request_claim(scheduler, request, answer_tokens);
    if (count_running(scheduler) == 0)
        return more <= scheduler->reserved;
    return !usage_of(scheduler)->blocked && running_claim(scheduler) + more <= scheduler->memory &&
           fits(scheduler, more, true);
}
