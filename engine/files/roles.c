/* The names of tensors in both formats, and the ways in which they are fused. */
#include "engine/files/roles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"

/* Which models and layers have a role. */
typedef enum { ALWAYS, UNTIED, ATTENTION, QKV_BIAS, QK_NORM, DELTA, FFN, SHARED, ROUTED, MTP } Need;
typedef enum { MATRIX, VECTOR } Form;

/* Each role's usual names, after the prefix of its layer. # stands for an expert's number. */
static const struct {
    Need need;
    Form form;
    const char *gguf, *checkpoint;
} ROLES[TENSOR_ROLES] = {
    [TENSOR_EMBEDDING] = {ALWAYS, MATRIX, "token_embd.weight", "embed_tokens.weight"},
    [TENSOR_FINAL_NORM] = {ALWAYS, VECTOR, "output_norm.weight", "norm.weight"},
    [TENSOR_HEAD] = {UNTIED, MATRIX, "output.weight", "lm_head.weight"},
    [TENSOR_MIXER_NORM] = {ALWAYS, VECTOR, "attn_norm.weight", "input_layernorm.weight"},
    [TENSOR_FFN_NORM] = {ALWAYS, VECTOR, "ffn_norm.weight", "post_attention_layernorm.weight"},

    [TENSOR_MTP_TOKEN_NORM] = {MTP, VECTOR, "nextn.enorm.weight", "pre_fc_norm_embedding.weight"},
    [TENSOR_MTP_STATE_NORM] = {MTP, VECTOR, "nextn.hnorm.weight", "pre_fc_norm_hidden.weight"},
    [TENSOR_MTP_FINAL_NORM] = {MTP, VECTOR, "nextn.shared_head_norm.weight", "norm.weight"},
    [TENSOR_MTP_TOKEN] = {MTP, MATRIX, "nextn.eh_proj.weight", "fc.weight"},
    [TENSOR_MTP_STATE] = {MTP, MATRIX, "nextn.eh_proj.weight", "fc.weight"},

    [TENSOR_Q] = {ATTENTION, MATRIX, "attn_q.weight", "self_attn.q_proj.weight"},
    [TENSOR_K] = {ATTENTION, MATRIX, "attn_k.weight", "self_attn.k_proj.weight"},
    [TENSOR_V] = {ATTENTION, MATRIX, "attn_v.weight", "self_attn.v_proj.weight"},
    [TENSOR_ATTENTION_OUT] = {ATTENTION, MATRIX, "attn_output.weight", "self_attn.o_proj.weight"},
    [TENSOR_Q_BIAS] = {QKV_BIAS, VECTOR, "attn_q.bias", "self_attn.q_proj.bias"},
    [TENSOR_K_BIAS] = {QKV_BIAS, VECTOR, "attn_k.bias", "self_attn.k_proj.bias"},
    [TENSOR_V_BIAS] = {QKV_BIAS, VECTOR, "attn_v.bias", "self_attn.v_proj.bias"},
    [TENSOR_Q_NORM] = {QK_NORM, VECTOR, "attn_q_norm.weight", "self_attn.q_norm.weight"},
    [TENSOR_K_NORM] = {QK_NORM, VECTOR, "attn_k_norm.weight", "self_attn.k_norm.weight"},

    [TENSOR_DELTA_QKV] = {DELTA, MATRIX, "attn_qkv.weight", "linear_attn.in_proj_qkv.weight"},
    [TENSOR_DELTA_GATE] = {DELTA, MATRIX, "attn_gate.weight", "linear_attn.in_proj_z.weight"},
    [TENSOR_DELTA_ALPHA] = {DELTA, MATRIX, "ssm_alpha.weight", "linear_attn.in_proj_a.weight"},
    [TENSOR_DELTA_BETA] = {DELTA, MATRIX, "ssm_beta.weight", "linear_attn.in_proj_b.weight"},
    [TENSOR_DELTA_OUT] = {DELTA, MATRIX, "ssm_out.weight", "linear_attn.out_proj.weight"},
    [TENSOR_DELTA_CONV] = {DELTA, VECTOR, "ssm_conv1d.weight", "linear_attn.conv1d.weight"},
    [TENSOR_DELTA_DECAY] = {DELTA, VECTOR, "ssm_a", "linear_attn.A_log"},
    [TENSOR_DELTA_DT_BIAS] = {DELTA, VECTOR, "ssm_dt.bias", "linear_attn.dt_bias"},
    [TENSOR_DELTA_NORM] = {DELTA, VECTOR, "ssm_norm.weight", "linear_attn.norm.weight"},

    [TENSOR_FFN_GATE] = {FFN, MATRIX, "ffn_gate.weight", "mlp.gate_proj.weight"},
    [TENSOR_FFN_UP] = {FFN, MATRIX, "ffn_up.weight", "mlp.up_proj.weight"},
    [TENSOR_FFN_DOWN] = {FFN, MATRIX, "ffn_down.weight", "mlp.down_proj.weight"},
    [TENSOR_SHARED_GATE] = {SHARED, MATRIX, "ffn_gate_inp_shexp.weight",
                            "mlp.shared_expert_gate.weight"},
    [TENSOR_ROUTER] = {ROUTED, MATRIX, "ffn_gate_inp.weight", "mlp.gate.weight"},
    [TENSOR_EXPERT_GATE] = {ROUTED, MATRIX, "ffn_gate.#.weight", "mlp.experts.#.gate_proj.weight"},
    [TENSOR_EXPERT_UP] = {ROUTED, MATRIX, "ffn_up.#.weight", "mlp.experts.#.up_proj.weight"},
    [TENSOR_EXPERT_DOWN] = {ROUTED, MATRIX, "ffn_down.#.weight", "mlp.experts.#.down_proj.weight"},
};

