/* What one server takes on. docs/serve.md states these. */
#ifndef CLI_SERVE_LIMITS_H
#define CLI_SERVE_LIMITS_H

enum {
    MAX_BODY_BYTES = 8 << 20,
    MAX_BODY_VALUES = 1 << 17,  /* a schema or examples with more would fill the longest context */
    MAX_HELD_BYTES = 256 << 20, /* of all bodies together */
    MAX_REQUESTS = 512,         /* running or waiting */
    MAX_CONNECTIONS = 1024,
    IDLE_SECONDS = 60,
    MAX_JOBS = 3,
    MAX_STOPS = 16,
    MAX_STOP_BYTES = 256,
};

#endif
