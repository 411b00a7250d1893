/* The forward pass of every family. */
#include "engine/model/forward.h"

#include <stdlib.h>

#include "engine/model/allocate.h"
#include "engine/model/expert_cache.h"
#include "engine/model/vision/tower.h"
#include "kernels/bump.h"

static size_t lay_out_activations(const Model *model, size_t rows, size_t outputs, Activations *a) {
    const ModelShape *shape = model->shape;
    const size_t floats = rows * sizeof(float);
    BumpAllocator allocator = {a->memory, 0};
    a->x = bump_alloc(&allocator, shape->width, floats);
    a->normed = bump_alloc(&allocator, shape->width, floats);
    a->hidden = bump_alloc(&allocator, shape->has_mtp || model->drafter ? shape->width : 0, floats);
    a->embedded = bump_alloc(&allocator, shape->ple_width ? shape->width : 0, floats);
    const Attention *drafts =
        model->drafter ? &model->drafter->model.layers->attention : &(Attention){0};
    a->drafter_angles = bump_alloc(&allocator, drafts->rope_size, floats);
    size_t kv_width = (size_t)drafts->kv_heads * drafts->head_size;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++) {
        a->angles[kind] = bump_alloc(&allocator, model->ropes[kind].size, floats);
        size_t width = (size_t)shape->kinds[kind].kv_heads * shape->kinds[kind].head_size;
        kv_width = has_kind(shape, kind) && width > kv_width ? width : kv_width;
    }
    for (size_t i = 0; i < sizeof a->wide / sizeof *a->wide; i++)
        a->wide[i] = bump_alloc(&allocator, model->widest, floats);
    a->k = bump_alloc(&allocator, kv_width, floats);
    a->v = bump_alloc(&allocator, kv_width, floats);
    a->alpha = bump_alloc(&allocator, shape->delta_value_heads, floats);
    a->beta = bump_alloc(&allocator, shape->delta_value_heads, floats);
    a->router = bump_alloc(&allocator, shape->experts, floats);
    a->shared = bump_alloc(&allocator, 1, floats);
    a->routes = bump_alloc(&allocator, shape->experts_used, rows * sizeof(Route));
    a->logits = bump_alloc(&allocator, outputs * shape->vocabulary, sizeof(float));
    a->picks = bump_alloc(&allocator, outputs, sizeof(Pick));
    return allocator.used;
}

size_t activations_bytes(const Model *model, size_t rows, size_t outputs) {
    return lay_out_activations(model, rows, outputs, &(Activations){0});
}

bool activations_alloc(const Model *model, size_t outputs, Activations *a) {
    *a = (Activations){0};
    a->bytes = activations_bytes(model, model->backend->step_rows, outputs);
    a->memory = model_alloc(model, a->bytes);
    lay_out_activations(model, model->backend->step_rows, outputs, a);
    a->output_step = a->memory ? malloc(sizeof *a->output_step) : NULL;
    if (a->memory && !a->output_step)
        activations_free(model, a);
    return a->memory;
}

void activations_free(const Model *model, Activations *a) {
    model_release(model, a->memory, a->bytes);
    free(a->output_step);
    *a = (Activations){0};
}

/* The mixers read a->normed and return what goes into the layer's output matrix. */

static float *attention(Backend *b, const Activations *a, const Layer *layer) {
    float *q = a->wide[0];
    float *out = a->wide[1];
    Projection projections[MAX_PROJECTIONS] = {
        {&layer->q, q}, {&layer->k, a->k}, {&layer->v, a->v}};
    size_t count = layer->v.rows > 0 ? 3 : layer->k.rows > 0 ? 2 : 1;
    float *k = count > 1 ? a->k : NULL;
    Attention gated = layer->attention;
    gated.gate_offset = (size_t)b->step_rows * layer->attention_gate.rows;
    projections[count] = (Projection){&layer->attention_gate, q + gated.gate_offset};
    b->ops->project(b, projections, count + (gated.gate_offset > 0), a->normed);
    b->ops->rope_store(b, &layer->attention, q, k, count > 2 ? a->v : k, a->angles[layer->kind]);
    b->ops->attend(b, &gated, out, q);
    return out;
}

