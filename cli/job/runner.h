/* Runs a job's documents in order, on the model in this process, or a server. */
#ifndef CLI_JOB_RUNNER_H
#define CLI_JOB_RUNNER_H

#include "cli/input/document.h"
#include "cli/session.h"

/* The calls are those of an ExtractJob. */
typedef struct Runner Runner;
struct Runner {
    bool (*has_room)(const Runner *runner);
    bool (*add)(Runner *runner, const Document *document, Error *error);
    bool (*step)(Runner *runner, Error *error);
    /* Appends the record of `document`, which is the oldest; false if it is not ready. */
    bool (*take)(Runner *runner, const Document *document, Buffer *record);
    double (*progress)(const Runner *runner); /* of the oldest; NULL from a server */
    void (*close)(Runner *runner);
    const ExtractStats *stats; /* NULL from a server */
};

Runner *runner_open_local(const Session *session, Error *error);
Runner *runner_open_remote(const Session *session, Error *error);

#endif
