/* The jobs that a server keeps open: one for each schema and options in use. */
#ifndef CLI_SERVE_JOBS_H
#define CLI_SERVE_JOBS_H

#include "cli/serve/request.h"

/* A free place is {0}. */
typedef struct {
    Buffer key;
    ExtractSchema *schema;
    ExtractProfile *profile; /* that came with the request, or NULL */
    ExtractJob *job;
    double used; /* by clock_now */
} OpenJob;

typedef struct {
    OpenJob places[MAX_JOBS];
    const ExtractProfile *profile; /* for requests that have none, if it suits their schema */
    ExtractStats closed;           /* of earlier jobs */
} Jobs;

/* NULL if none has that key. */
OpenJob *jobs_find(Jobs *jobs, const Buffer *key);
/* The place for a new job: a free one, or the idle job used longest ago; NULL if all are busy. */
OpenJob *jobs_find_idle(Jobs *jobs);
/* Replaces what is in the place, unless the schema or the options cannot be used. */
bool jobs_open(Jobs *jobs, OpenJob *place, ExtractModel *model, const Request *request,
               Error *error);
void jobs_close(Jobs *jobs, OpenJob *place);
/* The counts and times of all jobs so far. */
ExtractStats jobs_stats(const Jobs *jobs);

static inline bool job_is_busy(const OpenJob *place) {
    return place->job && extract_job_pending(place->job) > 0;
}

#endif
