/* The names of tensors in both formats, and the ways in which they are fused. */
#include "engine/files/roles.h"

#include <stdio.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"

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

Tensor *roles_tensor(const StoredModel *model, TensorRole role, uint32_t layer) {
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

Need roles_need(TensorRole role) {
    return ROLES[role].need;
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
