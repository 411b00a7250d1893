/* Gathers tokens of many sequences into one ragged step, and runs it. */
#ifndef ENGINE_RUN_BATCH_H
#define ENGINE_RUN_BATCH_H

#include "base/os/thread.h"
#include "engine/memory/state.h"
#include "engine/model/forward.h"

typedef struct {
    const Model *model;
    Mutex *lock; /* NULL, or held by the caller and released while the device works */
    PagePool pool;
    Activations activations;
    Step step;
    size_t max_rows; /* of this step; batch_begin sets the back end's */
    Token tokens[MAX_STEP_ROWS];
    Run runs[MAX_STEP_ROWS];
    uint32_t outputs[MAX_STEP_ROWS];
    RopePosition positions[MAX_STEP_ROWS];
    Buffer image_rows; /* ImageRows */
    Buffer views;      /* Encoding: those that are encoded before the step */
} Batch;

/* For steps with up to `outputs` output rows. False without memory; close it all the same. */
bool batch_open(Batch *batch, const Model *model, size_t outputs);
/* After the states that it advanced have been freed. Accepts one without activations. */
void batch_close(Batch *batch);

/* Starts a new step. */
void batch_begin(Batch *batch);
/* How many of `count` tokens still fit. */
size_t batch_fit(const Batch *batch, size_t count);
/* Adds tokens that fit, once in a step for each state. The last `outputs` of them get the step's
 * next output numbers, and the first `from_prompt` are a prompt's. False without memory. */
bool batch_add(Batch *batch, State *state, const Token *tokens, size_t count, size_t outputs,
               size_t from_prompt);
/* Lets the run that was added last, that of `state`, end in a draft that fits. Call
 * state_accept_drafts after the step. False without memory. */
bool batch_add_draft(Batch *batch, State *state, Token token, bool is_output);
/* Gives a row the RoPE position of text at that position of the state. */
void batch_place_text(Batch *batch, size_t row, size_t position, const State *state);
/* Runs the step, and returns the pick of each output; NULL if the device has failed, or
 * there is no memory for its images. */
const Pick *batch_run(Batch *batch);
/* The same in two halves. Where batch_leaves_host_free, the device works between them. */
bool batch_launch(Batch *batch);
const Pick *batch_wait(Batch *batch);
/* In a split model this comes between the two, and other steps may be launched before it. It makes
 * the oldest step in flight the batch's again, and starts it on the last stage. */
bool batch_land(Batch *batch);
size_t batch_steps_in_flight(const Batch *batch);
/* Gives them up, with any failure of theirs. */
void batch_drop_steps(Batch *batch);

static inline bool batch_leaves_host_free(const Batch *batch) {
    return batch->model->backend->ops->flush != NULL;
}

/* An output's whole row: [vocabulary], or NULL likewise. */
const float *batch_logits(const Batch *batch, size_t output);
/* The same for some of its tokens, as Logits has it. */
bool batch_gather(const Batch *batch, size_t output, const Token *tokens, size_t count, float *out);

/* For the passes of a multi-token head or a drafter. */

typedef void ForwardPass(const Model *model, const Activations *a, const Step *step);

/* As batch_add, but at the position `at`, and the state stays where it is. */
bool batch_add_beside(Batch *batch, State *state, size_t at, const Token *tokens, size_t count,
                      size_t outputs);
/* As batch_run. */
const Pick *batch_run_pass(Batch *batch, ForwardPass *pass);

/* After a step, where model_has_mtp, these update the multi-token head's KV cache, and then draft
 * with it. */

/* Gives each row the token that followed it, as far as the step tells. */
void batch_mtp_sync_begin(Batch *batch);
/* Sets the token after a sequence's last accepted row. Rows that will draft are named in order. */
void batch_mtp_sync_row(Batch *batch, size_t row, Token next, bool will_draft);
/* Picks nothing; NULL if the device has failed. */
const Pick *batch_mtp_sync(Batch *batch);
/* After batch_begin, for each row that drafts: `token` follows the state's last one, or else the
 * `depth` drafted tokens after that. False without memory. */
bool batch_add_mtp_draft(Batch *batch, State *state, size_t depth, Token token);

#endif
