/* What one server takes on. docs/serve.md states these. */
#ifndef CLI_SERVE_LIMITS_H
#define CLI_SERVE_LIMITS_H

enum {
    MOST_BODY_BYTES = 8 << 20,
    MOST_BODY_VALUES = 1 << 17,  /* a schema or examples with more would fill the longest context */
    MOST_HELD_BYTES = 256 << 20, /* of all bodies together */
    MOST_TICKETS = 512,          /* running or waiting */
    MOST_CONNECTIONS = 1024,
    IDLE_SECONDS = 60,
    MOST_JOBS = 3,
    MOST_STOPS = 16,
    MOST_STOP_BYTES = 256,
};

#endif
