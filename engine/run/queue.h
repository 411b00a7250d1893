/* A model's one queue of sequences. Each device has a scheduler that takes from it, and a step may
 * mix the sequences of several groups. For one thread at a time. */
#ifndef ENGINE_RUN_QUEUE_H
#define ENGINE_RUN_QUEUE_H

#include "engine/run/sequence.h"

/* The group stays in place until it is closed. After a failure it needs no closing. */
bool queue_open_group(Model *model, SequenceGroup *group, Error *error);
/* After all its sequences have left. */
void queue_close_group(Model *model, SequenceGroup *group);
/* Whether another sequence of the group could start soon. */
bool queue_has_room(const Model *model, const SequenceGroup *group);

/* Whether every sequence keeps its state after the prompt, for `repeats_prompt`. With recurrent
 * layers that would take a copy, which only a sequence with a follower makes. */
static inline bool queue_repeats_cheaply(const Model *model) {
    return model->slot_bytes == 0;
}

void queue_submit(Model *model, Sequence *sequence);
/* Takes the sequence out, if it is waiting or running, without a callback. */
void queue_withdraw(Model *model, Sequence *sequence);

/* Runs the model once if there is work. Several devices run a few steps each, side by side, and all
 * are at rest when this returns; a split model's stages go on working. A failure interrupts the
 * sequences in flight. */
bool queue_step(Model *model, Error *error);

#endif
