/* What a caller submits to the queue: tokens after a shared prefix, and the callbacks that choose
 * and draft the answer's tokens. */
#ifndef ENGINE_RUN_SEQUENCE_H
#define ENGINE_RUN_SEQUENCE_H

#include "engine/memory/state.h"
#include "engine/run/logits.h"

typedef struct Sequence Sequence;

typedef enum {
    SEQUENCE_OPEN, /* the model is fed the answer's new tokens */
    SEQUENCE_DONE,
    SEQUENCE_FAILED, /* the step fails, with the callback's error */
} SequenceStatus;

typedef enum { INTERRUPTED_BY_TIMEOUT, INTERRUPTED_BY_FAILURE } Interruption;

/* These are called within queue_step, one at a time. The last call for a sequence is a `finish`
 * that succeeds, or `interrupt`; both may submit and withdraw other sequences. */
typedef struct {
    /* Called once, in the step in which the sequence gets a place. Sets `answer`, which may have
     * tokens already. */
    SequenceStatus (*start)(Sequence *sequence, Error *error);
    /* Appends tokens to the answer. With none, an open sequence pauses until it gets some. */
    SequenceStatus (*choose)(Sequence *sequence, const Logits *logits, Error *error);
    /* Predicts the tokens that `choose` will append. NULL turns off all drafts. */
    void (*draft)(Sequence *sequence, Draft *draft);
    bool (*finish)(Sequence *sequence, Error *error);
    void (*interrupt)(Sequence *sequence, Interruption why);
    /* Asked of a waiting sequence whose turn has come. Until it is ready, others pass it. May be
     * NULL. */
    bool (*is_ready)(Sequence *sequence);
    /* Called while a GPU computes the logits for the next `choose`, for the work that needs none.
     * May be NULL. */
    void (*look_ahead)(Sequence *sequence);
} SequenceOps;

typedef struct {
    size_t rows, prompt_rows;
} GroupRows;

/* A group's part in one device. */
typedef struct {
    State prefix;
    size_t running;
    GroupRows step;
    bool has_forked;
} GroupDevice;

/* Sequences that share a prefix, limits and statistics. The caller fills in the first part. */
typedef struct SequenceGroup {
    Buffer prefix;             /* Token */
    size_t batch;              /* the most in flight on each copy of the model */
    const double *draft_rates; /* [MAX_DRAFT_KINDS] initial acceptance rates, or NULL */
    bool no_prefix_cache;
    bool is_benchmark; /* it runs on the first device alone, and may fill its memory */

    ExtractStats stats; /* tokens are summed over the devices, and seconds averaged */
    size_t waiting, running;
    GroupDevice devices[MAX_GPUS];
    GroupRows in_flight[MAX_GPUS]; /* in a split model, by the step's number modulo MAX_GPUS */
    struct SequenceGroup *next;
} SequenceGroup;

/* The caller fills in the first part, and keeps it in place until it has left the queue. */
struct Sequence {
    const SequenceOps *ops;
    SequenceGroup *group;
    Buffer prompt;          /* Token: after the prefix */
    Buffer images;          /* PromptImage, see engine/model/vision/image.h. The caller frees it. */
    const Buffer *answer;   /* Token */
    size_t max_tokens;      /* of the answer, for planning memory */
    double timeout_seconds; /* of the steps that it is part of; 0 is no limit */
    double seconds;         /* of those steps so far */
    bool is_continuation;   /* of an earlier sequence's document, so it counts as no new one */
    /* It is submitted within the `finish` of a sequence with the same group and prompt, and goes on
     * from what was computed for that, if it was kept. */
    bool repeats_prompt;

    Sequence *leader, *follower; /* see sequence_follow */
    size_t sampled;              /* calls of `choose` that appended tokens */
    bool is_waiting, has_started;
    Sequence *previous, *next; /* while it waits */
};

/* For two sequences of one group, with equal prompts, that have been submitted and not started. The
 * follower waits for the leader, then takes over its place and what it computed for the prompt. */
static inline void sequence_follow(Sequence *follower, Sequence *leader) {
    while (leader->follower)
        leader = leader->follower;
    follower->leader = leader;
    leader->follower = follower;
}

/* For a sequence that leaves the queue. */
static inline void sequence_unlink(Sequence *sequence) {
    if (sequence->leader)
        sequence->leader->follower = sequence->follower;
    if (sequence->follower)
        sequence->follower->leader = sequence->leader;
    sequence->leader = sequence->follower = NULL;
}

static inline size_t count_tokens(const Buffer *tokens) {
    return tokens ? tokens->length / sizeof(Token) : 0;
}

static inline const Token *token_at(const Buffer *tokens, size_t index) {
    return (const Token *)(const void *)tokens->data + index;
}

#endif
