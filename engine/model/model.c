/* Points a model's layers at its tensors, wherever the back end finds them. */
#include "engine/model/model.h"

#include <math.h>
#include <stdlib.h>

static Matrix matrix(const Model *model, size_t layer, TensorRole role) {
    const PackedTensor *tensor = packed_tensor(model->packed, layer, role);
    return (Matrix){upload_address(&model->placement.upload, model->packed, tensor), tensor->rows,
                    tensor->columns, tensor->format};
}

static const float *vector(const Model *model, size_t layer, TensorRole role) {
    return (const void *)upload_address(&model->placement.upload, model->packed,
                                        packed_tensor(model->packed, layer, role));
}

static void bind_attention(Model *model, uint32_t index, Layer *layer) {
    const ModelShape *shape = model->shape;
    layer->kind = layer_kind(shape, index);
    const HeadShape *heads = &shape->kinds[layer->kind];
    layer->q = matrix(model, index, TENSOR_Q);
    layer->k = matrix(model, index, TENSOR_K);
    layer->v = matrix(model, index, TENSOR_V);
    layer->attention_gate = matrix(model, index, TENSOR_ATTENTION_GATE);
    layer->mixer_out = matrix(model, index, TENSOR_ATTENTION_OUT);
    layer->attention = (Attention){
        .heads = shape->heads,
        .kv_heads = heads->kv_heads,
        .head_size = heads->head_size,
        .rope_size = shape->lacks_rope[index] ? 0 : heads->rope_size,
        .window = heads->window,
        .scale = shape->attention_scale,
        .growth = shape->growth,
        .growth_period = shape->growth_period,
        .norms_values = shape->norms_values,
        .rope_adjacent = shape->rope_adjacent,
        .gated = shape->gated_attention,
        .byte_cache = model->byte_cache,
        .epsilon = shape->epsilon,
        .page_offset = model->page_bytes,
        .q_bias = vector(model, index, TENSOR_Q_BIAS),
        .k_bias = vector(model, index, TENSOR_K_BIAS),
        .v_bias = vector(model, index, TENSOR_V_BIAS),
        .q_norm = vector(model, index, TENSOR_Q_NORM),
        .k_norm = vector(model, index, TENSOR_K_NORM),
    };
    if (shares_kv(shape, index))
        layer->attention.page_offset = model->layers[kv_owner(shape, index)].attention.page_offset;
    else
        model->page_bytes += attention_page_bytes(&layer->attention);
}

static void bind_delta(Model *model, size_t index, Layer *layer) {
    const ModelShape *shape = model->shape;
    layer->qkv = matrix(model, index, TENSOR_DELTA_QKV);
    layer->delta_gate = matrix(model, index, TENSOR_DELTA_GATE);
    layer->alpha = matrix(model, index, TENSOR_DELTA_ALPHA);
    layer->beta = matrix(model, index, TENSOR_DELTA_BETA);
    layer->mixer_out = matrix(model, index, TENSOR_DELTA_OUT);
    layer->delta = (Delta){
        .key_heads = shape->delta_key_heads,
        .value_heads = shape->delta_value_heads,
        .key_size = shape->delta_key_size,
        .value_size = shape->delta_value_size,
        .conv_width = shape->conv_width,
        .heads_cycle = shape->delta_heads_cycle,
        .epsilon = shape->epsilon,
        .slot_offset = model->slot_bytes,
        .conv = vector(model, index, TENSOR_DELTA_CONV),
        .decay = vector(model, index, TENSOR_DELTA_DECAY),
        .dt_bias = vector(model, index, TENSOR_DELTA_DT_BIAS),
        .norm = vector(model, index, TENSOR_DELTA_NORM),
        .conv_bias = vector(model, index, TENSOR_MAMBA_CONV_BIAS),
        .skip = vector(model, index, TENSOR_MAMBA_SKIP),
    };
    model->slot_bytes += (shape->mamba ? scan_slot_bytes : delta_slot_bytes)(&layer->delta);
}

