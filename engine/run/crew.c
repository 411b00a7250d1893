/* With several devices, a thread drives each. The threads take turns on the host, so that they may
 * share the tokenizer, the grammar and the documents; only their waits for the devices overlap. */
#include "engine/run/crew.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/clock.h"

/* A round ends with devices waiting for the slowest step, so while documents queue it goes on for
 * this many steps of each. */
enum { ROUND_STEPS = 16 };

typedef struct {
    Crew *crew;
    Request **waiting;
    pthread_mutex_t turn;
    size_t steps, unstarted; /* the devices that have yet to finish a step */
    bool has_failed;
    Error *error;
} Round;

typedef struct {
    Round *round;
    Scheduler *scheduler;
    pthread_t thread;
    bool has_thread;
} Shift;

bool crew_gather(Crew *crew, const Model *model) {
    size_t count = 1;
    while ((model = model->next))
        count++;
    crew->schedulers = calloc(count, sizeof *crew->schedulers);
    crew->count = crew->schedulers ? count : 0;
    return crew->schedulers != NULL;
}

void crew_close(Crew *crew) {
    for (size_t i = 0; i < crew->count; i++)
        if (crew->schedulers[i].setting)
            scheduler_close(&crew->schedulers[i]);
    free(crew->schedulers);
}

static size_t in_flight(const Crew *crew) {
    size_t count = 0;
    for (size_t i = 0; i < crew->count; i++)
        count += crew->schedulers[i].active;
    return count;
}

size_t crew_room(const Crew *crew) {
    size_t batches = crew->count > 1 ? 2 * crew->count : 1; /* half of them to last a round */
    return batches * crew->schedulers[0].capacity - in_flight(crew);
}

static Sequence *find(const Scheduler *scheduler, const Request *request) {
    for (size_t i = 0; i < scheduler->active; i++)
        if (scheduler->sequences[i].request == request)
            return &scheduler->sequences[i];
    return NULL;
}

const Sequence *crew_find(const Crew *crew, const Request *request) {
    const Sequence *sequence = NULL;
    for (size_t i = 0; i < crew->count && !sequence; i++)
        sequence = find(&crew->schedulers[i], request);
    return sequence;
}

/* The others keep their order. */
static void withdraw(Scheduler *scheduler, Sequence *sequence) {
    size_t tokens = sequence->sampler.tokens.length / sizeof(Token);
    sequence->request->result.answer_tokens = tokens;
    scheduler->stats.sampled_tokens += sequence->sampler.sampled;
    scheduler->stats.forced_tokens += tokens - sequence->sampler.sampled;
    state_clear(&scheduler->batch.pool, &sequence->state);
    sequence->request = NULL;
    Sequence ended = *sequence;
    Sequence *last = &scheduler->sequences[--scheduler->active];
    memmove(sequence, sequence + 1, (size_t)(last - sequence) * sizeof *sequence);
    *last = ended;
}

void crew_withdraw(Crew *crew, const Request *request) {
    for (size_t i = 0; i < crew->count; i++) {
        Sequence *sequence = find(&crew->schedulers[i], request);
        if (sequence)
            withdraw(&crew->schedulers[i], sequence);
    }
}

static bool timed_step(Scheduler *scheduler, Request **waiting, Error *error) {
    double start = clock_seconds();
    if (!scheduler_step(scheduler, waiting, error))
        return false;
    double seconds = clock_seconds() - start;
    for (size_t i = scheduler->active; i-- > 0;)
        if (request_spend(scheduler->sequences[i].request, seconds))
            withdraw(scheduler, &scheduler->sequences[i]);
    return true;
}

static size_t count_queued(const Round *round) {
    size_t count = 0;
    for (const Request *request = *round->waiting; request; request = request->next)
        count += !request->done;
    return count;
}

static bool goes_on(const Round *round, const Scheduler *scheduler) {
    bool has_queue = count_queued(round) > 0;
    return !scheduler->is_blocked && (has_queue || scheduler->active > 0) &&
           (round->unstarted > 0 || (has_queue && round->steps < ROUND_STEPS * round->crew->count));
}

/* Each device keeps an equal share in flight. A faster one finishes more, and so takes more. */
static void *work(void *argument) {
    Round *round = ((Shift *)argument)->round;
    Scheduler *scheduler = ((Shift *)argument)->scheduler;
    size_t devices = round->crew->count;
    pthread_mutex_lock(&round->turn);
    scheduler->turn = &round->turn;
    for (bool is_first = true; !round->has_failed && (is_first || goes_on(round, scheduler));
         is_first = false) {
        Error error;
        scheduler->share = (in_flight(round->crew) + count_queued(round) + devices - 1) / devices;
        if (!timed_step(scheduler, round->waiting, &error) && !round->has_failed) {
            round->has_failed = true;
            *round->error = error;
        }
        round->steps++;
        round->unstarted -= is_first;
    }
    scheduler->turn = NULL;
    pthread_mutex_unlock(&round->turn);
    return NULL;
}

static bool run_round(Crew *crew, Request **waiting, Error *error) {
    Round round = {crew, waiting, PTHREAD_MUTEX_INITIALIZER, .unstarted = crew->count,
                   .error = error};
    Shift shifts[MAX_GPUS];
    size_t count = crew->count;
    for (size_t i = 0; i < count; i++) {
        shifts[i] = (Shift){&round, &crew->schedulers[i], .has_thread = false};
        shifts[i].has_thread =
            i > 0 && pthread_create(&shifts[i].thread, NULL, work, &shifts[i]) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (shifts[i].has_thread)
            pthread_join(shifts[i].thread, NULL);
        else
            work(&shifts[i]);
    }
    return !round.has_failed;
}

static void add_stats(ExtractStats *sum, const ExtractStats *part, double weight) {
    _Static_assert(sizeof *sum == 14 * sizeof(size_t), "a field is not added");
    sum->documents += part->documents;
    sum->steps += part->steps;
    sum->prompt_tokens += part->prompt_tokens;
    sum->reused_tokens += part->reused_tokens;
    sum->sampled_tokens += part->sampled_tokens;
    sum->forced_tokens += part->forced_tokens;
    sum->drafted_tokens += part->drafted_tokens;
    sum->accepted_tokens += part->accepted_tokens;
    sum->mtp_drafted_tokens += part->mtp_drafted_tokens;
    sum->mtp_accepted_tokens += part->mtp_accepted_tokens;
    sum->prefill_seconds += part->prefill_seconds * weight;
    sum->decode_seconds += part->decode_seconds * weight;
    sum->grammar_seconds += part->grammar_seconds * weight;
    sum->draft_seconds += part->draft_seconds * weight;
}

bool crew_step(Crew *crew, Request **waiting, Error *error) {
    bool stepped = crew->count > 1 ? run_round(crew, waiting, error)
                                   : timed_step(crew->schedulers, waiting, error);
    crew->stats = (ExtractStats){0};
    for (size_t i = 0; i < crew->count; i++)
        add_stats(&crew->stats, &crew->schedulers[i].stats, 1.0 / (double)crew->count);
    return stepped;
}
