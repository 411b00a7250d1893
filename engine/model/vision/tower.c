/* Points a tower's layers at its tensors, wherever the back end finds them. */
#include "engine/model/vision/tower.h"

#include <math.h>
#include <stdlib.h>

#include "engine/packed/packed_tower.h"

typedef struct {
    const TowerShape *shape;
    const PackedHeader *packed;
    const uint8_t *base; /* where the back end finds it */
} Weights;

static const float *vector(const Weights *w, TowerTensor which) {
    uint64_t offset = packed_tower_tensor(w->packed, which)->offset;
    return offset ? (const void *)(w->base + offset) : NULL;
}

static Linear linear(const Weights *w, TowerRole role, uint32_t index) {
    const PackedTensor *tensor = packed_tower_tensor(w->packed, (TowerTensor){role, index, false});
    return (Linear){{w->base + tensor->offset, tensor->rows, tensor->columns, tensor->format},
                    vector(w, (TowerTensor){role, index, true})};
}

static LayerNorm norm(const Weights *w, TowerRole role, uint32_t index) {
    TowerTensor weight = {role, index, false};
    return (LayerNorm){vector(w, weight), vector(w, (TowerTensor){role, index, true}),
                       packed_tower_tensor(w->packed, weight)->columns, w->shape->epsilon};
}

static void bind_tensors(Tower *tower, const Weights *w) {
    Weights on_host = {w->shape, w->packed, (const uint8_t *)w->packed};
    tower->positions = vector(&on_host, (TowerTensor){.role = TOWER_POSITIONS});
    tower->patch = linear(w, TOWER_PATCH, 0);
    for (uint32_t i = 0; i < w->shape->layers; i++)
        tower->layers[i] = (TowerLayer){
            .attention_norm = norm(w, TOWER_ATTENTION_NORM, i),
            .ffn_norm = norm(w, TOWER_FFN_NORM, i),
            .q = linear(w, TOWER_Q, i),
            .k = linear(w, TOWER_K, i),
            .v = linear(w, TOWER_V, i),
            .out = linear(w, TOWER_ATTENTION_OUT, i),
            .up = linear(w, TOWER_FFN_UP, i),
            .down = linear(w, TOWER_FFN_DOWN, i),
        };
    for (uint32_t i = 0; i <= w->shape->deepstack_count; i++)
        tower->mergers[i] = (Merger){norm(w, TOWER_MERGER_NORM, i), linear(w, TOWER_MERGER_UP, i),
                                     linear(w, TOWER_MERGER_DOWN, i)};
}

/* The back end's scratch memory was sized for the language model, so wider rows come fewer. */
static uint32_t rows_that_fit(const Model *model, uint32_t columns) {
    Limits limits = model_limits(model, model->backend->step_rows);
    size_t rows = (size_t)limits.rows * limits.columns / columns;
    rows -= rows > PAGE_TOKENS ? rows % PAGE_TOKENS : 0;
    return rows < limits.rows ? (uint32_t)rows : limits.rows;
}

static void bind_sizes(const Model *model, Tower *tower) {
    const TowerShape *shape = tower->shape;
    const TowerLayer *layer = tower->layers;
    uint32_t head_size = shape->width / shape->heads;
    tower->attention = (Attention){
        .heads = shape->heads,
        .kv_heads = shape->heads,
        .head_size = layer->q.matrix.rows / shape->heads,
        .rope_size = shape->kind == TOWER_QWEN3 ? head_size : 0,
        .scale = 1 / sqrtf((float)head_size),
    };
    const uint32_t widths[] = {tower->patch.matrix.columns, layer->q.matrix.rows,
                               layer->up.matrix.rows};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        tower->widest = widths[i] > tower->widest ? widths[i] : tower->widest;
    tower->patch_rows = rows_that_fit(model, tower->widest);
    tower->token_rows = rows_that_fit(model, tower_merged_width(shape));
}

bool tower_bind(Model *model, const TowerShape *shape, const PackedHeader *packed) {
    Backend *b = model->backend;
    Tower *tower = model->tower = calloc(1, sizeof *tower + shape->layers * sizeof *tower->layers);
    if (!tower)
        return false;
    *tower = (Tower){shape, .bytes = packed->size};
    if (model->placement.driver) {
        tower->copy = b->ops->alloc(b, packed->size);
        if (tower->copy)
            b->ops->write(b, tower->copy, packed, packed->size);
        if (!tower->copy || !b->ops->read(b, tower->copy, 1))
            return false;
    }
    bind_tensors(tower,
                 &(Weights){shape, packed, tower->copy ? tower->copy : (const void *)packed});
    bind_sizes(model, tower);
    return true;
}

void tower_unbind(Model *model) {
    if (model->tower && model->tower->copy)
        model->backend->ops->release(model->backend, model->tower->copy, model->tower->bytes);
    free(model->tower);
    model->tower = NULL;
}