static Ple bound_ple(const Model *model, size_t index) {
    return (Ple){
        .embedding = matrix(model, index, TENSOR_PLE_EMBEDDING),
        .projection = matrix(model, index, TENSOR_PLE_PROJECTION),
        .gate = matrix(model, index, TENSOR_PLE_GATE),
        .out = matrix(model, index, TENSOR_PLE_OUT),
        .norm = vector(model, index, TENSOR_PLE_NORM),
        .post_norm = vector(model, index, TENSOR_PLE_POST_NORM),
    };
}

static float layer_scale(const Model *model, size_t index) {
    uint64_t offset = packed_tensor(model->packed, index, TENSOR_LAYER_SCALE)->offset;
    return offset ? *(const float *)(const void *)((const uint8_t *)model->packed + offset) : 1;
}

static void bind_layer(Model *model, uint32_t index, Layer *layer) {
    *layer = (Layer){
        .mixer_norm = vector(model, index, TENSOR_MIXER_NORM),
        .ffn_norm = vector(model, index, TENSOR_FFN_NORM),
        .mixer_post_norm = vector(model, index, TENSOR_MIXER_POST_NORM),
        .ffn_post_norm = vector(model, index, TENSOR_FFN_POST_NORM),
        .scale = layer_scale(model, index),
        .is_delta = model->shape->is_delta[index],
        .gate = matrix(model, index, TENSOR_FFN_GATE),
        .up = matrix(model, index, TENSOR_FFN_UP),
        .down = matrix(model, index, TENSOR_FFN_DOWN),
        .shared_gate = matrix(model, index, TENSOR_SHARED_GATE),
        .router = matrix(model, index, TENSOR_ROUTER),
        .experts.count = model->shape->experts,
        .experts.used = model->shape->experts_used,
        .experts.gate = matrix(model, index, TENSOR_EXPERT_GATE),
        .experts.up = matrix(model, index, TENSOR_EXPERT_UP),
        .experts.down = matrix(model, index, TENSOR_EXPERT_DOWN),
        .experts.activation = model->shape->gelu ? ACTIVATION_GELU : ACTIVATION_SILU,
        .experts.scales = vector(model, index, TENSOR_EXPERT_SCALES),
        .experts.replaces = has_side_experts(model->shape),
        .experts.choice_bias = vector(model, index, TENSOR_ROUTER_BIAS),
        .experts.total_weight = model->shape->routed_weight,
        .side_norms.router = vector(model, index, TENSOR_ROUTER_NORM),
        .side_norms.experts = vector(model, index, TENSOR_EXPERTS_NORM),
        .side_norms.experts_post = vector(model, index, TENSOR_EXPERTS_POST_NORM),
        .side_norms.dense_post = vector(model, index, TENSOR_DENSE_POST_NORM),
        .ple = bound_ple(model, index),
        .state_start = {model->page_bytes, model->slot_bytes},
    };
    if (layer->experts.gate.rows == 0) /* it still marks where the layer's experts start */
        layer->experts.gate.tiles = layer->experts.up.tiles;
    if (layer->is_delta)
        bind_delta(model, index, layer);
    else if (layer->mixer_norm)
        bind_attention(model, index, layer);
    uint32_t channels =
        model->shape->mamba ? (uint32_t)scan_row_floats(&layer->delta) : layer->qkv.rows;
    const uint32_t widths[] = {layer->q.rows + layer->attention_gate.rows,
                               channels,
                               layer->up.rows,
                               layer->down.rows,
                               layer->mixer_out.rows,
                               2 * layer->delta_gate.rows};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        model->widest = widths[i] > model->widest ? widths[i] : model->widest;
}

