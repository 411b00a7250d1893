/* The names of tensors in both formats, and the ways in which they are fused. */
#include "engine/files/roles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"

/* Which models and layers have a role. */
typedef enum {
    NEVER,
    ALWAYS,
    UNTIED,
    MIXER,
    FFN_NORM,
    POST_NORMS,
    SCALED,
    PLE,
    ATTENTION,
    KEYS,
    VALUES,
    ATTENTION_GATE,
    QKV_BIAS,
    Q_NORM,
    K_NORM,
    DELTA,
    DELTA_NET,
    MAMBA,
    FFN,
    GATED_FFN,
    SHARED,
    ROUTED,
    GATED_EXPERTS,
    SIGMOID_ROUTER,
    SIDE_EXPERTS,
    MTP
} Need;
typedef enum { MATRIX, VECTOR, NORM } Form; /* a norm is a vector */

/* Each role's usual names, after the prefix of its layer. # stands for an expert's number. */
static const struct {
    Need need;
    Form form;
    const char *gguf, *checkpoint;
} ROLES[TENSOR_ROLES] = {
    [TENSOR_EMBEDDING] = {ALWAYS, MATRIX, "token_embd.weight", "embed_tokens.weight"},
    [TENSOR_FINAL_NORM] = {ALWAYS, NORM, "output_norm.weight", "norm.weight"},
    [TENSOR_FUSION] = {NEVER, MATRIX, "fc.weight", "fc.weight"},
    [TENSOR_FUSION_NORM] = {NEVER, NORM, "enc.output_norm.weight", "hidden_norm.weight"},
    [TENSOR_HEAD] = {UNTIED, MATRIX, "output.weight", "lm_head.weight"},
    [TENSOR_MIXER_NORM] = {MIXER, NORM, "attn_norm.weight", "input_layernorm.weight"},
    [TENSOR_FFN_NORM] = {FFN_NORM, NORM, "ffn_norm.weight", "post_attention_layernorm.weight"},
    [TENSOR_MIXER_POST_NORM] = {POST_NORMS, NORM, "post_attention_norm.weight",
                                "post_attention_layernorm.weight"},
    [TENSOR_FFN_POST_NORM] = {POST_NORMS, NORM, "post_ffw_norm.weight",
                              "post_feedforward_layernorm.weight"},
    [TENSOR_LAYER_SCALE] = {SCALED, VECTOR, "layer_output_scale.weight", "layer_scalar"},

    [TENSOR_PLE_EMBEDDING] = {PLE, MATRIX, "per_layer_token_embd.weight",
                              "embed_tokens_per_layer.weight"},
    [TENSOR_PLE_PROJECTION] = {PLE, MATRIX, "per_layer_model_proj.weight",
                               "per_layer_model_projection.weight"},
    [TENSOR_PLE_NORM] = {PLE, NORM, "per_layer_proj_norm.weight",
                         "per_layer_projection_norm.weight"},
    [TENSOR_PLE_GATE] = {PLE, MATRIX, "inp_gate.weight", "per_layer_input_gate.weight"},
    [TENSOR_PLE_OUT] = {PLE, MATRIX, "proj.weight", "per_layer_projection.weight"},
    [TENSOR_PLE_POST_NORM] = {PLE, NORM, "post_norm.weight", "post_per_layer_input_norm.weight"},

    [TENSOR_MTP_TOKEN_NORM] = {MTP, NORM, "nextn.enorm.weight", "pre_fc_norm_embedding.weight"},
    [TENSOR_MTP_STATE_NORM] = {MTP, NORM, "nextn.hnorm.weight", "pre_fc_norm_hidden.weight"},
    [TENSOR_MTP_FINAL_NORM] = {MTP, NORM, "nextn.shared_head_norm.weight", "norm.weight"},
    [TENSOR_MTP_TOKEN] = {MTP, MATRIX, "nextn.eh_proj.weight", "fc.weight"},
    [TENSOR_MTP_STATE] = {MTP, MATRIX, "nextn.eh_proj.weight", "fc.weight"},

    [TENSOR_Q] = {ATTENTION, MATRIX, "attn_q.weight", "self_attn.q_proj.weight"},
    [TENSOR_K] = {KEYS, MATRIX, "attn_k.weight", "self_attn.k_proj.weight"},
    [TENSOR_V] = {VALUES, MATRIX, "attn_v.weight", "self_attn.v_proj.weight"},
    [TENSOR_ATTENTION_GATE] = {ATTENTION_GATE, MATRIX, "attn_gate.weight",
                               "self_attn.gate_proj.weight"},
    [TENSOR_ATTENTION_OUT] = {ATTENTION, MATRIX, "attn_output.weight", "self_attn.o_proj.weight"},
    [TENSOR_Q_BIAS] = {QKV_BIAS, VECTOR, "attn_q.bias", "self_attn.q_proj.bias"},
    [TENSOR_K_BIAS] = {QKV_BIAS, VECTOR, "attn_k.bias", "self_attn.k_proj.bias"},
    [TENSOR_V_BIAS] = {QKV_BIAS, VECTOR, "attn_v.bias", "self_attn.v_proj.bias"},
    [TENSOR_Q_NORM] = {Q_NORM, NORM, "attn_q_norm.weight", "self_attn.q_norm.weight"},
    [TENSOR_K_NORM] = {K_NORM, NORM, "attn_k_norm.weight", "self_attn.k_norm.weight"},

    [TENSOR_DELTA_QKV] = {DELTA, MATRIX, "attn_qkv.weight", "linear_attn.in_proj_qkv.weight"},
    [TENSOR_DELTA_GATE] = {DELTA, MATRIX, "attn_gate.weight", "linear_attn.in_proj_z.weight"},
    [TENSOR_DELTA_ALPHA] = {DELTA, MATRIX, "ssm_alpha.weight", "linear_attn.in_proj_a.weight"},
    [TENSOR_DELTA_BETA] = {DELTA_NET, MATRIX, "ssm_beta.weight", "linear_attn.in_proj_b.weight"},
    [TENSOR_DELTA_OUT] = {DELTA, MATRIX, "ssm_out.weight", "linear_attn.out_proj.weight"},
    [TENSOR_DELTA_CONV] = {DELTA, VECTOR, "ssm_conv1d.weight", "linear_attn.conv1d.weight"},
    [TENSOR_DELTA_DECAY] = {DELTA, VECTOR, "ssm_a", "linear_attn.A_log"},
    [TENSOR_DELTA_DT_BIAS] = {DELTA, VECTOR, "ssm_dt.bias", "linear_attn.dt_bias"},
    [TENSOR_DELTA_NORM] = {DELTA, VECTOR, "ssm_norm.weight", "linear_attn.norm.weight"},
    [TENSOR_MAMBA_CONV_BIAS] = {MAMBA, VECTOR, "ssm_conv1d.bias", "mixer.conv1d.bias"},
    [TENSOR_MAMBA_SKIP] = {MAMBA, VECTOR, "ssm_d", "mixer.D"},

    [TENSOR_FFN_GATE] = {GATED_FFN, MATRIX, "ffn_gate.weight", "mlp.gate_proj.weight"},
    [TENSOR_FFN_UP] = {FFN, MATRIX, "ffn_up.weight", "mlp.up_proj.weight"},
    [TENSOR_FFN_DOWN] = {FFN, MATRIX, "ffn_down.weight", "mlp.down_proj.weight"},
    [TENSOR_SHARED_GATE] = {SHARED, MATRIX, "ffn_gate_inp_shexp.weight",
                            "mlp.shared_expert_gate.weight"},
    [TENSOR_DENSE_POST_NORM] = {SIDE_EXPERTS, NORM, "post_ffw_norm_1.weight",
                                "post_feedforward_layernorm_1.weight"},
    [TENSOR_EXPERTS_NORM] = {SIDE_EXPERTS, NORM, "pre_ffw_norm_2.weight",
                             "pre_feedforward_layernorm_2.weight"},
    [TENSOR_EXPERTS_POST_NORM] = {SIDE_EXPERTS, NORM, "post_ffw_norm_2.weight",
                                  "post_feedforward_layernorm_2.weight"},
    [TENSOR_ROUTER_NORM] = {SIDE_EXPERTS, NORM, "ffn_gate_inp.scale", "router.scale"},
    [TENSOR_EXPERT_SCALES] = {SIDE_EXPERTS, VECTOR, "ffn_down_exps.scale",
                              "router.per_expert_scale"},
    [TENSOR_ROUTER_BIAS] = {SIGMOID_ROUTER, VECTOR, "exp_probs_b.bias",
                            "mixer.gate.e_score_correction_bias"},
    [TENSOR_ROUTER] = {ROUTED, MATRIX, "ffn_gate_inp.weight", "mlp.gate.weight"},
    [TENSOR_EXPERT_GATE] = {GATED_EXPERTS, MATRIX, "ffn_gate.#.weight",
                            "mlp.experts.#.gate_proj.weight"},
    [TENSOR_EXPERT_UP] = {ROUTED, MATRIX, "ffn_up.#.weight", "mlp.experts.#.up_proj.weight"},
    [TENSOR_EXPERT_DOWN] = {ROUTED, MATRIX, "ffn_down.#.weight", "mlp.experts.#.down_proj.weight"},
};

