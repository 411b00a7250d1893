/* The slowest stage sets a pipeline's pace, and the fullest its room for states. So there are two
 * ways to cut, and the faster is taken unless it gives up much room. */
#include "engine/memory/split.h"

#include <math.h>

#include "engine/memory/budget.h"
#include "engine/memory/placement.h"
#include "engine/model/forward.h"

enum { MAX_SPLIT_BATCH = 256, BISECTIONS = 24 };

typedef struct {
    Model *stages[MAX_GPUS];
    size_t count;
    const ExtractModelOptions *options;
} Split;

/* What a stage is given, in bytes. */
typedef size_t Load(const Model *stage);

size_t split_max_stages(const Model *model) {
    return forward_last_cut(model) + 1;
}

/* A step reads these. The embedding takes memory and no time. */
static size_t layer_bytes(const Model *stage) {
    return upload_bytes(&stage->placement.upload, stage->packed).in_layers;
}

static double load_with(const Split *split, Model *stage, size_t first, size_t end, Load *load) {
    Upload *upload = &stage->placement.upload;
    upload->layers_before = first;
    upload->layers_after = stored_layers(stage->shape) - end;
    size_t memory = placement_memory(&stage->placement.gpu, split->options);
    return (double)load(stage) / fmax((double)memory, 1);
}

/* Each stage takes one layer, and more while its load is at most this share of its memory. The last
 * takes the rest. Returns the highest share. */
static double cut_at(const Split *split, double most, Load *load) {
    Model *last = split->stages[split->count - 1];
    size_t first = 0, last_cut = forward_last_cut(last);
    double highest = 0;
    for (size_t i = 0; i + 1 < split->count; i++) {
        size_t end = first + 1, latest = last_cut - (split->count - 2 - i);
        while (end < latest && load_with(split, split->stages[i], first, end + 1, load) <= most)
            end++;
        highest = fmax(highest, load_with(split, split->stages[i], first, end, load));
        first = end;
    }
    return fmax(highest, load_with(split, last, first, stored_layers(last->shape), load));
}

/* So that the highest share is as low as it can be. */
static void cut(const Split *split, Load *load) {
    double low = 0, high = cut_at(split, 0, load);
    for (size_t i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(cut_at(split, middle, load) <= middle ? &high : &low) = middle;
    }
    cut_at(split, high, load);
}

/* All stages take the same steps. */
static bool plan_stages(const Split *split, Error *error) {
    uint32_t rows = MAX_STEP_ROWS;
    for (size_t i = 0, agreeing = 0; agreeing < split->count; i = (i + 1) % split->count) {
        if (!placement_plan_stage(split->stages[i], rows, split->options, error))
            return false;
        agreeing = split->stages[i]->placement.limits.rows == rows ? agreeing + 1 : 1;
        rows = split->stages[i]->placement.limits.rows;
    }
    return true;
}

static size_t host_bytes(const Split *split) {
    return placement_host_bytes(split->stages[split->count - 1]);
}

static bool plan_with(const Split *split, Load *load, Error *error) {
    Model *model = split->stages[split->count - 1];
    cut(split, load);
    if (!plan_stages(split, error))
        return false;
    double room = INFINITY;
    for (size_t i = 0; i < split->count; i++) {
        double share = model_state_share(split->stages[i]);
        if (share > 0)
            room = fmin(room, (double)split->stages[i]->budget.room / share);
    }
    double own_room = fmax((double)model->budget.room, 1);
    model->budget = budget_of((size_t)room, model->placement.batch, split->options);
    model->placement.charge = room / own_room;
    if (host_bytes(split) > 0)
        model->budget.in_flight = model->budget.room / 3 * 2;
    return true;
}

bool split_plan(Model *model, const ExtractModelOptions *options, Error *error) {
    Split split = {.count = model_stages(model), .options = options};
    for (Model *stage = model; stage; stage = stage->earlier)
        split.stages[stage->placement.stage] = stage;
    /* Each of the steps in flight should be as full as one GPU's. */
    size_t batch = GPU_BATCH * split.count;
    model->placement.batch = batch < MAX_SPLIT_BATCH ? batch : MAX_SPLIT_BATCH;
    if (!plan_with(&split, placement_least_bytes, error))
        return false;
    size_t most_room = model->budget.room, least_on_host = host_bytes(&split);
    Error unused;
    bool is_even = plan_with(&split, layer_bytes, &unused) && host_bytes(&split) <= least_on_host &&
                   model->budget.room >= most_room / 4 * 3;
    return (is_even || plan_with(&split, placement_least_bytes, error)) &&
           placement_check_host(model, error);
}

void split_describe(const Model *model, Buffer *text) {
    if (model->earlier)
        split_describe(model->earlier, text);
    size_t layers = model_end_layer(model) - model_first_layer(model);
    buffer_printf(text, "%s%zu%s on %s", model->earlier ? ", " : "", layers,
                  model->earlier ? ""
                  : layers == 1  ? " layer"
                                 : " layers",
                  model->placement.gpu.name);
}
