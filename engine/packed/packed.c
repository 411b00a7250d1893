/* Lays out the packed model: which tensors a shape has, how large, and where. */
#include "engine/packed/packed.h"

#include <string.h>
#include <xxhash.h>

#include "kernels/bump.h"

static PackedTensor vector(bool present, uint32_t count) {
    return (PackedTensor){.columns = count, .copies = present};
}

static PackedTensor matrices(uint32_t copies, uint32_t rows, uint32_t columns) {
    return (PackedTensor){.rows = rows, .columns = columns, .copies = copies};
}

static void list_attention(const ModelShape *s, uint32_t layer, PackedTensor *t) {
    const HeadShape *h = &s->kinds[layer_kind(s, layer)];
    bool has_keys = !shares_kv(s, layer);
    uint32_t queries = s->heads * h->head_size;
    uint32_t keys = h->kv_heads * h->head_size;
    t[TENSOR_Q] = matrices(1, queries * (s->gated_attention ? 2 : 1), s->width);
    t[TENSOR_K] = matrices(has_keys, keys, s->width);
    t[TENSOR_V] = matrices(has_keys && !h->values_are_keys, keys, s->width);
    t[TENSOR_ATTENTION_GATE] = matrices(s->separate_gate, queries, s->width);
    t[TENSOR_ATTENTION_OUT] = matrices(1, s->width, queries);
    t[TENSOR_Q_BIAS] = vector(s->qkv_bias, queries);
    t[TENSOR_K_BIAS] = t[TENSOR_V_BIAS] = vector(s->qkv_bias, keys);
    t[TENSOR_Q_NORM] = vector(s->qk_norm, h->head_size);
    t[TENSOR_K_NORM] = vector(s->qk_norm && has_keys, h->head_size);
}

static void list_delta(const ModelShape *s, PackedTensor *t) {
    uint32_t values = s->delta_value_heads * s->delta_value_size;
    uint32_t channels = 2 * s->delta_key_heads * s->delta_key_size + values;
    t[TENSOR_DELTA_QKV] = matrices(1, channels, s->width);
    t[TENSOR_DELTA_GATE] = matrices(1, values, s->width);
    t[TENSOR_DELTA_ALPHA] = matrices(1, s->delta_value_heads, s->width);
    t[TENSOR_DELTA_BETA] = matrices(!s->mamba, s->delta_value_heads, s->width);
    t[TENSOR_DELTA_OUT] = matrices(1, s->width, values);
    t[TENSOR_DELTA_CONV] = vector(true, channels * s->conv_width);
    t[TENSOR_DELTA_DECAY] = t[TENSOR_DELTA_DT_BIAS] = vector(true, s->delta_value_heads);
    t[TENSOR_DELTA_NORM] = vector(true, s->mamba ? values : s->delta_value_size);
    t[TENSOR_MAMBA_CONV_BIAS] = vector(s->mamba, channels);
    t[TENSOR_MAMBA_SKIP] = vector(s->mamba, s->delta_value_heads);
}

static void list_ffn(const ModelShape *s, uint32_t layer, PackedTensor *t) {
    uint32_t width = shares_kv(s, layer) ? s->sharing_ffn_width : s->ffn_width;
    t[TENSOR_FFN_GATE] = t[TENSOR_FFN_UP] = matrices(width > 0, width, s->width);
    t[TENSOR_FFN_DOWN] = matrices(width > 0, s->width, width);
    t[TENSOR_SHARED_GATE] = matrices(has_shared_gate(s), 1, s->width);
    t[TENSOR_ROUTER_BIAS] = vector(s->routed_weight > 0, s->experts);
    t[TENSOR_ROUTER] = matrices(s->experts > 0, s->experts, s->width);
    t[TENSOR_EXPERT_GATE] = t[TENSOR_EXPERT_UP] = matrices(s->experts, s->expert_width, s->width);
    t[TENSOR_EXPERT_DOWN] = matrices(s->experts, s->width, s->expert_width);
    for (TensorRole role = TENSOR_DENSE_POST_NORM; role <= TENSOR_ROUTER_NORM; role++)
        t[role] = vector(has_side_experts(s), s->width);
    t[TENSOR_EXPERT_SCALES] = vector(has_side_experts(s), s->experts);
    if (s->squared_relu)
        t[TENSOR_FFN_GATE].copies = t[TENSOR_EXPERT_GATE].copies = 0;
}