/* Where Nemotron-H has other names. A layer has one norm, whatever follows it. */
static const struct {
    const char *gguf, *checkpoint;
} MAMBA_NAMES[TENSOR_ROLES] = {
    [TENSOR_EMBEDDING] = {NULL, "embeddings.weight"},
    [TENSOR_FINAL_NORM] = {NULL, "norm_f.weight"},
    [TENSOR_MIXER_NORM] = {NULL, "norm.weight"},
    [TENSOR_FFN_NORM] = {"attn_norm.weight", "norm.weight"},
    [TENSOR_Q] = {NULL, "mixer.q_proj.weight"},
    [TENSOR_K] = {NULL, "mixer.k_proj.weight"},
    [TENSOR_V] = {NULL, "mixer.v_proj.weight"},
    [TENSOR_ATTENTION_OUT] = {NULL, "mixer.o_proj.weight"},
    [TENSOR_DELTA_QKV] = {"ssm_in.weight", "mixer.in_proj.weight"},
    [TENSOR_DELTA_GATE] = {"ssm_in.weight", "mixer.in_proj.weight"},
    [TENSOR_DELTA_ALPHA] = {"ssm_in.weight", "mixer.in_proj.weight"},
    [TENSOR_DELTA_OUT] = {NULL, "mixer.out_proj.weight"},
    [TENSOR_DELTA_CONV] = {NULL, "mixer.conv1d.weight"},
    [TENSOR_DELTA_DECAY] = {NULL, "mixer.A_log"},
    [TENSOR_DELTA_DT_BIAS] = {NULL, "mixer.dt_bias"},
    [TENSOR_DELTA_NORM] = {NULL, "mixer.norm.weight"},
    [TENSOR_FFN_UP] = {NULL, "mixer.up_proj.weight"},
    [TENSOR_FFN_DOWN] = {NULL, "mixer.down_proj.weight"},
    [TENSOR_ROUTER] = {NULL, "mixer.gate.weight"},
    [TENSOR_EXPERT_UP] = {NULL, "mixer.experts.#.up_proj.weight"},
    [TENSOR_EXPERT_DOWN] = {NULL, "mixer.experts.#.down_proj.weight"},
};

