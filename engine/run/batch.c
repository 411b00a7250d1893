/* Builds and runs steps. */
#include "engine/run/batch.h"

#include <assert.h>
#include <string.h>

#include "engine/model/drafter.h"
#include "engine/model/pipeline.h"
#include "engine/model/vision/encoder.h"

bool batch_open(Batch *batch, const Model *model, size_t outputs) {
    batch->model = model;
    batch->lock = NULL;
    batch->pool = (PagePool){.model = model};
    bool is_open = activations_alloc(model, outputs, &batch->activations);
    batch_begin(batch);
    return is_open;
}

void batch_close(Batch *batch) {
    batch_drop_steps(batch);
    pool_free(&batch->pool);
    buffer_free(&batch->image_rows);
    buffer_free(&batch->views);
    if (batch->activations.memory)
        activations_free(batch->model, &batch->activations);
}

void batch_begin(Batch *batch) {
    batch->step = (Step){.tokens = batch->tokens,
                         .runs = batch->runs,
                         .outputs = batch->outputs,
                         .rope_sections = batch->model->shape->rope_sections};
    batch->activations.tap = batch->model->drafter ? drafter_tap : NULL;
    batch->max_rows = batch->model->backend->step_rows;
    buffer_free(&batch->image_rows);
    buffer_free(&batch->views);
}

void batch_place_text(Batch *batch, size_t row, size_t position, const State *state) {
    uint32_t place = (uint32_t)(position - state->rope_lag);
    batch->positions[row] = (RopePosition){{place, place, place}};
    if (state->rope_lag > 0)
        batch->step.positions = batch->positions;
}

size_t batch_fit(const Batch *batch, size_t count) {
    size_t room = batch->max_rows - batch->step.rows;
    return count < room ? count : room;
}

bool batch_add(Batch *batch, State *state, const Token *tokens, size_t count, size_t outputs,
               size_t from_prompt) {
    assert(count > 0 && count == batch_fit(batch, count) && outputs <= count &&
           from_prompt <= count);
    if (!state_reserve(&batch->pool, state, state->position + count))
        return false;
    Step *step = &batch->step;
    batch->runs[step->run_count++] = (Run){
        .first_row = step->rows,
        .rows = (uint32_t)count,
        .position = (uint32_t)state->position,
        .accepted = (uint32_t)state->accepted,
        .prompt_rows = (uint32_t)from_prompt,
        .pages = (void *)state->pages.data,
        .slot = state->slot,
    };
    memcpy(batch->tokens + step->rows, tokens, count * sizeof *tokens);
    for (size_t i = 0; i < count; i++)
        batch_place_text(batch, step->rows + i, state->position + i, state);
    step->rows += (uint32_t)count;
    step->has_prompt |= from_prompt > 0;
    for (; outputs > 0; outputs--)
        batch->outputs[step->output_count++] = step->rows - (uint32_t)outputs;
    state->position += count;
    state->accepted = 0;
    return true;
}

bool batch_add_draft(Batch *batch, State *state, Token token, bool is_output) {
    Step *step = &batch->step;
    Run *run = &batch->runs[step->run_count - 1];
    assert(run->drafts < MAX_DRAFTS && batch_fit(batch, 1) == 1);
    if (!state_reserve(&batch->pool, state, ++state->position))
        return false;
    run->pages = (void *)state->pages.data;
    run->rows++;
    run->drafts++;
    if (is_output)
        batch->outputs[step->output_count++] = step->rows;
    batch_place_text(batch, step->rows, state->position - 1, state);
    batch->tokens[step->rows++] = token;
    return true;
}

static void launch_pass(Batch *batch, ForwardPass *pass) {
    Backend *b = batch->model->backend;
    Pipeline *pipeline = batch->model->pipeline;
    const Step *step = pipeline ? pipeline_last_step(pipeline, &batch->step) : &batch->step;
    if (!step)
        return;
    if (batch->lock)
        mutex_unlock(batch->lock);
    pass(batch->model, &batch->activations, step);
    if (b->ops->flush)
        b->ops->flush(b);
    if (batch->lock)
        mutex_lock(batch->lock);
}

static const Pick *read_picks(Batch *batch, size_t picks) {
    Backend *b = batch->model->backend;
    if (batch->lock)
        mutex_unlock(batch->lock);
    const Pick *picked = b->ops->read(b, batch->activations.picks, picks * sizeof(Pick));
    if (batch->lock)
        mutex_lock(batch->lock);
    return batch->model->pipeline && pipeline_culprit(batch->model->pipeline) ? NULL : picked;
}