static void bind_mtp(Model *model, size_t index) {
    model->mtp = (Mtp){
        .layer = &model->layers[index],
        .token_norm = vector(model, index, TENSOR_MTP_TOKEN_NORM),
        .state_norm = vector(model, index, TENSOR_MTP_STATE_NORM),
        .final_norm = vector(model, index, TENSOR_MTP_FINAL_NORM),
        .from_token = matrix(model, index, TENSOR_MTP_TOKEN),
        .from_state = matrix(model, index, TENSOR_MTP_STATE),
    };
}

/* Its keys and values follow the target's own in each page. */
static bool bind_drafter(Model *target, Error *error) {
    Drafter *drafter = target->drafter;
    Model *own = &drafter->model;
    own->byte_cache = target->byte_cache;
    if (!model_bind(own, error))
        return false;
    own->embedding = target->embedding;
    own->head = target->head;
    for (size_t i = 0; i < own->shape->layers; i++)
        own->layers[i].attention.page_offset += target->page_bytes;
    target->page_bytes += own->page_bytes;
    target->widest = own->widest > target->widest ? own->widest : target->widest;
    Matrix fusion = matrix(own, 0, TENSOR_FUSION);
    for (size_t i = 0; i < own->shape->drafter.tap_count;
         i++, fusion.tiles += matrix_bytes(&fusion))
        drafter->fusion[i] = fusion;
    drafter->fusion_norm = vector(own, 0, TENSOR_FUSION_NORM);
    return true;
}

bool model_bind(Model *model, Error *error) {
    const ModelShape *shape = model->shape = &model->packed->shape;
    if (shape->experts_used > MAX_EXPERTS_USED)
        return fail(error, "the model uses %u experts for each token, and at most %d are supported",
                    shape->experts_used, MAX_EXPERTS_USED);
    if (!model->layers && !(model->layers = calloc(stored_layers(shape), sizeof *model->layers)))
        return fail_memory(error);
    model->page_bytes = model->slot_bytes = 0;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        if (has_kind(shape, kind))
            model->ropes[kind] =
                (Rope){shape->kinds[kind].rope_size, shape->kinds[kind].rope_magnitude,
                       vector(model, 0, TENSOR_FREQUENCIES + kind)};
    bool has_mtp = shape->has_mtp && !model->drafter;
    for (uint32_t i = 0; i < shape->layers + has_mtp; i++)
        bind_layer(model, i, &model->layers[i]);
    model->embedding = matrix(model, 0, TENSOR_EMBEDDING);
    model->head = shape->tied_head ? model->embedding : matrix(model, 0, TENSOR_HEAD);
    model->embedding_norm = vector(model, 0, TENSOR_EMBEDDING_NORM);
    model->final_norm = vector(model, 0, TENSOR_FINAL_NORM);
    model->mtp = (Mtp){0};
    if (has_mtp)
        bind_mtp(model, shape->layers);
    return !model->drafter || bind_drafter(model, error);
}

StateRange model_own_state(const Model *stage, StateKind kind) {
    size_t start = stage->layers[model_first_layer(stage)].state_start[kind];
    size_t end = stage->placement.upload.layers_after > 0
                     ? stage->layers[model_end_layer(stage)].state_start[kind]
                     : model_state_bytes(stage, kind);
    return (StateRange){start, end - start};
}

double model_state_share(const Model *stage) {
    double share = 0;
    for (StateKind kind = 0; kind < STATE_KINDS; kind++)
        share = fmax(share, (double)model_own_state(stage, kind).bytes /
                                fmax((double)model_state_bytes(stage, kind), 1));
    return share;
}

Limits model_limits(const Model *model, uint32_t rows) {
    const ModelShape *shape = model->shape;
    return (Limits){rows,
                    model->widest,
                    shape->width,
                    shape->experts,
                    shape->experts_used,
                    shape->expert_width,
                    shape->mamba ? 0 : shape->delta_key_heads,
                    shape->mamba ? 0 : shape->delta_value_heads};
}