/* How much of a tensor a role takes. */
typedef enum {
    WHOLE,
    OF_QKV,     /* Q, K and V one after another */
    OF_EXPERTS, /* the experts one after another */
    OF_GATE_UP, /* each expert's gate rows, then its up rows */
} Fusion;

/* Where else a role may be stored. switch_mlp is MLX's name, and ssm_dt Ollama's. */
static const struct {
    TensorRole role;
    Fusion fusion;
    const char *gguf, *checkpoint;
} OTHER_NAMES[] = {
    {TENSOR_FFN_NORM, WHOLE, "post_attention_norm.weight", NULL},
    {TENSOR_DELTA_DT_BIAS, WHOLE, "ssm_dt", NULL},
    {TENSOR_Q, OF_QKV, "attn_qkv.weight", NULL},
    {TENSOR_K, OF_QKV, "attn_qkv.weight", NULL},
    {TENSOR_V, OF_QKV, "attn_qkv.weight", NULL},
    {TENSOR_Q_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_K_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_V_BIAS, OF_QKV, "attn_qkv.bias", NULL},
    {TENSOR_FFN_GATE, WHOLE, "ffn_gate_shexp.weight", "mlp.shared_expert.gate_proj.weight"},
    {TENSOR_FFN_UP, WHOLE, "ffn_up_shexp.weight", "mlp.shared_expert.up_proj.weight"},
    {TENSOR_FFN_DOWN, WHOLE, "ffn_down_shexp.weight", "mlp.shared_expert.down_proj.weight"},
    {TENSOR_EXPERT_GATE, OF_GATE_UP, "ffn_gate_up_exps.weight", "mlp.experts.gate_up_proj"},
    {TENSOR_EXPERT_UP, OF_GATE_UP, "ffn_gate_up_exps.weight", "mlp.experts.gate_up_proj"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, NULL, "mlp.experts.down_proj"},
    {TENSOR_EXPERT_GATE, OF_EXPERTS, "ffn_gate_exps.weight", "mlp.switch_mlp.gate_proj.weight"},
    {TENSOR_EXPERT_UP, OF_EXPERTS, "ffn_up_exps.weight", "mlp.switch_mlp.up_proj.weight"},
    {TENSOR_EXPERT_DOWN, OF_EXPERTS, "ffn_down_exps.weight", "mlp.switch_mlp.down_proj.weight"},
};

/* Ollama leaves the multi-token head under the checkpoint's prefix, and renames only those of its
 * tensors that an ordinary layer has too. */
static bool has_mtp_prefix(const StoredModel *model, uint32_t layer) {
    return layer == model->shape.layers && model->mtp_layers == 0;
}

