/* The sequences in flight on one device, each in a slot with its state. */
#ifndef ENGINE_RUN_RUNNING_H
#define ENGINE_RUN_RUNNING_H

#include "engine/run/batch.h"
#include "engine/run/images.h"
#include "engine/run/waiting.h"

#define NO_OUTPUT SIZE_MAX

/* In a split model: the last step in flight that a slot is part of, and its rows there. */
typedef struct {
    bool is_away;
    size_t step, output, last_row;
} SlotFlight;

typedef struct {
    Sequence *sequence; /* NULL once it has left */
    State state;
    size_t prompt_fed, answer_fed;
    size_t output;         /* its first in this step, or NO_OUTPUT */
    size_t last_row;       /* in this step, of the accepted tokens; or NO_OUTPUT */
    SequenceStatus status; /* after this step */
    bool has_draft;        /* `draft` is made already, for the next step */
    bool is_synced;        /* the speculator has seen all of its tokens */
    bool expects_block;    /* the drafter goes on with it, even once it is switched off */
    Draft draft;
    size_t drafted; /* tokens of the draft that are in this step */
    ImageFeed images;
    SlotFlight flight;
} BatchSlot;

typedef struct {
    Batch batch;
    WaitingList *waiting;
    size_t device, device_count;
    BatchSlot *slots; /* [slot_count]: the first `active` are in use, oldest first */
    size_t slot_count, active;
    BatchSlot *finishing; /* during a call of `finish`: the slot that its sequence had */
    size_t capacity;      /* the largest batch of any group */
    size_t outputs;       /* rows of logits that the activations have */
} Running;

/* Follows the opening or closing of a group. False without memory. */
bool running_fit_groups(Running *running);
/* Gives the activations a row of logits for each place. False without memory. */
bool running_fit_activations(Running *running);
/* After the last group has closed. */
void running_close(Running *running);

static inline State *running_prefix(const Running *running, SequenceGroup *group) {
    return &group->devices[running->device].prefix;
}

/* Moves a waiting sequence to the next slot, which continues from its prefix. NULL without memory;
 * the sequence is in the slot all the same. */
BatchSlot *running_add(Running *running, Sequence *sequence);
/* Takes the sequence out of its slot, and counts its tokens. The state stays until the next
 * running_compact, since the device may be at work on it. */
void running_remove(Running *running, BatchSlot *slot);
/* Gives a slot whose sequence has just left, and whose state has a checkpoint before the prompt's
 * last token, to that sequence's follower. */
void running_hand_over(Running *running, BatchSlot *slot, Sequence *follower);
/* After that follower has started. If its answer has tokens already, it needs no logits of the
 * prompt's last token, whose keys and values are still there. */
void running_keep_last_token(const Running *running, BatchSlot *slot);
/* Frees the states of the sequences that have left. The others keep their order. */
void running_compact(Running *running);
/* Frees the newest sequence's state, and returns it to the front of the waiting list. It keeps its
 * tokens and is computed again later, which on the CPU gives the same bits. */
void running_preempt(Running *running);

/* Asks the slot's sequence for a draft. */
void running_draft(const Running *running, BatchSlot *slot);

#endif
