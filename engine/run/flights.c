/* Nothing here depends on timing, so a job takes the same steps in every run. */
#include "engine/run/flights.h"

#include <math.h>

#include "engine/run/admission.h"

/* In a shorter step, reading the weights takes most of the time. */
enum { MIN_SHARED_ROWS = 256 };
/* A step takes as long as if it had this many more rows. */
enum { DENSE_OVERHEAD_ROWS = 128, EXPERTS_OVERHEAD_ROWS = 512 };

static size_t prompt_left(const BatchSlot *slot) {
    return count_tokens(&slot->sequence->prompt) - slot->prompt_fed;
}

static bool awaits_logits(const BatchSlot *slot) {
    return slot->flight.is_away && slot->flight.output != NO_OUTPUT;
}

static size_t answer_left(const BatchSlot *slot) {
    return count_tokens(slot->sequence->answer) - slot->answer_fed;
}

/* The rows in flight, and all that could join them. */
static size_t known_rows(const Flights *flights, Running *running, size_t enough) {
    size_t rows = admission_prompt_rows(running, enough);
    for (size_t step = flights->landed; step < flights->launched; step++)
        rows += flights->rows[step % MAX_GPUS];
    for (const BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++)
        rows += prompt_left(slot) + answer_left(slot);
    return rows;
}

/* Stages idle while a lone prompt's first chunk and its last pass. This size makes the least of
 * (tokens / rows + stages - 1) * (rows + overhead). */
static size_t lone_chunk(const Model *model, const Sequence *sequence) {
    double overhead = model->shape->experts ? EXPERTS_OVERHEAD_ROWS : DENSE_OVERHEAD_ROWS;
    double tokens = (double)count_tokens(&sequence->prompt);
    return (size_t)sqrt(tokens * overhead / (double)(model_stages(model) - 1));
}

void flights_begin_step(Flights *flights, Running *running) {
    Batch *batch = &running->batch;
    size_t stages = model_stages(batch->model), answers = 0;
    for (const BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++)
        answers += prompt_left(slot) == 0;
    flights->answers_left = (answers + stages - 1) / stages;
    size_t rows = known_rows(flights, running, stages * batch->max_rows) / stages;
    if (running->active + running->waiting->count == 1)
        rows = lone_chunk(batch->model,
                          running->active ? running->slots->sequence : running->waiting->first);
    rows = (rows + PAGE_TOKENS) / PAGE_TOKENS * PAGE_TOKENS;
    rows = rows > MIN_SHARED_ROWS ? rows : MIN_SHARED_ROWS;
    batch->max_rows = rows < batch->max_rows ? rows : batch->max_rows;
}

/* A sequence that starts later does so as a step lands, and its prompt's last token waits. */
bool flights_admit(Flights *flights, BatchSlot *slot) {
    slot->output = slot->last_row = NO_OUTPUT;
    if (awaits_logits(slot) || (!slot->sequence->has_started && prompt_left(slot) == 1))
        return false;
    if (prompt_left(slot) > 0 || answer_left(slot) == 0)
        return true;
    bool has_place = flights->answers_left > 0;
    flights->answers_left -= has_place;
    return has_place;
}

void flights_depart(Flights *flights, Running *running) {
    size_t step = flights->launched++;
    flights->rows[step % MAX_GPUS] = running->batch.step.rows;
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++)
        if (slot->last_row != NO_OUTPUT)
            slot->flight = (SlotFlight){true, step, slot->output, slot->last_row};
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next)
        group->in_flight[step % MAX_GPUS] = group->devices[running->device].step;
}

void flights_arrive(Flights *flights, Running *running) {
    size_t step = flights->landed++;
    for (BatchSlot *slot = running->slots; slot < running->slots + running->active; slot++) {
        bool is_back = slot->sequence && slot->flight.is_away && slot->flight.step == step;
        slot->output = is_back ? slot->flight.output : NO_OUTPUT;
        slot->last_row = is_back ? slot->flight.last_row : NO_OUTPUT;
        slot->flight.is_away &= !is_back;
    }
    for (SequenceGroup *group = running->waiting->groups; group; group = group->next)
        group->devices[running->device].step = group->in_flight[step % MAX_GPUS];
}