/* How much of a tensor a role takes. */
typedef enum {
    WHOLE,
    OF_QKV,        /* Q, K and V one after another */
    OF_EXPERTS,    /* the experts one after another */
    OF_GATE_UP,    /* each expert's gate rows, then its up rows */
    OF_FFN,        /* the gate's rows, then the up rows */
    OF_MAMBA_IN,   /* the gate's rows, the convolution's, then the steps' */
    OF_LAYER_ROWS, /* the layers one after another */
    OF_LAYER_COLUMNS,
} Fusion;

/* Where else a role may be stored. switch_mlp is MLX's name, and ssm_dt Ollama's. */
static const struct {
    TensorRole role;
    Fusion fusion;
    const char *gguf, *checkpoint;
} OTHER_NAMES[] = {
    {TENSOR_FFN_NORM, WHOLE, "post_attention_norm.weight", NULL},
    {TENSOR_ROUTER, WHOLE, NULL, "router.proj.weight"},
    {TENSOR_DELTA_DT_BIAS, WHOLE, "ssm_dt", NULL},
    {TENSOR_Q, OF_QKV, "attn_qkv.weight", "self_attn.qkv_proj.weight"},
    {TENSOR_K, OF_QKV, "attn_qkv.weight", "self_attn.qkv_proj.weight"},
    {TENSOR_V, OF_QKV, "attn_qkv.weight", "self_attn.qkv_proj.weight"},
    {TENSOR_Q_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_K_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_V_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_FFN_GATE, WHOLE, "ffn_gate_shexp.weight", "mlp.shared_expert.gate_proj.weight"},
    {TENSOR_FFN_UP, WHOLE, "ffn_up_shexp.weight", "mlp.shared_expert.up_proj.weight"},
    {TENSOR_FFN_DOWN, WHOLE, "ffn_down_shexp.weight", "mlp.shared_expert.down_proj.weight"},
    {TENSOR_FFN_GATE, OF_FFN, NULL, "shared_mlp.input_linear.weight"},
    {TENSOR_FFN_UP, OF_FFN, NULL, "shared_mlp.input_linear.weight"},
    {TENSOR_FFN_DOWN, WHOLE, NULL, "shared_mlp.output_linear.weight"},
    {TENSOR_EXPERT_GATE, OF_GATE_UP, NULL, "experts.gate_up_proj"},
    {TENSOR_EXPERT_UP, OF_GATE_UP, NULL, "experts.gate_up_proj"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, NULL, "experts.down_proj"},
    {TENSOR_EXPERT_GATE, OF_GATE_UP, "ffn_gate_up_exps.weight", "mlp.experts.gate_up_proj"},
    {TENSOR_EXPERT_UP, OF_GATE_UP, "ffn_gate_up_exps.weight", "mlp.experts.gate_up_proj"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, NULL, "mlp.experts.down_proj"},
    {TENSOR_EXPERT_GATE, OF_EXPERTS, NULL, "mlp.experts.gate_proj"},
    {TENSOR_EXPERT_UP, OF_EXPERTS, NULL, "mlp.experts.up_proj"},
    {TENSOR_EXPERT_GATE, OF_EXPERTS, "ffn_gate_exps.weight", "mlp.switch_mlp.gate_proj.weight"},
    {TENSOR_EXPERT_UP, OF_EXPERTS, "ffn_up_exps.weight", "mlp.switch_mlp.up_proj.weight"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, "ffn_down_exps.weight", "mlp.switch_mlp.down_proj.weight"},
    {TENSOR_EMBEDDING, WHOLE, NULL, "embedding.weight"},
    {TENSOR_FFN_UP, WHOLE, NULL, "mixer.shared_experts.up_proj.weight"},
    {TENSOR_FFN_DOWN, WHOLE, NULL, "mixer.shared_experts.down_proj.weight"},
    {TENSOR_EXPERT_UP, OF_EXPERTS, NULL, "mixer.experts.up_proj"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, NULL, "mixer.experts.down_proj"},
    {TENSOR_EXPERT_UP, OF_EXPERTS, NULL, "mixer.switch_mlp.fc1.weight"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, NULL, "mixer.switch_mlp.fc2.weight"},
};

