/* Adds arriving requests to their jobs, steps the model, and reports to the HTTP threads. */
#include "cli/serve/inference.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A waiting thread wakes this often to see whether its client is still there. */
enum { POLL_NANOSECONDS = 100000000, SECOND = 1000000000 };

struct Inference {
    sem_t wakeup;
    atomic_bool is_closing;
    atomic_int expected_sequels;

    pthread_mutex_t lock;
    Completion *arrivals, **last_arrival;
    InferenceState state;

    /* Only the inference thread uses these. */
    ExtractModel *model;
    Jobs jobs;
    Completion *completions; /* oldest first */
    bool is_broken;
};

Inference *inference_new(ExtractModel *model, const ExtractProfile *profile) {
    Inference *inference = must(calloc(1, sizeof *inference));
    sem_init(&inference->wakeup, 0, 0);
    pthread_mutex_init(&inference->lock, NULL);
    inference->last_arrival = &inference->arrivals;
    inference->model = model;
    inference->jobs.profile = profile;
    return inference;
}

void inference_close(Inference *inference) {
    inference->is_closing = true;
    sem_post(&inference->wakeup);
}

void inference_free(Inference *inference) {
    for (size_t i = 0; i < MAX_JOBS; i++)
        jobs_close(&inference->jobs, &inference->jobs.places[i]);
    free(inference);
}

InferenceState inference_state(Inference *inference) {
    pthread_mutex_lock(&inference->lock);
    InferenceState state = inference->state;
    pthread_mutex_unlock(&inference->lock);
    state.is_closing = inference->is_closing;
    return state;
}

bool inference_submit(Inference *inference, Completion *completions, size_t count) {
    pthread_mutex_lock(&inference->lock);
    bool has_room = completions->is_sequel ||
                    (!inference->is_closing &&
                     inference->state.waiting + inference->state.running + count <= MAX_REQUESTS);
    for (Completion *completion = completions; has_room && completion < completions + count;
         completion++) {
        pthread_cond_init(&completion->changed, NULL);
        completion->arrived = clock_now();
        *inference->last_arrival = completion;
        inference->last_arrival = &completion->next;
        inference->state.waiting++;
        sem_post(&inference->wakeup);
    }
    pthread_mutex_unlock(&inference->lock);
    return has_room;
}

void inference_expect_sequels(Inference *inference, bool expects) {
    inference->expected_sequels += expects ? 1 : -1;
    sem_post(&inference->wakeup);
}

Stage inference_wait(Inference *inference, Completion *completion, Stage known, Buffer *text) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + POLL_NANOSECONDS;
    until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    pthread_mutex_lock(&inference->lock);
    if (completion->stage == known && completion->text.length == 0)
        pthread_cond_clockwait(&completion->changed, &inference->lock, CLOCK_MONOTONIC, &until);
    Stage stage = completion->stage;
    buffer_add(text, must_data(&completion->text), completion->text.length);
    buffer_truncate(&completion->text, 0);
    pthread_mutex_unlock(&inference->lock);
    must_data(text);
    return stage;
}

void inference_release(Inference *inference, Completion *completions, size_t count) {
    Completion *end = completions + count;
    pthread_mutex_lock(&inference->lock);
    for (Completion *completion = completions; completion < end; completion++) {
        completion->abandoned = true;
        inference->state.abandoned += completion->stage != STAGE_DONE;
    }
    for (Completion *completion = completions; completion < end; completion++)
        while (completion->stage != STAGE_DONE)
            pthread_cond_wait(&completion->changed, &inference->lock);
    pthread_mutex_unlock(&inference->lock);
    for (Completion *completion = completions; completion < end; completion++) {
        pthread_cond_destroy(&completion->changed);
        buffer_free(&completion->record);
        buffer_free(&completion->text);
    }
}

/* Once a completion is published as done, its HTTP thread may free it. */
static void publish(Inference *inference, Completion *completion, Stage stage, Buffer *text) {
    pthread_mutex_lock(&inference->lock);
    if (stage != completion->stage) {
        --*(completion->stage == STAGE_WAITING ? &inference->state.waiting
                                               : &inference->state.running);
        inference->state.running += stage == STAGE_STARTED;
    }
    if (stage != completion->stage || text->length > 0)
        pthread_cond_signal(&completion->changed);
    completion->stage = stage;
    buffer_add(&completion->text, must_data(text), text->length);
    inference->state.stats = jobs_stats(&inference->jobs);
    inference->state.is_broken = inference->is_broken;
    pthread_mutex_unlock(&inference->lock);
}