static int write_prefix(const StoredModel *model, TensorRole role, uint32_t layer,
                        char full[MAX_TENSOR_NAME]) {
    const char *prefix = role == TENSOR_HEAD ? model->head_prefix : model->body_prefix;
    if (role <= TENSOR_HEAD)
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

static const char *usual_name(bool gguf, TensorRole role) {
    return gguf ? ROLES[role].gguf : ROLES[role].checkpoint;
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
    full_name(model, role, layer, expert, usual_name(gguf, role), full);
    Tensor *tensor = find_named(model, full);
    *fusion = WHOLE;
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
static bool take_part(const ModelShape *shape, TensorRole role, uint32_t expert, Fusion fusion,
                      TensorPart *part) {
    const uint64_t *dims = part->tensor->dims;
    uint64_t total = part->count;
    if (fusion == WHOLE)
        return true;
    if (fusion == OF_QKV) {
        uint64_t q = (uint64_t)shape->heads * shape->head_size * (shape->gated_attention ? 2 : 1);
        uint64_t kv = (uint64_t)shape->kv_heads * shape->head_size;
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
        full_name(model, role, layer, expert, usual_name(model->is_gguf, role), name);
        return fail(error, "tensor %s is missing; download all of the model's files again", name);
    }
    if (ROLES[role].form == MATRIX && fusion == WHOLE &&
        wildcard_matches("*.qweight", tensor->name, false))
        return checkpoint_gptq(model, tensor, part, error);
    if (!tensor->type || !weight_type_readable(tensor->type))
        return fail(error,
                    "tensor %s has the type %s, which is not supported; use the model in Q4_K_M, "
                    "Q5_K_M, Q6_K, Q8_0 or BF16",
                    tensor->name, tensor->type_name);

    const uint64_t *dims = tensor->dims;
    *part = (TensorPart){tensor, .count = dims[1] * dims[2] * dims[3], .columns = dims[0]};
    if (ROLES[role].form == VECTOR)
        *part = (TensorPart){tensor, .count = part->count * part->columns, .columns = 1};
    bool whole_blocks = ROLES[role].form == MATRIX || fusion == WHOLE || tensor->type->to_floats;
    return (whole_blocks && take_part(&model->shape, role, expert, fusion, part)) ||
           fail(error,
                "tensor %s does not have the shape that the model's settings give" DOWNLOAD_AGAIN,
                tensor->name);
}

/* Multimodal checkpoints keep the text model under a name of its own, and MLX under another. */
static void find_prefixes(StoredModel *model) {
    static const char *const prefixes[][2] = {{"model.language_model.", ""},
                                              {"language_model.model.", "language_model."},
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
    uint64_t weights = head->dims[0] * head->dims[1] * head->dims[2] * head->dims[3];
    size_t bytes = weights / head->type->block_weights * head->type->block_bytes;
    return memcmp(head->data, embedding->data, bytes) == 0;
}

static void find_conventions(StoredModel *model) {
    ModelShape *shape = &model->shape;
    find_prefixes(model);
    Tensor *head = find_whole(model, TENSOR_HEAD, 0);
    if (head)
        shape->tied_head = head->used =
            head_repeats_embedding(head, find_whole(model, TENSOR_EMBEDDING, 0));

    model->norms_lack_one = model->family->hybrid && !model->is_gguf;
    for (uint32_t layer = 0; model->family->hybrid && layer < shape->layers; layer++) {
        shape->is_delta[layer] = find_whole(model, TENSOR_DELTA_DECAY, layer) != NULL;
        /* MLX has added the one already, and is known by its convolutions of [C][width][1]. */
        const Tensor *conv = find_whole(model, TENSOR_DELTA_CONV, layer);
        if (conv && conv->dims[0] == 1 && conv->dims[1] > 1)
            model->norms_lack_one = false;
    }
}

bool roles_norm_lacks_one(const StoredModel *model, TensorRole role, uint32_t layer) {
    /* Ollama adds the one to the norms that it renames. */
    if (model->is_gguf)
        return ROLES[role].need == MTP && has_mtp_prefix(model, layer);
    return model->norms_lack_one;
}

static bool is_needed(const ModelShape *shape, Need need, uint32_t layer) {
    bool attends = !shape->is_delta[layer];
    const bool needed[] = {[ALWAYS] = true,
                           [UNTIED] = !shape->tied_head,
                           [ATTENTION] = attends,
                           [QKV_BIAS] = attends && shape->qkv_bias,
                           [QK_NORM] = attends && shape->qk_norm,
                           [DELTA] = !attends,
                           [FFN] = shape->ffn_width > 0,
                           [SHARED] = shape->ffn_width > 0 && shape->experts > 0,
                           [ROUTED] = shape->experts > 0,
                           [MTP] = layer == shape->layers};
    return needed[need];
}

static bool mark_role(StoredModel *model, TensorRole role, uint32_t layer, Error *error) {
    if (!is_needed(&model->shape, ROLES[role].need, layer))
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

/* The vision tower, unused MTP blocks, and RoPE frequencies that old checkpoints stored. */
static bool is_spare(const StoredModel *model, const char *name) {
    static const char *const spares[] = {
        "model.visual.*", "visual.*", "vision_tower.*", "v.*",
        "mm.*",           "mtp.*",    "*.mtp.*",        "*.rotary_emb.inv_freq"};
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