/* Ollama leaves the multi-token head under the checkpoint's prefix, and renames only those of its
 * tensors that an ordinary layer has too. */
static bool has_mtp_prefix(const StoredModel *model, uint32_t layer) {
    return layer == model->shape.layers && model->mtp_layers == 0;
}

static int write_prefix(const StoredModel *model, TensorRole role, uint32_t layer,
                        char full[MAX_TENSOR_NAME]) {
    const char *prefix = role == TENSOR_HEAD ? model->head_prefix : model->body_prefix;
    if (role <= TENSOR_HEAD || (role >= TENSOR_PLE_EMBEDDING && role <= TENSOR_PLE_NORM))
        return snprintf(full, MAX_TENSOR_NAME, "%s", prefix);
    if (has_mtp_prefix(model, layer))
        return snprintf(full, MAX_TENSOR_NAME, "%smtp.%s", model->head_prefix,
                        ROLES[role].need == MTP ? "" : "layers.0.");
    return snprintf(full, MAX_TENSOR_NAME, "%s%s.%u.", prefix, model->is_gguf ? "blk" : "layers",
                    layer);
}

static void full_name(const StoredModel *model, TensorRole role, uint32_t layer, uint32_t expert,
                      const char *name, char full[MAX_TENSOR_NAME]) {
    int at = write_prefix(model, role, layer, full);
    const char *mark = strchr(name, '#');
    if (mark)
        snprintf(full + at, MAX_TENSOR_NAME - (size_t)at, "%.*s%u%s", (int)(mark - name), name,
                 expert, mark + 1);
    else
        snprintf(full + at, MAX_TENSOR_NAME - (size_t)at, "%s", name);
}