static float *recurrence(Backend *b, const Activations *a, const Layer *layer) {
    float *qkv = a->wide[0];
    float *gate = a->wide[1];
    float *convolved = a->wide[2];
    float *out = gate + (size_t)b->step_rows * layer->delta_gate.rows;
    const Projection projections[] = {
        {&layer->qkv, qkv},
        {&layer->delta_gate, gate},
        {&layer->alpha, a->alpha},
        {&layer->beta, a->beta},
    };
    bool is_mamba = layer->beta.rows == 0;
    b->ops->project(b, projections, is_mamba ? 3 : 4, a->normed);
    if (is_mamba) {
        b->ops->selective_scan(b, &layer->delta, out, convolved, qkv, gate, a->alpha);
        return out;
    }
    b->ops->convolve(b, &layer->delta, convolved, qkv);
    b->ops->delta_rule(b, &layer->delta, out, convolved, gate, a->alpha, a->beta);
    return out;
}

static void norm_x(const Model *model, const Activations *a, const float *weight) {
    Backend *b = model->backend;
    b->ops->norm(b, a->normed, a->x, weight, model->shape->width, model->shape->epsilon);
}

/* a->x = (a->x + the norm of `in`) * scale */
static void add_normed(const Model *model, const Activations *a, const float *in,
                       const float *weight, float scale) {
    Backend *b = model->backend;
    b->ops->norm_add(b, a->x, in, weight, model->shape->width, model->shape->post_epsilon, scale);
}

static void mix(const Model *model, const Activations *a, const Layer *layer) {
    Backend *b = model->backend;
    norm_x(model, a, layer->mixer_norm);
    float *mixed = layer->is_delta ? recurrence(b, a, layer) : attention(b, a, layer);
    if (!layer->mixer_post_norm) {
        b->ops->project_add(b, a->x, &layer->mixer_out, mixed);
        return;
    }
    b->ops->project(b, &(Projection){&layer->mixer_out, a->wide[2]}, 1, mixed);
    add_normed(model, a, a->wide[2], layer->mixer_post_norm, 1);
}

/* Leaves in a->normed what the router read. */
static void route(const Model *model, const Activations *a, const Layer *layer, bool with_shared) {
    Backend *b = model->backend;
    const Projection gates[] = {{&layer->router, a->router}, {&layer->shared_gate, a->shared}};
    norm_x(model, a, layer->side_norms.router ? layer->side_norms.router : layer->ffn_norm);
    b->ops->project(b, gates, with_shared ? 2 : 1, a->normed);
    b->ops->route(b, &layer->experts, a->routes, a->router);
}

/* Prefetches experts: running a later layer's router on the current activations predicts most of
 * its choices. */
static void read_ahead(const Model *model, const Activations *a, const Layer *layer, size_t rows) {
    const Layer *later = expert_cache_layer_to_prefetch(model->expert_cache, layer);
    if (!later)
        return;
    route(model, a, later, false);
    expert_cache_prefetch(model->expert_cache, later, a->routes, rows);
}

static void add_experts(const Model *model, const Activations *a, const Layer *layer, size_t rows,
                        float *sum) {
    Experts experts = expert_cache_fetch(model->expert_cache, layer, a->routes, rows);
    model->backend->ops->experts_add(model->backend, &experts, sum, a->routes, a->normed);
}

/* Returns what goes into the layer's down matrix. */
static float *gated_up(Backend *b, const Activations *a, const Layer *layer) {
    if (layer->gate.rows == 0) {
        b->ops->project(b, &(Projection){&layer->up, a->wide[1]}, 1, a->normed);
        b->ops->squared_relu(b, a->wide[0], a->wide[1], layer->up.rows);
        return a->wide[0];
    }
    b->ops->gated_up(b, a->wide[0], &layer->gate, &layer->up, a->normed, layer->experts.activation,
                     layer->shared_gate.rows > 0 ? a->shared : NULL);
    return a->wide[0];
}

