/* What the readers of both formats share: a model's start, and the limits on its shape. */
#include "engine/files/stored_model.h"

#include <stdio.h>
#include <string.h>

bool stored_model_start(StoredModel *model, const char *family_name, Error *error) {
    const Family *family = family_find(family_name, error);
    if (!family)
        return false;
    ModelShape *shape = &model->shape;
    model->family = family;
    model->residual_scale = model->logit_divisor = 1;
    memset(shape, 0, sizeof *shape); /* padding too: shapes are written to files */
    snprintf(shape->family, sizeof shape->family, "%s", family->name);
    shape->embedding_scale = 1;
    memcpy(shape->rope_sections, family->rope_sections, sizeof shape->rope_sections);
    shape->qkv_bias = family->qkv_bias;
    shape->qk_norm = family->qk_norm;
    shape->gated_attention = family->hybrid;
    shape->gelu = family->gelu;
    shape->post_norms = family->post_norms;
    shape->norms_values = shape->scales_layers = family->varied_layers;
    shape->norms_embedding = shape->separate_gate = family->plain_norms;
    shape->post_epsilon = family->plain_norms ? 1e-8F : 0;
    shape->mamba = shape->squared_relu = family->mamba;
    return true;
}

/* From `step` to `most`, in steps of `step`. */
static bool check(const char *what, uint64_t value, uint32_t step, uint32_t most, Error *error) {
    if (value == 0 || value > most)
        return fail(error, "the %s is %ju, outside the supported %u to %u" USE_ANOTHER, what,
                    (uintmax_t)value, step, most);
    return value % step == 0 || fail(error, "the %s is %ju, not a multiple of %u" USE_ANOTHER, what,
                                     (uintmax_t)value, step);
}

static bool check_positive(const char *what, float value, Error *error) {
    return (isfinite(value) && value > 0) ||
           fail(error, "the %s is %g, not a positive number" USE_ANOTHER, what, value);
}

static bool check_attention(const ModelShape *shape, AttentionKind kind, Error *error) {
    const HeadShape *heads = &shape->kinds[kind];
    return !has_kind(shape, kind) ||
           (check("number of KV heads", heads->kv_heads, 1, MAX_DIMENSION, error) &&
            check("number of attention heads", shape->heads, heads->kv_heads, MAX_DIMENSION,
                  error) &&
            check("attention head size", heads->head_size, SLAB, MAX_WIDE_HEAD_SIZE, error) &&
            check("attention width", (uint64_t)shape->heads * heads->head_size, 1,
                  MAX_DIMENSION / 2, error) &&
            check("RoPE size", heads->rope_size, 2, heads->head_size, error) &&
            (kind == FULL_ATTENTION ||
             check("sliding window", heads->window, 1, INT32_MAX, error)));
}

static bool check_sharing(const ModelShape *shape, Error *error) {
    if (!check("number of layers that share keys", shape->sharing_layers, 1, shape->layers, error))
        return false;
    for (uint32_t layer = shape->layers - shape->sharing_layers; layer < shape->layers; layer++)
        if (kv_owner(shape, layer) == MAX_LAYERS)
            return fail(
                error,
                "layer %u shares keys and values, but no layer of its kind has any" USE_ANOTHER,
                layer);
    return check("FFN width", shape->sharing_ffn_width, SLAB, MAX_DIMENSION, error);
}

static bool check_experts(const ModelShape *shape, Error *error) {
    return check("number of experts", shape->experts, 1, MAX_EXPERTS, error) &&
           check("number of active experts", shape->experts_used, 1, shape->experts, error) &&
           check("expert width", shape->expert_width, SLAB, MAX_DIMENSION, error);
}

static bool check_delta(const ModelShape *shape, Error *error) {
    uint64_t channels = 2 * (uint64_t)shape->delta_key_heads * shape->delta_key_size +
                        (uint64_t)shape->delta_value_heads * shape->delta_value_size;
    return check("number of DeltaNet key heads", shape->delta_key_heads, 1, MAX_DIMENSION, error) &&
           check("number of DeltaNet value heads", shape->delta_value_heads, shape->delta_key_heads,
                 MAX_DIMENSION, error) &&
           check("DeltaNet key size", shape->delta_key_size, SLAB, MAX_HEAD_SIZE, error) &&
           check("DeltaNet value size", shape->delta_value_size, SLAB, MAX_HEAD_SIZE, error) &&
           check("number of convolution channels", channels, 1, MAX_DIMENSION, error) &&
           check("convolution width", shape->conv_width, 1, MAX_CONV_WIDTH, error);
}

