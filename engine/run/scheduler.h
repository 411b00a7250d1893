/* Fills one device's steps: first every answer's next tokens, then prompt chunks. */
#ifndef ENGINE_RUN_SCHEDULER_H
#define ENGINE_RUN_SCHEDULER_H

#include "engine/run/draft_stats.h"
#include "engine/run/flights.h"
#include "engine/run/running.h"

typedef struct {
    Running running;
    size_t share; /* the most sequences that it takes, where other devices take some too */
    DraftStats draft_stats;
    Flights flights;           /* in a split model */
    StepLoad load;             /* of this step */
    size_t spare_outputs;      /* in this step, for drafts */
    bool ran_prefix, was_idle; /* in its last step */
} Scheduler;

/* Runs one step if there is work. Starts waiting sequences while there is room, and ends those that
 * are done or out of time. After a failure, sequences stay in their slots. In a split model it
 * launches steps until all stages have one, and finishes the oldest. */
bool scheduler_step(Scheduler *scheduler, Error *error);
/* After a failure: gives up the steps in flight. */
void scheduler_drop_steps(Scheduler *scheduler);

#endif
