/* Finds from its tensors what each layer of a model is, and checks that all are there and used. */
#include "engine/files/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/roles.h"

/* Multimodal checkpoints keep the text model under a name of its own, and MLX under another. */
static void find_prefixes(StoredModel *model) {
    static const char *const prefixes[][2] = {{"model.language_model.", ""},
                                              {"language_model.model.", "language_model."},
                                              {"model.text_model.", ""},
                                              {"backbone.", ""},
                                              {"", ""},
                                              {"model.", ""}};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        model->body_prefix = model->is_gguf ? "" : prefixes[i][0];
        model->head_prefix = model->is_gguf ? "" : prefixes[i][1];
        if (roles_tensor(model, TENSOR_EMBEDDING, 0))
            return;
    }
}

/* Some tied checkpoints hold the embedding a second time, as the head. */
static bool head_repeats_embedding(const Tensor *head, const Tensor *embedding) {
    if (!embedding || !head->type || head->type != embedding->type ||
        memcmp(head->dims, embedding->dims, sizeof head->dims) != 0)
        return false;
    if (head->affine)
        return affine_equal(head->affine, embedding->affine);
    uint64_t weights = head->dims[0] * head->dims[1] * head->dims[2] * head->dims[3];
    size_t bytes = weights / head->type->block_weights * head->type->block_bytes;
    return memcmp(head->data, embedding->data, bytes) == 0;
}

/* In Nemotron-H. A layer with neither kind of mixer is taken for an FFN. */
static bool find_layer_kinds(StoredModel *model, Error *error) {
    ModelShape *shape = &model->shape;
    for (uint32_t layer = 0; layer < shape->layers; layer++) {
        shape->is_delta[layer] = roles_tensor(model, TENSOR_DELTA_DECAY, layer) != NULL;
        shape->lacks_ffn[layer] = shape->is_delta[layer] || roles_tensor(model, TENSOR_Q, layer);
        shape->lacks_mixer[layer] = !shape->lacks_ffn[layer];
    }
    return memchr(shape->lacks_ffn, true, shape->layers) ||
           fail(error, "the model has no Mamba or attention tensors" DOWNLOAD_AGAIN);
}

static void find_conventions(StoredModel *model) {
    ModelShape *shape = &model->shape;
    find_prefixes(model);
    Tensor *head = roles_tensor(model, TENSOR_HEAD, 0);
    if (head)
        shape->tied_head = head->used =
            head_repeats_embedding(head, roles_tensor(model, TENSOR_EMBEDDING, 0));

    uint32_t first_full = 0;
    while (first_full + 1 < shape->layers && shape->is_sliding[first_full])
        first_full++;
    if (model->is_gguf && model->family->varied_layers)
        shape->kinds[FULL_ATTENTION].values_are_keys = !roles_tensor(model, TENSOR_V, first_full);

    model->norms_lack_one = model->family->norms_lack_one && !model->is_gguf && !model->is_openvino;
    for (uint32_t layer = 0; model->family->hybrid && layer < shape->layers; layer++) {
        shape->is_delta[layer] = roles_tensor(model, TENSOR_DELTA_DECAY, layer) != NULL;
        /* MLX has added the one already, and is known by its convolutions of [C][width][1]. */
        const Tensor *conv = roles_tensor(model, TENSOR_DELTA_CONV, layer);
        if (conv && conv->dims[0] == 1 && conv->dims[1] > 1)
            model->norms_lack_one = false;
    }
}

static bool is_needed(const ModelShape *shape, Need need, uint32_t layer) {
    bool attends = !shape->is_delta[layer] && !shape->lacks_mixer[layer];
    bool has_ffn = shape->ffn_width > 0 && !shape->lacks_ffn[layer];
    bool is_routed = shape->experts > 0 && !shape->lacks_ffn[layer];
    bool has_keys = attends && !shares_kv(shape, layer);
    const bool needed[] = {[ALWAYS] = true,
                           [MIXER] = !shape->lacks_mixer[layer],
                           [FFN_NORM] = !shape->lacks_ffn[layer],
                           [POST_NORMS] = shape->post_norms,
                           [SCALED] = shape->scales_layers,
                           [PLE] = shape->ple_width > 0,
                           [UNTIED] = !shape->tied_head,
                           [ATTENTION] = attends,
                           [ATTENTION_GATE] = attends && shape->separate_gate,
                           [QKV_BIAS] = attends && shape->qkv_bias,
                           [KEYS] = has_keys,
                           [VALUES] =
                               has_keys && !shape->kinds[layer_kind(shape, layer)].values_are_keys,
                           [Q_NORM] = attends && shape->qk_norm,
                           [K_NORM] = has_keys && shape->qk_norm,
                           [DELTA] = shape->is_delta[layer],
                           [DELTA_NET] = shape->is_delta[layer] && !shape->mamba,
                           [MAMBA] = shape->is_delta[layer] && shape->mamba,
                           [FFN] = has_ffn,
                           [GATED_FFN] = has_ffn && !shape->squared_relu,
                           [SHARED] = has_shared_gate(shape),
                           [SIDE_EXPERTS] = has_side_experts(shape),
                           [ROUTED] = is_routed,
                           [GATED_EXPERTS] = is_routed && !shape->squared_relu,
                           [SIGMOID_ROUTER] = is_routed && shape->routed_weight > 0,
                           [MTP] = layer == shape->layers};
    return needed[need];
}