static bool check_mamba(const ModelShape *shape, Error *error) {
    uint64_t columns = (uint64_t)shape->delta_value_heads * shape->delta_value_size;
    uint64_t channels = 2 * (uint64_t)shape->delta_key_heads * shape->delta_key_size + columns;
    return check("number of Mamba groups", shape->delta_key_heads, 1, MAX_DIMENSION, error) &&
           check("number of Mamba heads", shape->delta_value_heads, shape->delta_key_heads,
                 MAX_DIMENSION, error) &&
           check("Mamba state size", shape->delta_key_size, SLAB, MAX_SCAN_KEYS, error) &&
           check("Mamba head size", shape->delta_value_size, SCAN_UNIT, MAX_HEAD_SIZE, error) &&
           check("width of a Mamba group", columns / shape->delta_key_heads, SLAB, MAX_DIMENSION,
                 error) &&
           check("number of convolution channels", channels, 1, MAX_DIMENSION, error) &&
           check("convolution width", shape->conv_width, 1, MAX_CONV_WIDTH, error) &&
           (!shape->experts || check_positive("experts' scale", shape->routed_weight, error));
}

bool stored_model_check_layers(const ModelShape *shape, Error *error) {
    return check("number of layers", shape->layers, 1, MAX_LAYERS, error);
}

bool stored_model_check_shape(const StoredModel *model, Error *error) {
    const Family *family = model->family;
    const ModelShape *shape = &model->shape;
    bool has_ffn = !family->routed || family->hybrid || family->mamba;
    return check("model's width", shape->width, SLAB, MAX_DIMENSION, error) &&
           check("vocabulary size", shape->vocabulary, 1, MAX_DIMENSION, error) &&
           check("context length", shape->context, 1, INT32_MAX, error) &&
           check_positive("norms' epsilon", shape->epsilon, error) &&
           check_attention(shape, FULL_ATTENTION, error) &&
           check_attention(shape, SLIDING_ATTENTION, error) &&
           (!shape->sharing_layers || check_sharing(shape, error)) &&
           (!shape->ple_width ||
            check("per-layer embeddings' width", shape->ple_width, SLAB, shape->width, error)) &&
           (!has_ffn || check("FFN width", shape->ffn_width, SLAB, MAX_DIMENSION, error)) &&
           (!(family->routed || shape->experts) || check_experts(shape, error)) &&
           (!family->hybrid || check_delta(shape, error)) &&
           (!family->mamba || check_mamba(shape, error));
}

static bool check_rope(const StoredModel *model, AttentionKind kind, Error *error) {
    if (!has_kind(&model->shape, kind))
        return true;
    const Frequencies *frequencies = &model->frequencies[kind];
    if (!check_positive("RoPE base", frequencies->theta, error))
        return false;
    for (size_t j = 0; j < frequencies->pairs; j++)
        if (!isfinite(frequencies->of_pair[j]) || frequencies->of_pair[j] < 0)
            return fail(error, "the RoPE scaling gives impossible frequencies" USE_ANOTHER);
    return check_positive("RoPE's attention factor", model->shape.kinds[kind].rope_magnitude,
                          error);
}

/* A residual multiplier m costs nothing: only norms read the residual stream, so the stream is kept
 * divided by m, and their epsilon by the square of m. The final norm takes the logits' divisor. */
bool stored_model_finish(StoredModel *model, Error *error) {
    ModelShape *shape = &model->shape;
    if (model->family->post_norms && !model->family->plain_norms)
        shape->embedding_scale = sqrtf((float)shape->width);
    if (model->family->varied_layers)
        shape->attention_scale = 1;
    shape->embedding_scale /= model->residual_scale;
    shape->epsilon /= model->residual_scale * model->residual_scale;
    if (!model->family->plain_norms)
        shape->post_epsilon = shape->epsilon;
    if (model->family->mamba)
        memset(shape->lacks_rope, true, shape->layers);
    return check_positive("residual multiplier", model->residual_scale, error) &&
           check_positive("embedding multiplier", shape->embedding_scale, error) &&
           check_positive("logits' divisor", model->logit_divisor, error) &&
           check_positive("post-norms' epsilon", shape->post_epsilon, error) &&
           check_positive("attention scale", shape->attention_scale, error) &&
           check_rope(model, FULL_ATTENTION, error) && check_rope(model, SLIDING_ATTENTION, error);
}
