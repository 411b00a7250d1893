/* What the jobs of a model hold of one device's memory. */
#ifndef ENGINE_MEMORY_USAGE_H
#define ENGINE_MEMORY_USAGE_H

#include "engine/model/forward.h"

/* Starts as {0}. */
struct Usage {
    size_t bytes;                 /* allocated by model_alloc */
    Activations activations;      /* jobs step one at a time, so they share these */
    size_t outputs;               /* rows of their logits */
    struct Scheduler *schedulers; /* a list, with one for each open job */
    struct Scheduler *blocked;    /* waits for memory, so the others admit nothing; or NULL */
    size_t blocked_steps;         /* since the model last ran */
};

#endif
