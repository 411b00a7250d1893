/* Stands in for the engine's queue, so that a request runs against a scripted model. */
#ifndef TESTS_EXTRACTION_SCRIPTED_QUEUE_H
#define TESTS_EXTRACTION_SCRIPTED_QUEUE_H

#include "engine/run/queue.h"
#include "extraction/request.h"
#include "tests/extraction/scripted_model.h"

enum { MAX_QUEUED = 64 };

static Sequence *queued[MAX_QUEUED];
static size_t queued_count;

void queue_submit(Model *model, Sequence *sequence) {
    (void)model;
    assert_true(queued_count < MAX_QUEUED);
    queued[queued_count++] = sequence;
}

void queue_withdraw(Model *model, Sequence *sequence) {
    (void)model;
    size_t kept = 0;
    for (size_t i = 0; i < queued_count; i++)
        if (queued[i] != sequence)
            queued[kept++] = queued[i];
    queued_count = kept;
}

/* The oldest waiting sequence, or the newest. It has been started. */
static inline Generation *start_queued(bool is_newest) {
    Error error;
    Sequence *sequence = queued[is_newest ? queued_count - 1 : 0];
    queue_withdraw(NULL, sequence);
    sequence->has_started = true;
    assert_int_not_equal(sequence->ops->start(sequence, &error), SEQUENCE_FAILED);
    return (Generation *)sequence;
}

static inline void answer_with(Generation *generation, const Script *scripts) {
    Error error;
    while (generation->status == ANSWER_OPEN)
        generation->status = step_with_scripts(&generation->sampler, scripts);
    assert_true(generation->sequence.ops->finish(&generation->sequence, &error));
}

#endif
