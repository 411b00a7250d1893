/* What a model's matrices cost in arithmetic and in reading. */
#ifndef ENGINE_MODEL_COST_H
#define ENGINE_MODEL_COST_H

#include "engine/model/model.h"

/* Of a pass through some matrices. */
typedef struct {
    double bytes, row_operations;
} Pass;

typedef struct {
    double row_operations;    /* of every row; a multiply-add is two */
    double output_operations; /* more, of a row that needs logits */
    double token_operations;  /* more, in floats, for each token that a row attends to */
    double shared_bytes;      /* of the weights that every step reads */
    double expert_bytes;      /* of all routed experts */
    double token_bytes;       /* of keys and values */
    double recurrent_bytes;   /* of a sequence's states */
    Pass mtp_sync, mtp_draft; /* of the multi-token head */
} Work;

Work model_work(const Model *model);

/* A step reads each sequence's keys, values and states, and writes the states. */
static inline double run_bytes(const Work *work, size_t position) {
    return work->token_bytes * (double)position + 2 * work->recurrent_bytes;
}

#endif
