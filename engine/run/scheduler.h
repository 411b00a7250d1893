/* Fills each step from many documents: first every answer's next tokens, then prompt chunks. */
#ifndef ENGINE_RUN_SCHEDULER_H
#define ENGINE_RUN_SCHEDULER_H

#include <pthread.h>

#include "engine/run/batch.h"
#include "engine/run/payoff.h"
#include "engine/run/request.h"

#define NO_OUTPUT SIZE_MAX

/* A document in flight. Its tokens are its prompt's and then the sampler's. */
typedef struct {
    Request *request;
    State state;
    Sampler sampler;
    size_t prompt_fed, answer_fed;
    size_t output;       /* its first in this step, or NO_OUTPUT */
    size_t last_row;     /* in this step, of the tokens that stand; or NO_OUTPUT */
    AnswerStatus status; /* after this step */
    bool has_guess;      /* `draft` is made already, for the next step */
    bool is_followed;    /* the multi-token head has seen all of its tokens */
    bool is_preempted;   /* it has lost its state, and waits for memory */
    Draft draft;
    size_t drafted; /* tokens of the draft that are in this step */
} Sequence;

typedef struct Scheduler {
    struct Scheduler *next; /* of another job on this device */
    const Setting *setting;
    Batch batch;
    State prefix;        /* computed once; every sequence forks from it */
    Sequence *sequences; /* [capacity]: the first `active` are in flight, oldest first */
    size_t capacity, active;
    size_t memory;         /* for the states of the sequences in flight */
    size_t reserved;       /* bytes for its first sequence, until that runs */
    bool is_blocked;       /* its last step waited for the memory of another job */
    size_t share;          /* the most documents that it takes, where other devices take some too */
    pthread_mutex_t *turn; /* NULL, or held during a step except while the device works */
    bool no_draft, no_snapshot;
    Payoff payoff;
    Company company;      /* of this step */
    size_t spare_outputs; /* in this step, for drafts */
    Buffer draft_scratch;
    ExtractStats stats;
} Scheduler;

static inline size_t count_tokens(const Buffer *tokens) {
    return tokens->length / sizeof(Token);
}

static inline const Token *token_at(const Buffer *tokens, size_t index) {
    return (const Token *)(const void *)tokens->data + index;
}

/* False without memory; close it all the same. */
bool scheduler_open(Scheduler *scheduler, const Model *model, const Setting *setting,
                    size_t capacity, size_t memory);
void scheduler_close(Scheduler *scheduler);

/* Makes the sequence's draft from its document and its schema. */
void scheduler_guess(Scheduler *scheduler, Sequence *sequence);
/* Runs `pass` on the batch, while other devices take the turn. */
const Pick *scheduler_run(Scheduler *scheduler, const Pick *(*pass)(Batch *batch));

/* Runs one step. Starts documents from the list at `*waiting` while there is room, and moves that
 * on. A document stays the caller's, and is marked done when its result is there. */
bool scheduler_step(Scheduler *scheduler, Request **waiting, Error *error);

#endif
