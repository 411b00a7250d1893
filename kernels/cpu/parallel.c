/* A thread pool whose loops end when all tasks are done, whichever threads ran them.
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

/* Waiting is spinning at first, then yielding, and for a worker at last sleeping. */
enum { SPINS = 256, YIELDS = 2048 };

struct ThreadPool {
    /* The loop. Whoever has claimed a task may read it, since it cannot end before that task. */
    Task *task;
    const void *context;
    long count;
    atomic_long unclaimed, unfinished;

    atomic_int limit, ranks, sleepers;
    atomic_bool closing;
    Mutex mutex;
    CondVar wake;
    int worker_count;
    Thread workers[];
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

static void take_tasks(ThreadPool *pool) {
    long done = 0;
    for (long left; (left = pool->unclaimed--) > 0; done++)
        pool->task(pool->context, (size_t)(pool->count - left));
    pool->unfinished -= done;
}

static bool has_work(const ThreadPool *pool, int rank) {
    return pool->unclaimed > 0 && rank < pool->limit;
}

static void *run_worker(void *argument) {
    ThreadPool *pool = argument;
    int rank = ++pool->ranks;
    flush_subnormals();
    for (int round = 0; !pool->closing; round++) {
        if (has_work(pool, rank)) {
            take_tasks(pool);
            round = 0;
        } else if (round < SPINS + YIELDS) {
            wait_briefly(round);
        } else {
            mutex_lock(&pool->mutex);
            pool->sleepers++;
            if (!has_work(pool, rank) && !pool->closing)
                condvar_wait(&pool->wake, &pool->mutex);
            pool->sleepers--;
            mutex_unlock(&pool->mutex);
            round = rank < pool->limit ? 0 : SPINS + YIELDS;
        }
    }
    return NULL;
}

static void wake_workers(ThreadPool *pool) {
    mutex_lock(&pool->mutex);
    condvar_broadcast(&pool->wake);
    mutex_unlock(&pool->mutex);
}

ThreadPool *thread_pool_open(int threads) {
    ThreadPool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof *pool->workers);
    if (!pool)
        return NULL;
    pool->limit = threads;
    pool->mutex = (Mutex)MUTEX_INIT;
    pool->wake = (CondVar)CONDVAR_INIT;
    while (pool->worker_count < threads - 1 &&
           thread_start(&pool->workers[pool->worker_count], run_worker, pool))
        pool->worker_count++;
    return pool;
}

void thread_pool_close(ThreadPool *pool) {
    if (!pool)
        return;
    pool->closing = true;
    wake_workers(pool);
    for (int i = 0; i < pool->worker_count; i++)
        thread_join(pool->workers[i]);
    free(pool);
}

void thread_pool_limit(ThreadPool *pool, int threads) {
    pool->limit = threads;
}

void parallel_for(ThreadPool *pool, size_t count, Task *task, const void *context) {
    unsigned modes = flush_subnormals();
    if (count == 1) {
        task(context, 0);
    } else if (count > 1) {
        pool->task = task;
        pool->context = context;
        pool->count = (long)count;
        pool->unfinished = (long)count;
        pool->unclaimed = (long)count;
        int resting = pool->worker_count + 1 - pool->limit;
        if (pool->sleepers > (resting > 0 ? resting : 0))
            wake_workers(pool);
        take_tasks(pool);
        for (int round = 0; pool->unfinished > 0; round += round < SPINS)
            wait_briefly(round);
    }
    restore_modes(modes);
}

/* A round has two ranges for each thread, and takes half of what is left. So a core at a quarter of
 * the mean speed ends its range no later than the others end all the rest. */
size_t range_start(size_t count, size_t least, size_t threads, size_t index) {
    const size_t ranges = 2 * threads;
    size_t start = 0;
    for (size_t size; (size = (count - start) / (2 * ranges)) > least; index -= ranges) {
        if (index < ranges)
            return start + index * size;
        start += ranges * size;
    }
    return index <= (count - start) / least ? start + index * least : count;
}

typedef struct {
    size_t count, least, threads;
    RangeTask *task;
    const void *context;
} Ranges;

static void range_task(const void *context, size_t index) {
    const Ranges *r = context;
    r->task(r->context, range_start(r->count, r->least, r->threads, index),
            range_start(r->count, r->least, r->threads, index + 1));
}

void parallel_ranges(ThreadPool *pool, size_t count, size_t least, RangeTask *task,
                     const void *context) {
    const size_t threads = (size_t)pool->limit;
    if (threads == 1)
        least = count;
    size_t low = 0, high = count; /* the number of ranges lies between them */
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (range_start(count, least, threads, middle) < count)
            low = middle + 1;
        else
            high = middle;
    }
    parallel_for(pool, low, range_task, &(Ranges){count, least, threads, task, context});
}
