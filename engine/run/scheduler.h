/* Fills one device's steps: first every answer's next tokens, then prompt chunks. */
#ifndef ENGINE_RUN_SCHEDULER_H
#define ENGINE_RUN_SCHEDULER_H

#include "engine/run/draft_stats.h"
#include "engine/run/running.h"

typedef struct {
    Running running;
    size_t share; /* the most sequences that it takes, where other devices take some too */
    DraftStats draft_stats;
    StepLoad load;             /* of this step */
    size_t spare_outputs;      /* in this step, for drafts */
    bool ran_prefix, was_idle; /* in its last step */
} Scheduler;

/* Runs one step if there is work. Starts waiting sequences while there is room, and ends those that
 * are done or out of time. After a failure, sequences stay in their slots. */
bool scheduler_step(Scheduler *scheduler, Error *error);

#endif
