/* The state that the connections' threads share. */
#ifndef CLI_SERVE_SERVER_H
#define CLI_SERVE_SERVER_H

#include "base/os/thread.h"
#include "cli/serve/inference.h"

enum { HTTP_STATUSES = 600 };

typedef struct {
    const Options *options;
    const ExtractModelInfo *model;
    const char *model_name;
    char fingerprint[17];
    const char *profile_hash; /* or NULL */
    long long started;        /* in seconds since 1970 */
    Inference *inference;

    Mutex readers_lock;
    struct Call *reader_queue; /* the calls that use or await a reader, oldest first */
    atomic_size_t reading;     /* their number */

    atomic_size_t held_bytes, open_calls;
    atomic_size_t responses[HTTP_STATUSES];
} Server;

#endif