/* Adds to the `rows` of a->x. */
static void feed_forward(const Model *model, const Activations *a, const Layer *layer,
                         size_t rows) {
    Backend *b = model->backend;
    read_ahead(model, a, layer, rows);
    if (layer->router.rows > 0)
        route(model, a, layer, layer->shared_gate.rows > 0);
    else if (layer->ffn_norm)
        norm_x(model, a, layer->ffn_norm);
    if (layer->up.rows > 0)
        b->ops->project_add(b, a->x, &layer->down, gated_up(b, a, layer));
    if (layer->router.rows > 0)
        add_experts(model, a, layer, rows, a->x);
}

void forward_layer(const Model *model, const Activations *a, const Layer *layer, size_t rows) {
    mix(model, a, layer);
    feed_forward(model, a, layer, rows);
}

/* The projection stands for itself over the root of the width, which only its norm's epsilon sees.
 */
static void add_ple(const Model *model, const Activations *a, const Layer *layer) {
    const ModelShape *shape = model->shape;
    const Ple *ple = &layer->ple;
    Backend *b = model->backend;
    float *values = a->wide[0], *product = a->wide[1], *gated = a->wide[2];
    b->ops->embed(b, values, &ple->embedding, sqrtf((float)shape->ple_width));
    b->ops->project(b, &(Projection){&ple->projection, product}, 1, a->embedded);
    b->ops->norm_add(b, values, product, ple->norm, shape->ple_width,
                     shape->epsilon * (float)shape->width, (float)M_SQRT1_2);
    b->ops->to_input(b, a->normed, a->x, NULL, shape->width);
    b->ops->project(b, &(Projection){&ple->gate, product}, 1, a->normed);
    b->ops->to_input(b, gated, values, product, shape->ple_width);
    b->ops->project(b, &(Projection){&ple->out, product}, 1, gated);
    add_normed(model, a, product, ple->post_norm, layer->scale);
}

/* As feed_forward, in a model with post-norms. */
static void feed_forward_normed(const Model *model, const Activations *a, const Layer *layer,
                                size_t rows) {
    const ModelShape *shape = model->shape;
    const SideNorms *norms = &layer->side_norms;
    Backend *b = model->backend;
    float *sum = a->wide[1], *routed = a->wide[2];
    read_ahead(model, a, layer, rows);
    norm_x(model, a, layer->ffn_norm);
    b->ops->project(b, &(Projection){&layer->down, sum}, 1, gated_up(b, a, layer));
    if (layer->router.rows > 0) {
        route(model, a, layer, false);
        norm_x(model, a, norms->experts);
        add_experts(model, a, layer, rows, routed);
        b->ops->norm_floats(b, sum, sum, norms->dense_post, shape->width, shape->epsilon);
        b->ops->norm_add(b, sum, routed, norms->experts_post, shape->width, shape->epsilon, 1);
    }
    add_normed(model, a, sum, layer->ffn_post_norm, shape->ple_width ? 1 : layer->scale);
    if (shape->ple_width)
        add_ple(model, a, layer);
}

void forward_pick(const Model *model, const Activations *a, const float *norm) {
    const ModelShape *shape = model->shape;
    Backend *b = model->backend;
    norm_x(model, a, norm);
    b->ops->head(b, a->logits, &model->head, a->normed);
    if (shape->logit_cap > 0)
        b->ops->soft_cap(b, a->logits, shape->vocabulary, shape->logit_cap);
    b->ops->pick(b, a->picks, a->logits, shape->vocabulary);
}

/* What the layers need of the loaded step's positions, and of its tokens' `embeddings`. */
static void prepare_rows(const Model *model, const Activations *a, const float *embeddings) {
    Backend *b = model->backend;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        if (model->ropes[kind].size > 0)
            b->ops->rope_angles(b, a->angles[kind], &model->ropes[kind]);
    if (model->shape->ple_width)
        b->ops->to_input(b, a->embedded, embeddings, NULL, model->shape->width);
}