static void list_ple(const ModelShape *s, PackedTensor *t) {
    t[TENSOR_PLE_EMBEDDING] = matrices(1, s->vocabulary, s->ple_width);
    t[TENSOR_PLE_PROJECTION] = t[TENSOR_PLE_GATE] = matrices(1, s->ple_width, s->width);
    t[TENSOR_PLE_NORM] = vector(true, s->ple_width);
    t[TENSOR_PLE_OUT] = matrices(1, s->width, s->ple_width);
    t[TENSOR_PLE_POST_NORM] = vector(true, s->width);
}

/* Fills in the sizes of a layer's tensors; those that it lacks get no copies. */
static void list_layer(const ModelShape *s, uint32_t layer, PackedTensor *t) {
    uint32_t taps = s->drafter.tap_count;
    t[TENSOR_EMBEDDING] = matrices(layer == 0 && taps == 0, s->vocabulary, s->width);
    t[TENSOR_FUSION] = matrices(layer == 0 ? taps : 0, s->width, s->width);
    t[TENSOR_FUSION_NORM] = vector(layer == 0 && taps > 0, s->width);
    t[TENSOR_HEAD] = matrices(layer == 0 && !s->tied_head, s->vocabulary, s->width);
    t[TENSOR_FINAL_NORM] = vector(layer == 0, s->width);
    t[TENSOR_EMBEDDING_NORM] = vector(layer == 0 && s->norms_embedding, s->width);
    t[TENSOR_MIXER_NORM] = vector(!s->lacks_mixer[layer], s->width);
    t[TENSOR_FFN_NORM] = vector(!s->lacks_ffn[layer], s->width);
    t[TENSOR_MIXER_POST_NORM] = t[TENSOR_FFN_POST_NORM] = vector(s->post_norms, s->width);
    t[TENSOR_LAYER_SCALE] = vector(s->scales_layers, 1);
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        t[TENSOR_FREQUENCIES + kind] =
            vector(layer == 0 && has_kind(s, kind), s->kinds[kind].rope_size / 2);
    for (TensorRole role = TENSOR_MTP_TOKEN_NORM; role <= TENSOR_MTP_FINAL_NORM; role++)
        t[role] = vector(layer == s->layers, s->width);
    t[TENSOR_MTP_TOKEN] = t[TENSOR_MTP_STATE] = matrices(layer == s->layers, s->width, s->width);
    if (s->is_delta[layer])
        list_delta(s, t);
    else if (!s->lacks_mixer[layer])
        list_attention(s, layer, t);
    if (!s->lacks_ffn[layer])
        list_ffn(s, layer, t);
    if (s->ple_width > 0)
        list_ple(s, t);
}

/* Small matrices whose errors would flip a choice of experts or compound through the state. */
static bool is_sensitive(TensorRole role) {
    return role == TENSOR_ROUTER || role == TENSOR_SHARED_GATE || role == TENSOR_DELTA_ALPHA ||
           role == TENSOR_DELTA_BETA;
}

/* One that holds matrices of both formats, where their source can be read in wider ones. The
 * columns may be a part of those stored, and end inside a group. */
static TileFormat common_format(TileFormat a, TileFormat b, size_t columns) {
    if (a.bits != b.bits)
        return a.bits > b.bits ? a : b;
    if (!a.zero_slabs && !b.zero_slabs)
        return a;
    return tile_zero_point_format(tile_block_columns(&a) | tile_block_columns(&b) | columns);
}

