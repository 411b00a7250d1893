/* What a model's matrices cost in arithmetic and in reading. */
#ifndef ENGINE_MODEL_COST_H
#define ENGINE_MODEL_COST_H

#include "engine/model/model.h"

/* Of a pass through some matrices. */
typedef struct {
    double bytes, row_operations;
} Pass;

typedef struct {
    double row_operations;       /* of every row; a multiply-add is two */
    double output_operations;    /* more, of a row that needs logits */
    Pass token[ATTENTION_KINDS]; /* for each token that a row attends to; operations in floats */
    double window;
    double shared_bytes;                    /* of the weights that every step reads */
    double expert_bytes;                    /* of all routed experts */
    double recurrent_bytes;                 /* of a sequence's states */
    Pass speculator_sync, speculator_draft; /* of the multi-token head or the drafter */
} Work;

Work model_work(const Model *model);

static inline Pass attention_work(const Work *work, size_t position) {
    const Pass *full = &work->token[FULL_ATTENTION], *sliding = &work->token[SLIDING_ATTENTION];
    double all = (double)position, seen = fmin(all, work->window);
    return (Pass){full->bytes * all + sliding->bytes * seen,
                  full->row_operations * all + sliding->row_operations * seen};
}

/* A step reads each sequence's keys, values and states, and writes the states. */
static inline double run_bytes(const Work *work, size_t position) {
    return attention_work(work, position).bytes + 2 * work->recurrent_bytes;
}

#endif