static bool encode_views(Batch *batch) {
    const Encoding *views = (const void *)batch->views.data;
    size_t count = batch->views.length / sizeof *views, most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t tokens = (size_t)views[i].view.tokens.width * views[i].view.tokens.height;
        most = tokens > most ? tokens : most;
    }
    size_t bytes = encoder_work_bytes(batch->model, most);
    void *work = pool_allocate(&batch->pool, bytes);
    if (!work)
        return false;
    Backend *b = batch->model->backend;
    if (batch->lock)
        mutex_unlock(batch->lock);
    bool encoded = encode(batch->model, views, count, work, most) && b->ops->read(b, work, 0);
    if (batch->lock)
        mutex_lock(batch->lock);
    pool_release(&batch->pool, work, bytes);
    return encoded;
}

bool batch_launch(Batch *batch) {
    if (batch->views.length > 0 && !encode_views(batch))
        return false;
    batch->step.images = (const void *)batch->image_rows.data;
    batch->step.image_count = (uint32_t)(batch->image_rows.length / sizeof(ImageRows));
    if (batch->model->pipeline)
        return pipeline_launch(batch->model->pipeline, &batch->step, batch->activations.tap);
    launch_pass(batch, forward);
    return true;
}

/* The multi-token head rewrites the tokens and outputs, so they return to the batch's arrays. */
bool batch_land(Batch *batch) {
    const Step *step = pipeline_land(batch->model->pipeline, &batch->activations);
    if (!step)
        return false;
    batch->step = *step;
    batch->step.tokens = memcpy(batch->tokens, step->tokens, step->rows * sizeof *step->tokens);
    batch->step.outputs =
        memcpy(batch->outputs, step->outputs, step->output_count * sizeof *step->outputs);
    launch_pass(batch, forward);
    return true;
}

size_t batch_steps_in_flight(const Batch *batch) {
    return batch->model->pipeline ? pipeline_in_flight(batch->model->pipeline) : 0;
}

void batch_drop_steps(Batch *batch) {
    if (batch->model->pipeline)
        pipeline_drop(batch->model->pipeline);
}

const Pick *batch_wait(Batch *batch) {
    return read_picks(batch, batch->step.output_count);
}

const Pick *batch_run(Batch *batch) {
    return batch_launch(batch) && (!batch->model->pipeline || batch_land(batch)) ? batch_wait(batch)
                                                                                 : NULL;
}

const float *batch_logits(const Batch *batch, size_t output) {
    Backend *b = batch->model->backend;
    size_t vocabulary = batch->model->shape->vocabulary;
    return b->ops->read(b, batch->activations.logits + output * vocabulary,
                        vocabulary * sizeof(float));
}

bool batch_gather(const Batch *batch, size_t output, const Token *tokens, size_t count,
                  float *out) {
    Backend *b = batch->model->backend;
    const float *row = batch->activations.logits + output * batch->model->shape->vocabulary;
    return count == 0 || b->ops->gather(b, out, row, tokens, count);
}

void batch_mtp_sync_begin(Batch *batch) {
    memmove(batch->tokens, batch->tokens + 1, (batch->step.rows - 1) * sizeof *batch->tokens);
    batch->step.output_count = 0;
}

void batch_mtp_sync_row(Batch *batch, size_t row, Token next, bool will_draft) {
    batch->tokens[row] = next;
    if (will_draft)
        batch->outputs[batch->step.output_count++] = (uint32_t)row;
}

const Pick *batch_mtp_sync(Batch *batch) {
    launch_pass(batch, forward_mtp_sync);
    return read_picks(batch, 1);
}

/* Adds the rows as for the main model, and then restores the state's position. */
bool batch_add_beside(Batch *batch, State *state, size_t at, const Token *tokens, size_t count,
                      size_t outputs) {
    size_t position = state->position, accepted = state->accepted;
    state->position = at;
    state->accepted = 0;
    bool added = batch_add(batch, state, tokens, count, outputs, 0);
    state->position = position;
    state->accepted = accepted;
    return added;
}

const Pick *batch_run_pass(Batch *batch, ForwardPass *pass) {
    launch_pass(batch, pass);
    return batch_wait(batch);
}

bool batch_add_mtp_draft(Batch *batch, State *state, size_t depth, Token token) {
    return batch_add_beside(batch, state, state->position + depth - 1, &token, 1, 1);
}