static Fusion usual_fusion(const Family *family, TensorRole role) {
    if (family->fused_ffn && (role == TENSOR_FFN_GATE || role == TENSOR_FFN_UP))
        return OF_FFN;
    if (family->mamba && role >= TENSOR_DELTA_QKV && role <= TENSOR_DELTA_ALPHA)
        return OF_MAMBA_IN;
    return role == TENSOR_PLE_EMBEDDING    ? OF_LAYER_COLUMNS
           : role == TENSOR_PLE_PROJECTION ? OF_LAYER_ROWS
                                           : WHOLE;
}

/* Some families give a usual name to another role. */
static const char *usual_name(const Family *family, bool gguf, TensorRole role) {
    if (usual_fusion(family, role) == OF_FFN)
        return gguf ? ROLES[TENSOR_FFN_UP].gguf : "mlp.gate_up_proj.weight";
    if (family->post_norms && role == TENSOR_FFN_NORM && !gguf)
        return "pre_feedforward_layernorm.weight";
    const char *own = gguf ? MAMBA_NAMES[role].gguf : MAMBA_NAMES[role].checkpoint;
    return family->mamba && own ? own : gguf ? ROLES[role].gguf : ROLES[role].checkpoint;
}

/* GPTQ stores NAME.weight as NAME.qweight, with more tensors beside it. */
static Tensor *find_named(const StoredModel *model, const char *name) {
    Tensor *tensor = store_find(&model->store, name);
    bool is_weight = !model->is_gguf && wildcard_matches("*.weight", name, false);
    return tensor || !is_weight ? tensor : store_find_sibling(&model->store, name, "qweight");
}

static Tensor *find_in_format(const StoredModel *model, bool gguf, TensorRole role, uint32_t layer,
                              uint32_t expert, Fusion *fusion) {
    char full[MAX_TENSOR_NAME];
    full_name(model, role, layer, expert, usual_name(model->family, gguf, role), full);
    Tensor *tensor = find_named(model, full);
    *fusion = usual_fusion(model->family, role);
    if (role == TENSOR_FFN_NORM && model->family->post_norms)
        return tensor;
    for (size_t i = 0; !tensor && i < sizeof OTHER_NAMES / sizeof *OTHER_NAMES; i++) {
        const char *name = gguf ? OTHER_NAMES[i].gguf : OTHER_NAMES[i].checkpoint;
        if (OTHER_NAMES[i].role != role || !name)
            continue;
        full_name(model, role, layer, expert, name, full);
        tensor = find_named(model, full);
        *fusion = OTHER_NAMES[i].fusion;
    }
    return tensor;
}

