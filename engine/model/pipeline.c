/* Steps in flight lie in a ring. Each carries the commands that were given since the one before. */
#include "engine/model/pipeline.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/thread.h"
#include "engine/model/vision/tower.h"

typedef struct {
    enum { COMMAND_COPY, COMMAND_WRITE, COMMAND_RELEASE } kind;
    Spread *to, *from;
    uint8_t *host; /* its own copy */
} Command;

/* Owns all that its step points to, but for the Spreads. */
typedef struct {
    Buffer commands;
    Step step;
    Buffer arrays, features;
    Tap *tap;
    float *x, *hidden; /* [rows][width]: as the latest stage left them */
} Flight;

typedef struct {
    Pipeline *pipeline;
    const Model *model;
    StageStep step;
    size_t passed; /* steps */
    /* The last stage has none of these. */
    Activations activations;
    Thread thread;
    bool has_thread;
} Stage;

struct Pipeline {
    Mutex lock; /* for `launched`, each stage's `passed`, and the next three */
    CondVar changed;
    const Model *culprit;
    bool is_dropping, is_closing;
    size_t launched, count;
    Buffer commands; /* since the last launch */
    Buffer reading;
    Flight flights[MAX_GPUS];
    Stage stages[];
};

static Stage *last_stage(Pipeline *pipeline) {
    return &pipeline->stages[pipeline->count - 1];
}

size_t pipeline_in_flight(const Pipeline *pipeline) {
    return pipeline->launched - pipeline->stages[pipeline->count - 1].passed;
}

const Model *pipeline_culprit(Pipeline *pipeline) {
    mutex_lock(&pipeline->lock);
    const Model *culprit = pipeline->culprit;
    mutex_unlock(&pipeline->lock);
    return culprit;
}

/* The first failure counts. Returns false. */
static bool blame(const Stage *stage) {
    Pipeline *pipeline = stage->pipeline;
    mutex_lock(&pipeline->lock);
    pipeline->culprit = pipeline->culprit ? pipeline->culprit : stage->model;
    condvar_broadcast(&pipeline->changed);
    mutex_unlock(&pipeline->lock);
    return false;
}

static void run_command(const Stage *stage, const Command *command) {
    if (command->kind == COMMAND_RELEASE)
        spread_release(stage->model, command->to);
    else if (command->kind == COMMAND_COPY
                 ? !spread_copy(stage->model, command->to, command->from)
                 : !spread_write(stage->model, command->to, command->host))
        blame(stage);
}

/* Once the last stage has run it. */
static void free_command(const Command *command) {
    free(command->kind == COMMAND_RELEASE ? (void *)command->to : command->host);
}

static void free_commands(Buffer *commands) {
    for (size_t i = 0; i < commands->length / sizeof(Command); i++)
        free_command((const Command *)(const void *)commands->data + i);
    buffer_free(commands);
}

static void run_commands(const Stage *stage, const Buffer *commands) {
    for (size_t i = 0; i < commands->length / sizeof(Command); i++)
        run_command(stage, (const Command *)(const void *)commands->data + i);
}

static Flight *next_flight(const Stage *stage) {
    return &stage->pipeline->flights[stage->passed % stage->pipeline->count];
}

static size_t x_bytes(const Model *model, size_t rows) {
    return rows * model->shape->width * sizeof(float);
}

/* Whether a drafter's sum over its taps has begun before this layer. */
static bool has_tapped(const Model *model, const Flight *flight, size_t layer) {
    return flight->tap && model->drafter->model.shape->drafter.taps[0] < layer;
}

static void enter_stage(const Model *model, Activations *a, const Flight *flight) {
    Backend *b = model->backend;
    size_t bytes = x_bytes(model, flight->step.rows);
    a->tap = flight->tap;
    if (model->earlier)
        b->ops->write(b, a->x, flight->x, bytes);
    if (has_tapped(model, flight, model_first_layer(model)))
        b->ops->write(b, a->hidden, flight->hidden, bytes);
}

static bool run_step(Stage *stage, Flight *flight) {
    const Model *model = stage->model;
    Activations *a = &stage->activations;
    Backend *b = model->backend;
    Driver *driver = model->placement.driver;
    const Step *step = spread_step(model, &stage->step, &flight->step);
    if (!step)
        return false;
    enter_stage(model, a, flight);
    forward(model, a, step);
    b->ops->flush(b);
    driver->ops->download(driver, flight->x, a->x, x_bytes(model, step->rows));
    if (has_tapped(model, flight, model_end_layer(model)))
        driver->ops->download(driver, flight->hidden, a->hidden, x_bytes(model, step->rows));
    return !driver_failed(driver);
}

static bool has_input(const Stage *stage) {
    return stage->passed < (stage->model->earlier ? stage[-1].passed : stage->pipeline->launched);
}

