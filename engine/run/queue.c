/* With several devices, a thread drives each. The threads hold one lock except while they wait for
 * their devices, so that callbacks never run at the same time. */
#include "engine/run/queue.h"

#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "engine/memory/placement.h"
#include "engine/run/scheduler.h"

/* A round ends with devices waiting for the slowest step, so while sequences queue it goes on for
 * this many steps of each. */
enum { MAX_ROUND_STEPS = 16 };

struct Queue {
    WaitingList waiting;
    size_t device_count;
    Scheduler schedulers[];
};

typedef struct {
    Queue *queue;
    Mutex lock;
    size_t steps, unstarted; /* the devices that have yet to finish a step */
    bool has_failed;
    Error *error;
} Round;

typedef struct {
    Round *round;
    Scheduler *scheduler;
    Thread thread;
    bool has_thread;
} Worker;

static Queue *queue_new(const Model *model) {
    size_t count = 0;
    for (const Model *copy = model; copy; copy = copy->next)
        count++;
    Queue *queue = calloc(1, sizeof *queue + count * sizeof(Scheduler));
    for (size_t i = 0; queue && i < count; i++, model = model->next) {
        Scheduler *scheduler = &queue->schedulers[queue->device_count++];
        scheduler->running.batch.model = scheduler->running.batch.pool.model = model;
        scheduler->running.waiting = &queue->waiting;
        scheduler->running.device = i;
        scheduler->running.device_count = count;
        scheduler->share = SIZE_MAX;
        draft_stats_start(&scheduler->draft_stats, model);
    }
    return queue;
}

bool queue_open_group(Model *model, SequenceGroup *group, Error *error) {
    if (!model->queue && !(model->queue = queue_new(model)))
        return fail_memory(error);
    Queue *queue = model->queue;
    group->next = queue->waiting.groups;
    queue->waiting.groups = group;
    for (size_t i = 0; i < queue->device_count; i++) {
        Running *running = &queue->schedulers[i].running;
        if (group->draft_rates)
            draft_stats_seed(&queue->schedulers[i].draft_stats, group->draft_rates);
        /* Beside other groups, the activations grow once a step has made room for them. */
        if (!running_fit_groups(running) || (!group->next && !running_fit_activations(running))) {
            placement_fail(running->batch.model, error);
            queue_close_group(model, group);
            return false;
        }
    }
    return true;
}

void queue_close_group(Model *model, SequenceGroup *group) {
    Queue *queue = model->queue;
    SequenceGroup **place = &queue->waiting.groups;
    while (*place != group)
        place = &(*place)->next;
    *place = group->next;
    for (size_t i = 0; i < queue->device_count; i++) {
        Running *running = &queue->schedulers[i].running;
        running_compact(running);
        state_free(&running->batch.pool, running_prefix(running, group));
        running_fit_groups(running);
        if (!queue->waiting.groups)
            running_close(running);
    }
    if (!queue->waiting.groups) {
        free(queue);
        model->queue = NULL;
    }
}

bool queue_has_room(const Model *model, const SequenceGroup *group) {
    size_t devices = model->queue->device_count;
    size_t batches = devices > 1 ? 2 * devices : 1; /* half of them to last a round */
    return group->waiting + group->running < batches * group->batch;
}

void queue_submit(Model *model, Sequence *sequence) {
    Queue *queue = model->queue;
    waiting_insert(&queue->waiting, sequence, NULL);
    for (size_t i = 0; sequence->repeats_prompt && i < queue->device_count; i++) {
        Running *running = &queue->schedulers[i].running;
        BatchSlot *slot = running->finishing;
        if (slot && slot->sequence)
            sequence_follow(sequence, slot->sequence);
        else if (slot && slot->state.checkpoint > 0)
            running_hand_over(running, slot, sequence);
    }
}

void queue_withdraw(Model *model, Sequence *sequence) {
    Queue *queue = model->queue;
    sequence_unlink(sequence);
    if (sequence->is_waiting)
        waiting_remove(&queue->waiting, sequence);
    for (size_t i = 0; i < queue->device_count; i++) {
        Running *running = &queue->schedulers[i].running;
        for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++)
            if (slot->sequence == sequence)
                running_remove(running, slot);
    }
}

static bool goes_on(const Round *round, const Scheduler *scheduler) {
    bool has_waiting = round->queue->waiting.count > 0;
    return (has_waiting || scheduler->running.active > 0) &&
           (round->unstarted > 0 ||
            (has_waiting && round->steps < MAX_ROUND_STEPS * round->queue->device_count));
}

/* Each device keeps an equal share in flight. A faster one finishes more, and so takes more. */
static size_t equal_share(const Queue *queue) {
    size_t count = queue->waiting.count + queue->schedulers[0].running.active, devices = 1;
    for (; devices < queue->device_count; devices++)
        count += queue->schedulers[devices].running.active;
    return (count + devices - 1) / devices;
}

static void *work(void *argument) {
    Round *round = ((Worker *)argument)->round;
    Scheduler *scheduler = ((Worker *)argument)->scheduler;
    mutex_lock(&round->lock);
    scheduler->running.batch.lock = &round->lock;
    for (bool is_first = true; !round->has_failed && (is_first || goes_on(round, scheduler));
         is_first = false) {
        Error error;
        scheduler->share = equal_share(round->queue);
        if (!scheduler_step(scheduler, &error) && !round->has_failed) {
            round->has_failed = true;
            *round->error = error;
        }
        round->steps++;
        round->unstarted -= is_first;
        /* An idle device would otherwise keep the lock from those that have yet to step. */
        if (scheduler->running.active == 0 && !scheduler->ran_prefix)
            break;
    }
    scheduler->running.batch.lock = NULL;
    mutex_unlock(&round->lock);
    return NULL;
}

static bool run_round(Queue *queue, Error *error) {
    size_t count = queue->device_count;
    Round round = {queue, MUTEX_INIT, .unstarted = count, .error = error};
    Worker workers[MAX_GPUS];
    for (size_t i = 0; i < count; i++) {
        workers[i] = (Worker){&round, &queue->schedulers[i], .has_thread = false};
        workers[i].has_thread = i > 0 && thread_start(&workers[i].thread, work, &workers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (workers[i].has_thread)
            thread_join(workers[i].thread);
        else
            work(&workers[i]);
    }
    return !round.has_failed;
}

/* A prefix may have been left half computed, so none is kept. */
static void interrupt_all(Running *running) {
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        Sequence *sequence = slot->sequence;
        if (!sequence)
            continue;
        running_remove(running, slot);
        sequence->ops->interrupt(sequence, INTERRUPTED_BY_FAILURE);
    }
    running_compact(running);
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next)
        state_free(&running->batch.pool, running_prefix(running, group));
}

/* Keeps the caller's loop from spinning while no waiting sequence is ready. */
static void rest_if_idle(const Queue *queue) {
    const double seconds = 1e-3;
    bool is_idle = queue->waiting.count > 0;
    for (size_t i = 0; i < queue->device_count; i++)
        is_idle &= queue->schedulers[i].was_idle;
    if (is_idle)
        clock_sleep(seconds);
}

bool queue_step(Model *model, Error *error) {
    Queue *queue = model->queue;
    bool is_alone = queue->device_count == 1 || queue->waiting.groups->is_benchmark;
    if (is_alone ? scheduler_step(queue->schedulers, error) : run_round(queue, error)) {
        rest_if_idle(queue);
        return true;
    }
    for (size_t i = 0; i < queue->device_count; i++) {
        scheduler_drop_steps(&queue->schedulers[i]);
        interrupt_all(&queue->schedulers[i].running);
    }
    return false;
}