static Tensor *find_tensor(const StoredModel *model, TensorRole role, uint32_t layer,
                           uint32_t expert, Fusion *fusion) {
    Tensor *tensor = find_in_format(model, model->is_gguf, role, layer, expert, fusion);
    if (!tensor && model->is_gguf && has_mtp_prefix(model, layer))
        tensor = find_in_format(model, false, role, layer, expert, fusion);
    return tensor;
}

static Tensor *find_whole(const StoredModel *model, TensorRole role, uint32_t layer) {
    Fusion fusion = WHOLE;
    return find_tensor(model, role, layer, 0, &fusion);
}

/* Narrows a whole tensor to the role's share; false if its shape does not allow that. */
static bool take_part(const ModelShape *shape, TensorRole role, uint32_t layer, uint32_t expert,
                      Fusion fusion, TensorPart *part) {
    const uint64_t *dims = part->tensor->dims;
    uint64_t total = part->count;
    if (fusion == WHOLE)
        return true;
    if (fusion == OF_FFN) {
        part->count = total / 2;
        part->first = role == TENSOR_FFN_UP ? part->count : 0;
        return total % 2 == 0;
    }
    if (fusion == OF_MAMBA_IN) {
        uint64_t gates = (uint64_t)shape->delta_value_heads * shape->delta_value_size;
        uint64_t steps = 2 * (gates + (uint64_t)shape->delta_key_heads * shape->delta_key_size);
        part->first = role == TENSOR_DELTA_GATE ? 0 : role == TENSOR_DELTA_QKV ? gates : steps;
        part->count = (role == TENSOR_DELTA_GATE  ? gates
                       : role == TENSOR_DELTA_QKV ? steps
                                                  : total) -
                      part->first;
        return total == steps + shape->delta_value_heads;
    }
    if (fusion == OF_LAYER_ROWS) {
        part->count = shape->ple_width;
        part->first = layer * part->count;
        return total == shape->layers * part->count;
    }
    if (fusion == OF_LAYER_COLUMNS) {
        part->columns = shape->ple_width;
        part->first_column = layer * part->columns;
        return dims[0] == shape->layers * part->columns &&
               part->columns % part->tensor->type->block_weights == 0;
    }
    if (fusion == OF_QKV) {
        const HeadShape *heads = &shape->kinds[layer_kind(shape, layer)];
        uint64_t q = (uint64_t)shape->heads * heads->head_size * (shape->gated_attention ? 2 : 1);
        uint64_t kv = (uint64_t)heads->kv_heads * heads->head_size;
        unsigned which = role - (ROLES[role].form == VECTOR ? TENSOR_Q_BIAS : TENSOR_Q);
        part->first = which == 0 ? 0 : q + (which - 1) * kv;
        part->count = which == 0 ? q : kv;
        return total == q + 2 * kv;
    }
    uint64_t shares = fusion == OF_GATE_UP ? 2 : 1;
    part->count = dims[1] / shares;
    part->first = expert * dims[1] + (shares == 2 && role == TENSOR_EXPERT_UP ? part->count : 0);
    return dims[1] % shares == 0 && dims[2] == shape->experts && dims[3] == 1 &&
           expert < shape->experts;
}

