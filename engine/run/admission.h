/* Keeps all the jobs of a model within one device's budget: decides which sequences may run, and
 * preempts the newest when answers outgrow it. A preempted sequence keeps its tokens and is
 * computed again later, which on the CPU gives the same bits. */
#ifndef ENGINE_RUN_ADMISSION_H
#define ENGINE_RUN_ADMISSION_H

#include "engine/run/scheduler.h"

/* Registers a scheduler whose batch has its model. False without memory; leave all the same. */
bool admission_join(Scheduler *scheduler, size_t capacity);
/* After the scheduler's states have been freed. */
void admission_leave(Scheduler *scheduler);

/* Before a step, frees memory for the running sequences, or for the first if none runs. `waiting`
 * is the next request, or NULL. False if the job has no work, or must wait for another job. */
bool admission_plan_step(Scheduler *scheduler, const Request *waiting);
/* After that, gives the batch the model's activations. False without memory. */
bool admission_lend_activations(Scheduler *scheduler);

/* Whether a request that has written `answer_tokens` may start or resume in this step. */
bool admission_allows(const Scheduler *scheduler, const Request *request, size_t answer_tokens);

#endif
