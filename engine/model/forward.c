/* The forward pass of every family. */
#include "engine/model/forward.h"

#include "engine/model/allocate.h"
#include "engine/model/expert_cache.h"
#include "kernels/bump.h"

static size_t lay_out_activations(const Model *model, size_t rows, size_t outputs, Activations *a) {
    const ModelShape *shape = model->shape;
    const size_t floats = rows * sizeof(float);
    BumpAllocator allocator = {a->memory, 0};
    a->x = bump_alloc(&allocator, shape->width, floats);
    a->normed = bump_alloc(&allocator, shape->width, floats);
    a->hidden = bump_alloc(&allocator, shape->has_mtp ? shape->width : 0, floats);
    a->angles = bump_alloc(&allocator, shape->rope_size, floats);
    for (size_t i = 0; i < sizeof a->wide / sizeof *a->wide; i++)
        a->wide[i] = bump_alloc(&allocator, model->widest, floats);
    a->k = bump_alloc(&allocator, (size_t)shape->kv_heads * shape->head_size, floats);
    a->v = bump_alloc(&allocator, (size_t)shape->kv_heads * shape->head_size, floats);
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
    return a->memory != NULL;
}

void activations_free(const Model *model, Activations *a) {
    model_release(model, a->memory, a->bytes);
    *a = (Activations){0};
}

/* The mixers read a->normed and return what goes into the layer's output matrix. */

static float *attention(Backend *b, const Activations *a, const Layer *layer) {
    float *q = a->wide[0];
    float *out = a->wide[1];
    const Projection projections[] = {{&layer->q, q}, {&layer->k, a->k}, {&layer->v, a->v}};
    b->ops->project(b, projections, 3, a->normed);
    b->ops->rope_store(b, &layer->attention, q, a->k, a->v, a->angles);
    b->ops->attend(b, &layer->attention, out, q);
    return out;
}

static float *delta_net(Backend *b, const Activations *a, const Layer *layer) {
    float *qkv = a->wide[0];
    float *gate = a->wide[1];
    float *convolved = a->wide[2];
    float *out = qkv;
    const Projection projections[] = {
        {&layer->qkv, qkv},
        {&layer->delta_gate, gate},
        {&layer->alpha, a->alpha},
        {&layer->beta, a->beta},
    };
    b->ops->project(b, projections, 4, a->normed);
    b->ops->convolve(b, &layer->delta, convolved, qkv);
    b->ops->delta_rule(b, &layer->delta, out, convolved, gate, a->alpha, a->beta);
    return out;
}

/* Prefetches experts: running a later layer's router on the current activations predicts most of
 * its choices. */
static void read_ahead(const Model *model, const Activations *a, const Layer *later, size_t rows) {
    Backend *b = model->backend;
    b->ops->norm(b, a->normed, a->x, later->ffn_norm, model->shape->width, model->shape->epsilon);
    b->ops->project(b, &(Projection){&later->router, a->router}, 1, a->normed);
    b->ops->route(b, &later->experts, a->routes, a->router);
    expert_cache_prefetch(model->expert_cache, later, a->routes, rows);
}

/* Adds to the `rows` of a->x. */
static void feed_forward(const Model *model, const Activations *a, const Layer *layer,
                         size_t rows) {
    Backend *b = model->backend;
    const Layer *later = expert_cache_layer_to_prefetch(model->expert_cache, layer);
    if (later)
        read_ahead(model, a, later, rows);
    b->ops->norm(b, a->normed, a->x, layer->ffn_norm, model->shape->width, model->shape->epsilon);
    bool shared = layer->shared_gate.rows > 0;
    if (layer->router.rows > 0) {
        const Projection gates[] = {{&layer->router, a->router}, {&layer->shared_gate, a->shared}};
        b->ops->project(b, gates, shared ? 2 : 1, a->normed);
        b->ops->route(b, &layer->experts, a->routes, a->router);
        Experts experts = expert_cache_fetch(model->expert_cache, layer, a->routes, rows);
        b->ops->experts_add(b, &experts, a->x, a->routes, a->normed);
    }
    if (layer->up.rows > 0) {
        float *hidden = a->wide[0];
        b->ops->gated_up(b, hidden, &layer->gate, &layer->up, a->normed, shared ? a->shared : NULL);
        b->ops->project_add(b, a->x, &layer->down, hidden);
    }
}

static void pick_tokens(const Model *model, const Activations *a, const float *norm) {
    Backend *b = model->backend;
    b->ops->norm(b, a->normed, a->x, norm, model->shape->width, model->shape->epsilon);
    b->ops->head(b, a->logits, &model->head, a->normed);
    b->ops->pick(b, a->picks, a->logits, model->shape->vocabulary);
}

void forward(const Model *model, const Activations *a, const Step *step) {
    const ModelShape *shape = model->shape;
    Backend *b = model->backend;
    expert_cache_rebalance(model->expert_cache);
    b->ops->load_step(b, step);
    b->ops->embed(b, a->x, &model->embedding);
    b->ops->rope_angles(b, a->angles, shape->rope_size, shape->rope_theta);
    for (size_t i = 0; i < shape->layers; i++) {
        const Layer *layer = &model->layers[i];
        b->ops->norm(b, a->normed, a->x, layer->mixer_norm, shape->width, shape->epsilon);
        float *mixed = layer->is_delta ? delta_net(b, a, layer) : attention(b, a, layer);
        b->ops->project_add(b, a->x, &layer->mixer_out, mixed);
        bool is_last = i + 1 == shape->layers;
        if (is_last && model_has_mtp(model))
            b->ops->copy(b, a->hidden, a->x, sizeof(float) * step->rows * shape->width);
        if (is_last) /* rows without logits have updated the KV cache and can be dropped */
            b->ops->keep_outputs(b, a->x, shape->width);
        feed_forward(model, a, layer, is_last ? step->output_count : step->rows);
    }
    pick_tokens(model, a, model->final_norm);
}

/* From a->hidden and the step's tokens to a->x, and to a->normed for the head's layer. */
static void enter_mtp(const Model *model, const Activations *a) {
    const ModelShape *shape = model->shape;
    const Mtp *mtp = &model->mtp;
    Backend *b = model->backend;
    b->ops->embed(b, a->x, &model->embedding);
    b->ops->norm(b, a->normed, a->x, mtp->token_norm, shape->width, shape->epsilon);
    b->ops->project(b, &(Projection){&mtp->from_token, a->x}, 1, a->normed);
    b->ops->norm(b, a->normed, a->hidden, mtp->state_norm, shape->width, shape->epsilon);
    b->ops->project_add(b, a->x, &mtp->from_state, a->normed);
    b->ops->rope_angles(b, a->angles, shape->rope_size, shape->rope_theta);
    b->ops->norm(b, a->normed, a->x, mtp->layer->mixer_norm, shape->width, shape->epsilon);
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
    b->ops->project(b, (Projection[]){{&layer->k, a->k}, {&layer->v, a->v}}, 2, a->normed);
    float *unused_queries = a->wide[0];
    b->ops->rope_store(b, &layer->attention, unused_queries, a->k, a->v, a->angles);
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
    pick_tokens(model, a, mtp->final_norm);
}