bool roles_find(const StoredModel *model, TensorRole role, uint32_t layer, uint32_t expert,
                TensorPart *part, Error *error) {
    Fusion fusion = WHOLE;
    Tensor *tensor = find_tensor(model, role, layer, expert, &fusion);
    if (!tensor) {
        char name[MAX_TENSOR_NAME];
        full_name(model, role, layer, expert, usual_name(model->family, model->is_gguf, role),
                  name);
        return fail(error, "tensor %s is missing; download all of the model's files again", name);
    }
    if (ROLES[role].form == MATRIX && fusion == WHOLE &&
        wildcard_matches("*.qweight", tensor->name, false))
        return checkpoint_gptq(model, tensor, part, error);
    bool is_affine = tensor->affine && ROLES[role].form == MATRIX;
    if (!is_affine && (!tensor->type || !weight_type_readable(tensor->type)))
        return fail(error,
                    "tensor %s has the type %s, which is not supported; use the model in Q4_K_M, "
                    "Q5_K_M, Q6_K, Q8_0 or BF16",
                    tensor->name, tensor->type_name);

    const uint64_t *dims = tensor->dims;
    *part = (TensorPart){tensor, .count = dims[1] * dims[2] * dims[3], .columns = dims[0]};
    if (ROLES[role].form != MATRIX)
        *part = (TensorPart){tensor, .count = part->count * part->columns, .columns = 1};
    bool whole_blocks = ROLES[role].form == MATRIX || fusion == WHOLE || tensor->type->to_floats;
    return (whole_blocks && take_part(&model->shape, role, layer, expert, fusion, part)) ||
           fail(error,
                "tensor %s does not have the shape that the model's settings give" DOWNLOAD_AGAIN,
                tensor->name);
}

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
        if (find_whole(model, TENSOR_EMBEDDING, 0))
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
        shape->is_delta[layer] = find_whole(model, TENSOR_DELTA_DECAY, layer) != NULL;
        shape->lacks_ffn[layer] = shape->is_delta[layer] || find_whole(model, TENSOR_Q, layer);
        shape->lacks_mixer[layer] = !shape->lacks_ffn[layer];
    }
    return memchr(shape->lacks_ffn, true, shape->layers) ||
           fail(error, "the model has no Mamba or attention tensors" DOWNLOAD_AGAIN);
}

static void find_conventions(StoredModel *model) {
    ModelShape *shape = &model->shape;
    find_prefixes(model);
    Tensor *head = find_whole(model, TENSOR_HEAD, 0);
    if (head)
        shape->tied_head = head->used =
            head_repeats_embedding(head, find_whole(model, TENSOR_EMBEDDING, 0));

    uint32_t first_full = 0;
    while (first_full + 1 < shape->layers && shape->is_sliding[first_full])
        first_full++;
    if (model->is_gguf && model->family->varied_layers)
        shape->kinds[FULL_ATTENTION].values_are_keys = !find_whole(model, TENSOR_V, first_full);

    model->norms_lack_one = model->family->norms_lack_one && !model->is_gguf && !model->is_openvino;
    for (uint32_t layer = 0; model->family->hybrid && layer < shape->layers; layer++) {
        shape->is_delta[layer] = find_whole(model, TENSOR_DELTA_DECAY, layer) != NULL;
        /* MLX has added the one already, and is known by its convolutions of [C][width][1]. */
        const Tensor *conv = find_whole(model, TENSOR_DELTA_CONV, layer);
        if (conv && conv->dims[0] == 1 && conv->dims[1] > 1)
            model->norms_lack_one = false;
    }
}

bool roles_is_norm(TensorRole role) {
    return ROLES[role].form == NORM;
}

bool roles_norm_lacks_one(const StoredModel *model, TensorRole role, uint32_t layer) {
    /* Ollama adds the one to the norms that it renames. */
    if (model->is_gguf)
        return ROLES[role].need == MTP && has_mtp_prefix(model, layer);
    return model->norms_lack_one && !(model->family->plain_norms && role == TENSOR_FINAL_NORM);
}

bool roles_is_constant(const StoredModel *model, TensorRole role) {
    return role == TENSOR_EMBEDDING_NORM || (model->family->plain_norms && !model->is_gguf &&
                                             (role == TENSOR_Q_NORM || role == TENSOR_K_NORM));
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
    Need need = ROLES[role].need;
    /* Layers that share keys and values may hold weights for their own, which nothing uses. */
    bool is_idle =
        shares_kv(&model->shape, layer) && (need == KEYS || need == VALUES || need == K_NORM);
    Tensor *idle = is_idle ? find_whole(model, role, layer) : NULL;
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
    return shape->width % find_whole(model, TENSOR_MTP_TOKEN, shape->layers)->type->block_weights ==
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

bool roles_resolve(StoredModel *model, Error *error) {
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