/* A sequence gets a run for each stretch of its outputs, which is safe while nothing is stored. */
static void describe_outputs(OutputStep *to, const Step *step) {
    uint32_t count = step->output_count, runs = 0;
    const Run *run = step->runs;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = step->outputs[i];
        while (row >= run->first_row + run->rows)
            run++;
        if (i == 0 || row == run->first_row || row != step->outputs[i - 1] + 1)
            to->runs[runs++] =
                (Run){i, .position = run->position + row - run->first_row, .pages = run->pages};
        to->runs[runs - 1].rows++;
        to->runs[runs - 1].prompt_rows += row < run->first_row + run->prompt_rows;
        to->tokens[i] = step->tokens[row];
        to->outputs[i] = i;
        if (step->positions)
            to->positions[i] = step->positions[row];
    }
    to->step = (Step){count,
                      runs,
                      count,
                      to->tokens,
                      to->runs,
                      to->outputs,
                      .has_prompt = step->has_prompt,
                      .positions = step->positions ? to->positions : NULL,
                      .rope_sections = step->rope_sections};
}

/* After the `keep_outputs` operation: loads the rows that are left as a step, and returns it. */
static const Step *load_outputs(const Model *model, const Activations *a, const Step *step) {
    Backend *b = model->backend;
    describe_outputs(a->output_step, step);
    b->ops->load_step(b, &a->output_step->step);
    if (model->shape->ple_width)
        b->ops->embed(b, a->wide[0], &model->embedding, model->shape->embedding_scale);
    prepare_rows(model, a, a->wide[0]);
    return &a->output_step->step;
}

void forward_store_keys(const Model *model, const Activations *a, const Layer *layer) {
    Backend *b = model->backend;
    const Projection projections[] = {{&layer->k, a->k}, {&layer->v, a->v}};
    bool has_values = layer->v.rows > 0;
    b->ops->project(b, projections, 1 + has_values, a->normed);
    b->ops->rope_store(b, &layer->attention, NULL, a->k, has_values ? a->v : a->k,
                       a->angles[layer->kind]);
}

/* The mixer of the last layer that keeps any state. Rows without logits are dropped once they have
 * updated that: in a prompt before their queries, unless a multi-token head needs their output. */
static void mix_last(const Model *model, const Activations *a, const Layer *layer,
                     const Step *step) {
    const ModelShape *shape = model->shape;
    Backend *b = model->backend;
    Layer rest = *layer;
    if (step->has_prompt && !layer->is_delta && !model_has_mtp(model)) {
        norm_x(model, a, layer->mixer_norm);
        forward_store_keys(model, a, layer);
        b->ops->keep_outputs(b, a->x, shape->width);
        if (step->output_count == 0)
            return;
        step = load_outputs(model, a, step);
        rest.k.rows = rest.v.rows = 0;
    }
    mix(model, a, &rest);
    if (model_has_mtp(model))
        b->ops->copy(b, a->hidden, a->x, sizeof(float) * step->rows * shape->width);
    b->ops->keep_outputs(b, a->x, shape->width);
    if ((shape->sharing_layers > 0 || shape->ple_width > 0) && step->output_count < step->rows)
        load_outputs(model, a, step);
}

/* Level 0 of an image's features replaces its rows. With deepstack, level n is added to them after
 * n layers. */
static void enter_images(const Model *model, const Activations *a, const Step *step, size_t level) {
    Backend *b = model->backend;
    uint32_t width = model->shape->width;
    bool is_on_host = model->earlier || model_end_layer(model) < model->shape->layers;
    for (size_t i = 0; i < step->image_count && level <= model->tower->shape->deepstack_count;
         i++) {
        const ImageRows *image = &step->images[i];
        const float *features = image->features + level * image->level_floats;
        float *x = a->x + (size_t)image->first_row * width;
        size_t bytes = sizeof *x * image->rows * width;
        if (is_on_host) {
            b->ops->write(b, a->wide[0], features, bytes);
            features = a->wide[0];
        }
        if (level == 0)
            b->ops->copy(b, x, features, bytes);
        else
            b->ops->add(b, x, features, image->rows, width, width);
    }
}

/* The last stage drops the rows that need no logits, and holds the keys that layers share, and a
 * drafter's. */
