/* The server's limits. docs/serve.md states these. */
#ifndef CLI_SERVE_LIMITS_H
#define CLI_SERVE_LIMITS_H

enum {
    MAX_BODY_BYTES = 8 << 20,        /* of JSON, and of an uploaded document's text */
    MAX_LARGE_BODY_BYTES = 64 << 20, /* with a file, images, or the words of a layout */
    MAX_BODY_VALUES = 1 << 17,  /* a schema or examples with more would fill the longest context */
    MAX_HELD_BYTES = 256 << 20, /* of all bodies, and of what was read in them */
    MAX_REQUESTS = 512,         /* running or waiting */
    MAX_READERS = 4,            /* processes */
    MAX_UPLOADS = 64,           /* that use or await a reader */
    MAX_UPLOAD_DOCUMENTS = 256,
    MAX_CHAT_IMAGES = 16,
    MAX_READ_MIB = 32, /* of one upload's text and boxes */
    MAX_RESPONSE_IMAGES_MIB = 16,
    MAX_CONNECTIONS = 1024,
    IDLE_SECONDS = 60,
    MAX_JOBS = 3,
    MAX_STOPS = 16,
    MAX_STOP_BYTES = 256,
    MAX_TOOLS = 128,
    MAX_TOOL_NAME_BYTES = 128,
    MAX_CALLS = 16, /* in one reply */
};

#endif
