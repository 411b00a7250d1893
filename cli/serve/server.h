/* What every connection's thread knows of the server. */
#ifndef CLI_SERVE_SERVER_H
#define CLI_SERVE_SERVER_H

#include "cli/serve/inference.h"

enum { HTTP_STATUSES = 600 };

typedef struct {
    const Options *options;
    const ExtractModelInfo *model;
    const char *model_name;
    char fingerprint[17];
    long long started; /* in seconds since 1970 */
    Inference *inference;

    atomic_size_t held_bytes, open_calls;
    atomic_size_t responses[HTTP_STATUSES];
} Server;

#endif
