/* The state and the outcome of one document or chat that the model answers. */
#ifndef CLI_SERVE_COMPLETION_H
#define CLI_SERVE_COMPLETION_H

#include <pthread.h>
#include <stdatomic.h>

#include "cli/serve/jobs.h"

typedef enum { STAGE_WAITING, STAGE_STARTED, STAGE_DONE } Stage;

typedef enum {
    ENDED_WHOLE,
    ENDED_CUT,     /* by a limit, with part of an answer */
    ENDED_FAILED,  /* the document's own failure, which its record holds */
    ENDED_REFUSED, /* the schema or an option cannot be used */
    ENDED_BROKEN,  /* the device or its memory failed */
} Ending;

/* Its owner may read the results once it is done. */
typedef struct Completion {
    const Request *request;
    const Document *document;
    bool is_sequel; /* a later step of a chat, which even a full or closing server takes */

    Ending ending;
    const char *error_code; /* unless it ended whole */
    Error error;
    Buffer record; /* if there is a schema, and the model has run */
    size_t prompt_tokens, answer_tokens;
    double arrived, started, answering, ended; /* by clock_now */

    /* Under the inference thread's lock. */
    Stage stage;
    Buffer text; /* of a chat's answer: what its owner has not yet fetched */
    pthread_cond_t changed;
    atomic_bool abandoned;

    /* Only the inference thread uses these. */
    struct Completion *next;
    OpenJob *job;
    ExtractRequest *queued; /* in the model's queue, or NULL before that */
    size_t passed;          /* bytes of the answer that have been added to `text` */
} Completion;

/* Appends the new part of a chat's answer, as valid UTF-8. Once the answer
 * has ended, fills in the results and returns true. */
bool completion_advance(Completion *completion, Buffer *text);

#endif