size_t forward_last_cut(const Model *model) {
    const ModelShape *shape = model->shape;
    size_t cut = last_stateful_layer(shape);
    for (uint32_t i = shape->layers - shape->sharing_layers; i < shape->layers; i++)
        cut = kv_owner(shape, i) < cut ? kv_owner(shape, i) : cut;
    const DrafterShape *drafter = model->drafter ? &model->drafter->model.shape->drafter : NULL;
    size_t last_tap = drafter ? drafter->taps[drafter->tap_count - 1] : cut;
    return last_tap < cut ? last_tap : cut;
}

void forward(const Model *model, const Activations *a, const Step *step) {
    const ModelShape *shape = model->shape;
    Backend *b = model->backend;
    expert_cache_rebalance(model->expert_cache);
    b->ops->load_step(b, step);
    float *embeddings = model->earlier ? a->wide[0] : a->x;
    if (!model->earlier || shape->ple_width)
        b->ops->embed(b, embeddings, &model->embedding, shape->embedding_scale);
    if (!model->earlier && model->embedding_norm)
        b->ops->norm_floats(b, a->x, a->x, model->embedding_norm, shape->width, shape->epsilon);
    prepare_rows(model, a, embeddings);
    size_t rows = step->rows, last_to_store = last_stateful_layer(shape);
    for (size_t i = model_first_layer(model); i < model_end_layer(model) && rows > 0; i++) {
        const Layer *layer = &model->layers[i];
        enter_images(model, a, step, i);
        if (a->tap)
            a->tap(model, a, i);
        if (i == last_to_store) {
            mix_last(model, a, layer, step);
            rows = step->output_count;
        } else if (layer->mixer_norm) {
            mix(model, a, layer);
        }
        (shape->post_norms ? feed_forward_normed : feed_forward)(model, a, layer, rows);
    }
    if (model_end_layer(model) == shape->layers)
        forward_pick(model, a, model->final_norm);
}

/* From a->hidden and the step's tokens to a->x, and to a->normed for the head's layer. */
static void enter_mtp(const Model *model, const Activations *a) {
    const ModelShape *shape = model->shape;
    const Mtp *mtp = &model->mtp;
    Backend *b = model->backend;
    b->ops->embed(b, a->x, &model->embedding, shape->embedding_scale);
    norm_x(model, a, mtp->token_norm);
    b->ops->project(b, &(Projection){&mtp->from_token, a->x}, 1, a->normed);
    b->ops->norm(b, a->normed, a->hidden, mtp->state_norm, shape->width, shape->epsilon);
    b->ops->project_add(b, a->x, &mtp->from_state, a->normed);
    prepare_rows(model, a, a->x);
    norm_x(model, a, mtp->layer->mixer_norm);
}

/* The last layer is finished here for all rows, so that `forward` is the same with and without. */
void forward_mtp_sync(const Model *model, const Activations *a, const Step *step) {
    const ModelShape *shape = model->shape;
    const Layer *layer = model->mtp.layer;
    Backend *b = model->backend;
    Activations unfinished = *a;
    unfinished.x = a->hidden;
    b->ops->load_step(b, step);
    feed_forward(model, &unfinished, &model->layers[shape->layers - 1], step->rows);
    b->ops->norm_floats(b, a->hidden, a->hidden, model->final_norm, shape->width, shape->epsilon);
    enter_mtp(model, a);
    forward_store_keys(model, a, layer);
    b->ops->keep_outputs(b, a->hidden, shape->width);
}

void forward_mtp_draft(const Model *model, const Activations *a, const Step *step) {
    const ModelShape *shape = model->shape;
    const Mtp *mtp = &model->mtp;
    Backend *b = model->backend;
    b->ops->load_step(b, step);
    enter_mtp(model, a);
    b->ops->project_add(b, a->x, &mtp->layer->mixer_out, attention(b, a, mtp->layer));
    feed_forward(model, a, mtp->layer, step->rows);
    b->ops->norm_floats(b, a->hidden, a->x, mtp->final_norm, shape->width, shape->epsilon);
    forward_pick(model, a, mtp->final_norm);
}