static bool mark_role(StoredModel *model, TensorRole role, uint32_t layer, Error *error) {
    Need need = roles_need(role);
    /* Layers that share keys and values may hold weights for their own, which nothing uses. */
    bool is_idle =
        shares_kv(&model->shape, layer) && (need == KEYS || need == VALUES || need == K_NORM);
    Tensor *idle = is_idle ? roles_tensor(model, role, layer) : NULL;
    if (idle)
        idle->used = true;
    if (!is_needed(&model->shape, need, layer) || roles_is_constant(model, role))
        return true;
    uint32_t experts = role >= TENSOR_EXPERT_GATE ? model->shape.experts : 1;
    for (uint32_t expert = 0; expert < experts; expert++) {
        TensorPart part;
        if (!roles_find(model, role, layer, expert, &part, error))
            return false;
        part.tensor->used = true;
    }
    return true;
}

/* The model's answers do not depend on its multi-token head, so one that we cannot use is ignored.
 */
static bool has_usable_mtp(StoredModel *model) {
    const ModelShape *shape = &model->shape;
    if (!model->family->hybrid || shape->layers == MAX_LAYERS)
        return false;
    Error unused;
    for (TensorRole role = TENSOR_MIXER_NORM; role < TENSOR_ROLES; role++)
        if (!mark_role(model, role, shape->layers, &unused))
            return false;
    return shape->width %
               roles_tensor(model, TENSOR_MTP_TOKEN, shape->layers)->type->block_weights ==
           0;
}

/* Towers for images and sound, unused MTP blocks, and RoPE frequencies that old checkpoints stored.
 */
static bool is_spare(const StoredModel *model, const char *name) {
    static const char *const spares[] = {"model.visual.*",
                                         "visual.*",
                                         "model.vision_model.*",
                                         "model.connector.*",
                                         "*vision_tower.*",
                                         "*vision_adapter.*",
                                         "*vision_projection.*",
                                         "*multi_modal_projector.*",
                                         "*vision_embedder.*",
                                         "*embed_vision.*",
                                         "*audio_tower.*",
                                         "*embed_audio.*",
                                         "v.*",
                                         "a.*",
                                         "mm.*",
                                         "mtp.*",
                                         "*.mtp.*",
                                         "*.rotary_emb.inv_freq"};
    for (size_t i = 0; i < sizeof spares / sizeof *spares; i++)
        if (wildcard_matches(spares[i], name, false))
            return true;
    if (strncmp(name, "blk.", 4) != 0)
        return false;
    unsigned long layer = strtoul(name + 4, NULL, 10);
    return layer >= model->shape.layers && layer - model->shape.layers < model->mtp_layers;
}

bool inventory_check(StoredModel *model, Error *error) {
    find_conventions(model);
    if (model->family->mamba && !find_layer_kinds(model, error))
        return false;
    for (uint32_t layer = 0; layer < model->shape.layers; layer++)
        for (TensorRole role = layer ? TENSOR_MIXER_NORM : 0; role < TENSOR_ROLES; role++)
            if (!mark_role(model, role, layer, error))
                return false;

    model->shape.has_mtp = has_usable_mtp(model);

    size_t count = 0;
    const Tensor *tensors = store_tensors(&model->store, &count);
    for (size_t i = 0; i < count; i++)
        if (!tensors[i].used && !is_spare(model, tensors[i].name))
            return fail(error,
                        "tensor %s is not supported in a %s model, and answers would be wrong "
                        "without it" USE_ANOTHER,
                        tensors[i].name, model->shape.family);
    return true;
}
