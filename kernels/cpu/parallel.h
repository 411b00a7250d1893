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

#endif