static void end_badly(Completion *completion, Ending ending) {
    completion->ending = ending;
    completion->error_code = ending == ENDED_REFUSED ? "invalid_request" : "device";
}

/* Tells the HTTP threads what is new, and drops the completions that have ended. */
static void report(Inference *inference) {
    Buffer text = {0};
    for (Completion **place = &inference->completions, *completion; (completion = *place);) {
        buffer_truncate(&text, 0);
        bool has_started = completion->queued && !extract_request_is_waiting(completion->queued);
        bool is_done = completion->abandoned || completion->error_code ||
                       (has_started && completion_advance(completion, &text));
        if (is_done && completion->queued) {
            extract_request_remove(completion->job->job, completion->queued);
            completion->job->used = completion->ended = clock_now();
        }
        if (is_done)
            *place = completion->next;
        else
            place = &completion->next;
        if (is_done || has_started)
            publish(inference, completion, is_done ? STAGE_DONE : STAGE_STARTED, &text);
    }
    buffer_free(&text);
}

static ExtractRequest *add_to_job(Completion *completion) {
    ExtractDocument view = document_view(completion->document);
    view.error_code = completion->document->error_code;
    view.error = &completion->document->error;
    ExtractRequestOptions options = completion->request->options;
    options.document = &view;
    return extract_request_add(completion->job->job, &options, &completion->error);
}

/* Adds the new requests in their order. One that needs a further job waits, with all after it,
 * until an open job is idle. */
static void queue_arrivals(Inference *inference) {
    for (Completion *completion = inference->completions; completion;
         completion = completion->next) {
        if (completion->queued || completion->abandoned)
            continue;
        OpenJob *job = jobs_find(&inference->jobs, &completion->request->key);
        if (!job) {
            job = jobs_find_idle(&inference->jobs);
            if (!job)
                return;
            if (!jobs_open(&inference->jobs, job, inference->model, completion->request,
                           &completion->error)) {
                completion->error =
                    remedy_with_flags(completion->error.code, completion->error.message);
                end_badly(completion, ENDED_REFUSED);
                continue;
            }
        }
        completion->job = job;
        completion->started = clock_now();
        completion->queued = add_to_job(completion);
        if (!completion->queued)
            end_badly(completion, ENDED_BROKEN);
    }
}

/* A step of any job advances them all. */
static void step(Inference *inference) {
    OpenJob *job = NULL;
    for (Completion *completion = inference->completions; completion;
         completion = completion->next) {
        job = job ? job : completion->job;
        if (completion->queued && extract_request_is_waiting(completion->queued))
            completion->started = clock_now();
    }
    Error error;
    if (job)
        inference->is_broken = !extract_job_step(job->job, &error);
    if (!job || !inference->is_broken)
        return;
    error = remedy_with_flags(error.code, error.message);
    note("%s", error.message);
    for (Completion *completion = inference->completions; completion;
         completion = completion->next) {
        const ExtractResult *result =
            completion->queued ? extract_request_result(completion->queued) : NULL;
        if (result && result->error_code && strcmp(result->error_code, "device") == 0) {
            completion->error = error;
            end_badly(completion, ENDED_BROKEN);
        }
    }
}

static bool is_open(const Inference *inference) {
    return !inference->is_closing || inference->expected_sequels > 0;
}

/* Waits for a request if there is none. False once the server is closing and all are done. */
static bool take_arrivals(Inference *inference) {
    if (!inference->completions && is_open(inference))
        sem_wait(&inference->wakeup);
    while (sem_trywait(&inference->wakeup) == 0)
        continue;
    Completion **end = &inference->completions;
    while (*end)
        end = &(*end)->next;
    pthread_mutex_lock(&inference->lock);
    *end = inference->arrivals;
    inference->arrivals = NULL;
    inference->last_arrival = &inference->arrivals;
    bool goes_on = inference->completions || is_open(inference);
    pthread_mutex_unlock(&inference->lock);
    return goes_on;
}

void inference_run(Inference *inference) {
    while (take_arrivals(inference)) {
        queue_arrivals(inference);
        report(inference);
        step(inference);
        report(inference);
        /* The device may have lacked the memory that idle jobs hold. */
        for (size_t i = 0; inference->is_broken && i < MAX_JOBS; i++)
            if (!job_is_busy(&inference->jobs.places[i]))
                jobs_close(&inference->jobs, &inference->jobs.places[i]);
    }
}
