/* Points a model's layers at its tensors, wherever the back end finds them. */
#include "engine/model/model.h"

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

static void bind_attention(Model *model, size_t index, Layer *layer) {
    const ModelShape *shape = model->shape;
    layer->q = matrix(model, index, TENSOR_Q);
    layer->k = matrix(model, index, TENSOR_K);
    layer->v = matrix(model, index, TENSOR_V);
    layer->mixer_out = matrix(model, index, TENSOR_ATTENTION_OUT);
    layer->attention = (Attention){
        .heads = shape->heads,
        .kv_heads = shape->kv_heads,
        .head_size = shape->head_size,
        .rope_size = shape->rope_size,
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
    };
    model->slot_bytes += delta_slot_bytes(&layer->delta);
}

static void bind_layer(Model *model, size_t index, Layer *layer) {
    *layer = (Layer){
        .mixer_norm = vector(model, index, TENSOR_MIXER_NORM),
        .ffn_norm = vector(model, index, TENSOR_FFN_NORM),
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
    };
    if (layer->is_delta)
        bind_delta(model, index, layer);
    else
        bind_attention(model, index, layer);
    const uint32_t widths[] = {layer->q.rows, layer->qkv.rows, layer->up.rows, layer->down.rows,
                               layer->mixer_out.rows};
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

bool model_bind(Model *model, Error *error) {
    const ModelShape *shape = model->shape = &model->packed->shape;
    if (shape->experts_used > MAX_EXPERTS_USED)
        return fail(error, "the model uses %u experts for each token, and at most %d are supported",
                    shape->experts_used, MAX_EXPERTS_USED);
    if (!model->layers && !(model->layers = calloc(stored_layers(shape), sizeof *model->layers)))
        return fail_memory(error);
    model->page_bytes = model->slot_bytes = 0;
    for (size_t i = 0; i < stored_layers(shape); i++)
        bind_layer(model, i, &model->layers[i]);
    model->embedding = matrix(model, 0, TENSOR_EMBEDDING);
    model->head = shape->tied_head ? model->embedding : matrix(model, 0, TENSOR_HEAD);
    model->final_norm = vector(model, 0, TENSOR_FINAL_NORM);
    if (shape->has_mtp)
        bind_mtp(model, shape->layers);
    return true;
}

Limits model_limits(const Model *model, uint32_t rows) {
    const ModelShape *shape = model->shape;
    return (Limits){rows,           model->widest,       shape->width,
                    shape->experts, shape->experts_used, shape->expert_width};
}