static bool choose_format(const Source *source, TensorRole role, uint32_t layer, bool keep_floats,
                          PackedTensor *tensor, Error *error) {
    bool all_widen = true;
    for (uint32_t copy = 0; copy < tensor->copies; copy++) {
        SourceMatrix matrix;
        if (!source_matrix(source, role, layer, copy, tensor->rows, tensor->columns, &matrix,
                           error))
            return false;
        TileFormat format = source_format(&matrix);
        bool as_floats = keep_floats || is_sensitive(role);
        if (matrix.affine && as_floats)
            format = (TileFormat){.bits = FLOAT_BITS};
        if (format.bits == FLOAT_BITS && !as_floats)
            format = weight_type(GGML_Q8_0)->format;
        all_widen &= matrix.gptq.codes || (matrix.affine && !format.has_levels);
        if (copy > 0 && !all_widen && memcmp(&format, &tensor->format, sizeof format) != 0)
            return fail(error,
                        "the experts of layer %u have different weight types; use a model "
                        "file where they have one",
                        layer);
        tensor->format = common_format(format, copy > 0 ? tensor->format : format, tensor->columns);
    }
    return true;
}

bool packed_describe_layer(const Source *source, uint32_t layer, bool keep_floats,
                           PackedTensor tensors[TENSOR_ROLES], Error *error) {
    list_layer(source_shape(source), layer, tensors);
    for (TensorRole role = 0; role < TENSOR_ROLES; role++) {
        PackedTensor *tensor = &tensors[role];
        if (tensor->copies == 0)
            *tensor = (PackedTensor){0};
        if (tensor->rows > 0 && !choose_format(source, role, layer, keep_floats, tensor, error))
            return false;
    }
    return true;
}

static uint64_t place(BumpAllocator *allocator, size_t count, size_t size) {
    uint64_t offset = allocator->used;
    bump_alloc(allocator, count, size);
    return offset;
}

static void place_layer(BumpAllocator *allocator, PackedTensor *tensors) {
    for (PackedTensor *tensor = tensors; tensor < tensors + TENSOR_ROLES; tensor++)
        if (tensor->copies > 0)
            tensor->offset = place(allocator, tensor->copies, packed_copy_bytes(tensor));
}

static uint64_t checksum(const PackedHeader *packed) {
    size_t start = offsetof(PackedHeader, version);
    return XXH3_64bits((const char *)packed + start,
                       packed->tokenizer_offset + packed->tokenizer_size - start);
}

void packed_seal(PackedHeader *packed, uint64_t identity, uint64_t size) {
    packed->version = PACKED_VERSION;
    packed->identity = identity;
    packed->size = size;
    packed->checksum = checksum(packed);
}

bool packed_plan(const Source *source, uint64_t identity, const PackOptions *options, Buffer *head,
                 Error *error) {
    const ModelShape *shape = source_shape(source);
    BumpAllocator allocator = {0};
    place(&allocator, 1,
          sizeof(PackedHeader) + sizeof(PackedTensor) * TENSOR_ROLES * stored_layers(shape));
    size_t directory = allocator.used;
    if (!buffer_reserve(head, directory))
        return fail_memory(error);
    memset(head->data, 0, directory);
    head->length = directory;
    if (!source_tokenizer(source, head, error))
        return false;

    PackedHeader *packed = (void *)head->data;
    packed->shape = *shape;
    packed->tokenizer_size = head->length - directory;
    packed->tokenizer_offset = place(&allocator, 1, packed->tokenizer_size);
    for (uint32_t layer = 0; layer < stored_layers(shape); layer++) {
        PackedTensor *tensors = packed->tensors + (size_t)layer * TENSOR_ROLES;
        if (!packed_describe_layer(source, layer, options->keep_floats, tensors, error))
            return false;
        place_layer(&allocator, tensors);
    }
    packed_seal(packed, identity, allocator.used);
    return true;
}

bool packed_matches(const void *bytes, size_t size, uint64_t identity) {
    const PackedHeader *packed = bytes;
    return size >= sizeof *packed && packed->version == PACKED_VERSION &&
           packed->identity == identity && packed->size == size &&
           packed->tokenizer_offset >= sizeof *packed && packed->tokenizer_offset <= size &&
           packed->tokenizer_size <= size - packed->tokenizer_offset &&
           packed->checksum == checksum(packed);
}