static void *drive(void *argument) {
    Stage *stage = argument;
    Pipeline *pipeline = stage->pipeline;
    mutex_lock(&pipeline->lock);
    while (!pipeline->is_closing) {
        if (!has_input(stage)) {
            condvar_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        bool is_wanted = !pipeline->culprit && !pipeline->is_dropping;
        mutex_unlock(&pipeline->lock);
        run_commands(stage, &next_flight(stage)->commands);
        if (is_wanted && !run_step(stage, next_flight(stage)))
            blame(stage);
        mutex_lock(&pipeline->lock);
        stage->passed++;
        condvar_broadcast(&pipeline->changed);
    }
    mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Waits until the oldest flight is the last stage's, and runs its commands there. */
static Flight *receive(Pipeline *pipeline) {
    Stage *last = last_stage(pipeline);
    Flight *flight = next_flight(last);
    assert(pipeline_in_flight(pipeline) > 0);
    mutex_lock(&pipeline->lock);
    while (!has_input(last))
        condvar_wait(&pipeline->changed, &pipeline->lock);
    last->passed++;
    mutex_unlock(&pipeline->lock);
    run_commands(last, &flight->commands);
    free_commands(&flight->commands);
    return flight;
}

void pipeline_rest(Pipeline *pipeline) {
    mutex_lock(&pipeline->lock);
    while (last_stage(pipeline)[-1].passed < pipeline->launched)
        condvar_wait(&pipeline->changed, &pipeline->lock);
    mutex_unlock(&pipeline->lock);
}

/* With no step in flight the threads rest, and the caller may use all GPUs. */
static void run_commands_now(Pipeline *pipeline) {
    assert(pipeline_in_flight(pipeline) == 0);
    for (size_t i = 0; i < pipeline->count; i++)
        run_commands(&pipeline->stages[i], &pipeline->commands);
    free_commands(&pipeline->commands);
}

void pipeline_drop(Pipeline *pipeline) {
    mutex_lock(&pipeline->lock);
    pipeline->is_dropping = true;
    mutex_unlock(&pipeline->lock);
    while (pipeline_in_flight(pipeline) > 0)
        receive(pipeline);
    run_commands_now(pipeline);
    mutex_lock(&pipeline->lock);
    pipeline->is_dropping = false;
    pipeline->culprit = NULL;
    mutex_unlock(&pipeline->lock);
}

/* Without memory to keep the command for later, the steps in flight are given up as failed. */
static void give(Pipeline *pipeline, Command command) {
    bool is_kept = pipeline_in_flight(pipeline) > 0 &&
                   buffer_add(&pipeline->commands, &command, sizeof command);
    if (is_kept)
        return;
    if (pipeline_in_flight(pipeline) > 0) {
        pipeline_drop(pipeline);
        blame(last_stage(pipeline));
    }
    run_commands_now(pipeline);
    for (size_t i = 0; i < pipeline->count; i++)
        run_command(&pipeline->stages[i], &command);
    free_command(&command);
}

void pipeline_copy(Pipeline *pipeline, Spread *to, Spread *from) {
    give(pipeline, (Command){COMMAND_COPY, to, from, NULL});
}

void pipeline_write(Pipeline *pipeline, Spread *to, const void *host) {
    size_t bytes = model_state_bytes(last_stage(pipeline)->model, to->kind);
    uint8_t *copy = malloc(bytes);
    if (copy)
        give(pipeline, (Command){COMMAND_WRITE, to, NULL, memcpy(copy, host, bytes)});
    else
        blame(last_stage(pipeline));
}

/* The last stage's part goes at once, since the caller allocates there without a step. A step in
 * flight that still uses it gets another, and nobody waits for those rows. */
void pipeline_release(Pipeline *pipeline, Spread *spread) {
    spread_release(last_stage(pipeline)->model, spread);
    give(pipeline, (Command){COMMAND_RELEASE, spread, NULL, NULL});
}

const void *pipeline_read(Pipeline *pipeline, Spread *from) {
    run_commands_now(pipeline);
    size_t bytes = model_state_bytes(last_stage(pipeline)->model, from->kind);
    if (pipeline_culprit(pipeline) || !buffer_reserve(&pipeline->reading, bytes))
        return NULL;
    for (const Stage *stage = pipeline->stages; stage <= last_stage(pipeline); stage++)
        if (!spread_read(stage->model, (uint8_t *)pipeline->reading.data, from) && !blame(stage))
            return NULL;
    return pipeline->reading.data;
}

/* The room was reserved, so earlier results stay in place. */
static void *keep(Buffer *arrays, const void *items, size_t count, size_t size) {
    void *kept = arrays->data + arrays->length;
    if (count > 0)
        buffer_add(arrays, items, count * size);
    return kept;
}

/* Arrays of pointers come first, for their alignment. */
static bool copy_step(Flight *flight, const Step *step) {
    Buffer *arrays = &flight->arrays;
    buffer_truncate(arrays, 0);
    size_t row_bytes = sizeof(Run) + sizeof(ImageRows) + 2 * sizeof(int32_t) + sizeof(RopePosition);
    if (!buffer_reserve(arrays, step_table_bytes(step) + step->rows * row_bytes)) {
        buffer_free(arrays);
        return false;
    }
    Step *own = &flight->step;
    *own = *step;
    Run *runs = keep(arrays, step->runs, step->run_count, sizeof *runs);
    for (Run *run = runs; run < runs + step->run_count; run++)
        if (run->pages)
            run->pages = keep(arrays, run->pages, run_page_count(run), sizeof *run->pages);
    own->runs = runs;
    own->images = keep(arrays, step->images, step->image_count, sizeof *step->images);
    own->tokens = keep(arrays, step->tokens, step->rows, sizeof *step->tokens);
    own->outputs = keep(arrays, step->outputs, step->output_count, sizeof *step->outputs);
    if (step->positions)
        own->positions = keep(arrays, step->positions, step->rows, sizeof *step->positions);
    return true;
}

/* The tower is on the last stage, and its features enter on the first ones. */
static bool fetch_features(Flight *flight, const Model *model) {
    Driver *driver = model->placement.driver;
    size_t width = model->shape->width, levels = 1 + model->tower->shape->deepstack_count;
    buffer_free(&flight->features);
    if (!buffer_reserve(&flight->features, levels * x_bytes(model, flight->step.rows)))
        return false;
    float *host = (void *)flight->features.data;
    for (size_t i = 0; i < flight->step.image_count; i++) {
        ImageRows *image = (ImageRows *)&flight->step.images[i];
        ImageRows fetched = {image->first_row, image->rows, host, image->rows * width};
        for (size_t level = 0; level < levels; level++, host += fetched.level_floats)
            driver->ops->download(driver, host, image->features + level * image->level_floats,
                                  x_bytes(model, image->rows));
        *image = fetched;
    }
    return !driver_failed(driver);
}

bool pipeline_launch(Pipeline *pipeline, const Step *step, Tap *tap) {
    const Stage *last = last_stage(pipeline);
    Flight *flight = &pipeline->flights[pipeline->launched % pipeline->count];
    assert(pipeline_in_flight(pipeline) < pipeline->count);
    if (pipeline_culprit(pipeline) || !copy_step(flight, step) ||
        (step->image_count > 0 && !fetch_features(flight, last->model)))
        return blame(last);
    flight->tap = tap;
    flight->commands = pipeline->commands;
    pipeline->commands = (Buffer){0};
    mutex_lock(&pipeline->lock);
    pipeline->launched++;
    condvar_broadcast(&pipeline->changed);
    mutex_unlock(&pipeline->lock);
    return true;
}

const Step *pipeline_land(Pipeline *pipeline, Activations *a) {
    const Flight *flight = pipeline_culprit(pipeline) ? NULL : receive(pipeline);
    if (!flight || pipeline_culprit(pipeline))
        return NULL;
    enter_stage(last_stage(pipeline)->model, a, flight);
    return &flight->step;
}

const Step *pipeline_last_step(Pipeline *pipeline, const Step *step) {
    Stage *last = last_stage(pipeline);
    const Step *own = spread_step(last->model, &last->step, step);
    if (!own)
        blame(last);
    return own;
}

static bool start_stage(Stage *stage, Flight *flight) {
    const Model *model = stage->model;
    size_t bytes = x_bytes(model, model->backend->step_rows);
    if (!(flight->x = malloc(bytes)) || (model->drafter && !(flight->hidden = malloc(bytes))))
        return false;
    if (stage == last_stage(stage->pipeline))
        return true;
    stage->has_thread = activations_alloc(model, 0, &stage->activations) &&
                        thread_start(&stage->thread, drive, stage);
    return stage->has_thread;
}

Pipeline *pipeline_open(const Model *model, const Model **culprit) {
    size_t count = model_stages(model);
    Pipeline *pipeline = calloc(1, sizeof *pipeline + count * sizeof(Stage));
    *culprit = model;
    if (!pipeline)
        return NULL;
    pipeline->lock = (Mutex)MUTEX_INIT;
    pipeline->changed = (CondVar)CONDVAR_INIT;
    pipeline->count = count;
    for (const Model *stage = model; stage; stage = stage->earlier) {
        pipeline->stages[stage->placement.stage].pipeline = pipeline;
        pipeline->stages[stage->placement.stage].model = stage;
    }
    for (size_t i = 0; i < count; i++) {
        if (!start_stage(&pipeline->stages[i], &pipeline->flights[i])) {
            *culprit = pipeline->stages[i].model;
            pipeline_close(pipeline);
            return NULL;
        }
    }
    return pipeline;
}

void pipeline_close(Pipeline *pipeline) {
    if (!pipeline)
        return;
    pipeline_drop(pipeline);
    mutex_lock(&pipeline->lock);
    pipeline->is_closing = true;
    condvar_broadcast(&pipeline->changed);
    mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->count; i++) {
        Stage *stage = &pipeline->stages[i];
        if (stage->has_thread)
            thread_join(stage->thread);
        if (stage->activations.memory)
            activations_free(stage->model, &stage->activations);
        buffer_free(&stage->step.pages);
        buffer_free(&pipeline->flights[i].arrays);
        buffer_free(&pipeline->flights[i].features);
        free(pipeline->flights[i].x);
        free(pipeline->flights[i].hidden);
    }
    buffer_free(&pipeline->reading);
    free(pipeline);
}
