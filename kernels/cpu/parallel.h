/* A thread pool, and a parallel loop over it. */
#ifndef KERNELS_CPU_PARALLEL_H
#define KERNELS_CPU_PARALLEL_H

#include <stddef.h>

/* For one caller at a time, who counts as one of its threads. */
typedef struct ThreadPool ThreadPool;

typedef void Task(const void *context, size_t index);

/* NULL without memory. If the system refuses threads, the pool is smaller. */
ThreadPool *thread_pool_open(int threads);
/* Accepts NULL. */
void thread_pool_close(ThreadPool *pool);
/* From now on only this many of the threads work. */
void thread_pool_limit(ThreadPool *pool, int threads);

/* Runs each task from 0 to `count` once, roughly in order, and returns when all are done.
 * Tasks see subnormal floats as zero: a decaying state would otherwise slow to a crawl. */
void parallel_for(ThreadPool *pool, size_t count, Task *task, const void *context);

/* Works on the items from `first` up to `end`. */
typedef void RangeTask(const void *context, size_t first, size_t end);

/* Covers `count` items of like cost with ranges that start long and shrink to `least`. So streams
 * of memory are seldom cut, and yet fast and slow cores end together. */
void parallel_ranges(ThreadPool *pool, size_t count, size_t least, RangeTask *task,
                     const void *context);
/* Where that range starts for so many threads; `count` if there is none. */
size_t range_start(size_t count, size_t least, size_t threads, size_t index);

#endif
