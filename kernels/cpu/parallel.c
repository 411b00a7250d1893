/* A team of threads that waits for tasks, not for threads.
 *
 * OpenMP's barriers wait for every thread, so on a machine that is busy with anything else each of
 * a step's hundreds of loops costs a time slice. Here a thread that is not running takes no task,
 * and holds nobody up. */
#include "kernels/cpu/parallel.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "base/os/thread.h"

/* Waiting is spinning at first, then yielding, and for a helper at last sleeping. */
enum { SPINS = 256, YIELDS = 2048 };

struct Team {
    /* The loop. Whoever has claimed a task may read it, since it cannot end before that task. */
    Task *task;
    const void *context;
    long count;
    atomic_long unclaimed, unfinished;

    atomic_int limit, ranks, sleepers;
    atomic_bool closing;
    Mutex mutex;
    CondVar wake;
    int helper_count;
    Thread helpers[];
};

/* Returns the modes as they were. */
static unsigned flush_subnormals(void) {
#ifdef __x86_64__
    unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return modes;
#else
    return 0;
#endif
}

static void restore_modes(unsigned modes) {
#ifdef __x86_64__
    _mm_setcsr(modes);
#else
    (void)modes;
#endif
}

static void wait_briefly(int round) {
    if (round >= SPINS)
        thread_yield();
#ifdef __x86_64__
    _mm_pause();
#endif
}

static void take_tasks(Team *team) {
    long done = 0;
    for (long left; (left = team->unclaimed--) > 0; done++)
        team->task(team->context, (size_t)(team->count - left));
    team->unfinished -= done;
}

static bool has_work(const Team *team, int rank) {
    return team->unclaimed > 0 && rank < team->limit;
}

static void *help(void *argument) {
    Team *team = argument;
    int rank = ++team->ranks;
    flush_subnormals();
    for (int round = 0; !team->closing; round++) {
        if (has_work(team, rank)) {
            take_tasks(team);
            round = 0;
        } else if (round < SPINS + YIELDS) {
            wait_briefly(round);
        } else {
            mutex_lock(&team->mutex);
            team->sleepers++;
            if (!has_work(team, rank) && !team->closing)
                condvar_wait(&team->wake, &team->mutex);
            team->sleepers--;
            mutex_unlock(&team->mutex);
            round = rank < team->limit ? 0 : SPINS + YIELDS;
        }
    }
    return NULL;
}

static void wake_helpers(Team *team) {
    mutex_lock(&team->mutex);
    condvar_broadcast(&team->wake);
    mutex_unlock(&team->mutex);
}

Team *team_open(int threads) {
    Team *team = calloc(1, sizeof *team + (size_t)threads * sizeof *team->helpers);
    if (!team)
        return NULL;
    team->limit = threads;
    team->mutex = (Mutex)MUTEX_INIT;
    team->wake = (CondVar)CONDVAR_INIT;
    while (team->helper_count < threads - 1 &&
           thread_start(&team->helpers[team->helper_count], help, team))
        team->helper_count++;
    return team;
}

void team_close(Team *team) {
    if (!team)
        return;
    team->closing = true;
    wake_helpers(team);
    for (int i = 0; i < team->helper_count; i++)
        thread_join(team->helpers[i]);
    free(team);
}

void team_limit(Team *team, int threads) {
    team->limit = threads;
}

void parallel_for(Team *team, size_t count, Task *task, const void *context) {
    unsigned modes = flush_subnormals();
    if (count == 1) {
        task(context, 0);
    } else if (count > 1) {
        team->task = task;
        team->context = context;
        team->count = (long)count;
        team->unfinished = (long)count;
        team->unclaimed = (long)count;
        int resting = team->helper_count + 1 - team->limit;
        if (team->sleepers > (resting > 0 ? resting : 0))
            wake_helpers(team);
        take_tasks(team);
        for (int round = 0; team->unfinished > 0; round += round < SPINS)
            wait_briefly(round);
    }
    restore_modes(modes);
}
