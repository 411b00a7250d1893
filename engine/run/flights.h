/* Keeps a split model's GPUs all at work: as many steps are in flight as it has stages. The answers
 * are shared out among them, and the prompts' rows too, so that the steps take equally long. */
#ifndef ENGINE_RUN_FLIGHTS_H
#define ENGINE_RUN_FLIGHTS_H

#include "engine/run/running.h"

/* Starts as {0}. */
typedef struct {
    size_t launched, landed; /* steps */
    uint32_t rows[MAX_GPUS]; /* of each in flight, by its number modulo MAX_GPUS */
    size_t answers_left;     /* that may still join the step that is being filled */
} Flights;

static inline size_t flights_count(const Flights *flights) {
    return flights->launched - flights->landed;
}

/* After batch_begin: limits the step to its share of the work. */
void flights_begin_step(Flights *flights, Running *running);
/* Whether the slot's tokens may join that step. Asked once for each slot, oldest first. */
bool flights_admit(Flights *flights, BatchSlot *slot);
/* After batch_launch: puts away what the slots and groups know of the step. */
void flights_depart(Flights *flights, Running *running);
/* Gives that back for the oldest step, as if it had just been launched. */
void flights_arrive(Flights *flights, Running *running);

#endif
