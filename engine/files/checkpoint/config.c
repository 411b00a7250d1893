/* Reads a model's shape from config.json, and refuses the settings that we do not compute. */
#include <stdlib.h>
#include <string.h>

#include "engine/files/checkpoint/settings.h"

double config_number(Config *config, const Json *value, const char *key, double absent) {
    double number = is_set(value) ? checkpoint_number(value)
                    : value       ? absent
                                  : family_default(config->family, key, absent);
    if (number >= 0 && number <= UINT32_MAX)
        return number;
    if (!config->failed)
        error_set(config->error,
                  "in config.json, %s is missing or not a usable number" DOWNLOAD_AGAIN, key);
    config->failed = true;
    return 0;
}

void config_refuse(Config *config, const char *feature) {
    if (!config->failed)
        error_set(config->error, "config.json asks for %s, which is not supported" USE_ANOTHER,
                  feature);
    config->failed = true;
}

static double get_number(Config *config, const char *key, double absent) {
    return config_number(config, json_get(config->text, key), key, absent);
}

static uint32_t get_count(Config *config, const char *key, double absent) {
    return (uint32_t)get_number(config, key, absent);
}

static bool get_flag(const Config *config, const char *key) {
    return is_true(json_get(config->text, key));
}

/* An array with an item for each layer, or NULL. */
static const Json *get_layers(Config *config, const char *key, const ModelShape *shape) {
    const Json *items = json_get(config->text, key);
    if (is_type(items, JSON_ARRAY) && items->count >= shape->layers)
        return items;
    if (is_set(items) && !config->failed)
        error_set(config->error, "in config.json, %s lacks some layers" DOWNLOAD_AGAIN, key);
    config->failed |= is_set(items);
    return NULL;
}

static void read_layer_type(Config *config, const Json *type, bool *is_sliding) {
    *is_sliding = json_is_text(type, "sliding_attention");
    if (*is_sliding || is_either(type, "full_attention", "attention"))
        return;
    if (!is_either(type, "linear_attention", "mamba"))
        config_refuse(config, shown(type));
    else if (!config->family->hybrid)
        config_refuse(config, "Mamba layers");
}

static void read_windows(Config *config, ModelShape *shape) {
    const Family *family = config->family;
    const Json *types = family->mamba ? NULL : get_layers(config, "layer_types", shape);
    bool may_slide = family->windows != WINDOWS_NONE || get_flag(config, "use_sliding_window");
    uint32_t window = may_slide ? get_count(config, "sliding_window", 0) : 0;
    uint32_t period = family->windows == WINDOWS_INTERLEAVED
                          ? get_count(config, "sliding_window_pattern", SLIDING_PERIOD)
                          : 0;
    for (uint32_t i = 0; i < shape->layers; i++) {
        shape->is_sliding[i] =
            period ? (i + 1) % period != 0 : window > 0 && window < shape->context;
        if (family->windows == WINDOWS_WITH_ROPE)
            shape->is_sliding[i] = (shape->layers - 1 - i) % family->no_rope_period != 0;
        if (types)
            read_layer_type(config, &types->items[i], &shape->is_sliding[i]);
    }
    if (family->varied_layers) /* transformers overrules the list */
        shape->is_sliding[shape->layers - 1] = false;
    shape->kinds[SLIDING_ATTENTION].window = window;
    if (family->windows == WINDOWS_NONE && has_kind(shape, SLIDING_ATTENTION))
        config_refuse(config, "a sliding window in this family");
}

static void read_layers_without_rope(Config *config, ModelShape *shape) {
    bool from_end = config->family->windows == WINDOWS_WITH_ROPE;
    const char *key = from_end ? "layer_rope_theta" : "no_rope_layers";
    const Json *has_rope = get_layers(config, key, shape);
    uint32_t period = get_count(config, "no_rope_layer_interval", config->family->no_rope_period);
    for (uint32_t i = 0; i < shape->layers; i++)
        shape->lacks_rope[i] =
            has_rope ? config_number(config, &has_rope->items[i], key, REQUIRED) == 0
                     : period && (from_end ? shape->layers - 1 - i : i + 1) % period == 0;
}

/* transformers 5 writes the heads of the full layers as changes to each of those layers. */
static void read_layer_changes(Config *config, const Json *changes, ModelShape *shape) {
    const Json *first = NULL;
    size_t full_layers = 0;
    for (uint32_t i = 0; i < shape->layers; i++)
        full_layers += !shape->is_sliding[i];
    bool by_kind = changes->count == 0 || changes->count == full_layers;
    for (const Json *change = changes->items; by_kind && change < changes->items + changes->count;
         change++) {
        unsigned long layer = change->key ? strtoul(change->key, NULL, 10) : MAX_LAYERS;
        first = first ? first : change;
        by_kind =
            layer < shape->layers && !shape->is_sliding[layer] && json_compare(first, change) == 0;
    }
    const Json *size = json_get(first, "head_dim"), *heads = json_get(first, "num_key_value_heads");
    if (!by_kind || (first && first->count != (size_t)(size != NULL) + (heads != NULL)))
        config_refuse(config, "a per_layer_config other than the heads of all full layers");
    HeadShape *full = &shape->kinds[FULL_ATTENTION];
    full->head_size = (uint32_t)config_number(config, size, "per_layer_config", full->head_size);
    full->kv_heads = (uint32_t)config_number(config, heads, "per_layer_config", full->kv_heads);
}

static void read_varied_layers(Config *config, ModelShape *shape) {
    HeadShape *full = &shape->kinds[FULL_ATTENTION];
    full->values_are_keys = get_flag(config, "attention_k_eq_v");
    const Json *changes = json_get(config->text, "per_layer_config");
    if (is_set(changes)) {
        read_layer_changes(config, changes, shape);
    } else {
        full->head_size = get_count(config, "global_head_dim", 512);
        if (full->values_are_keys)
            full->kv_heads = get_count(config, "num_global_key_value_heads", full->kv_heads);
    }
    shape->sharing_layers = get_count(config, "num_kv_shared_layers", 0);
    shape->sharing_ffn_width = shape->ffn_width * (get_flag(config, "use_double_wide_mlp") ? 2 : 1);
    shape->ple_width = get_count(config, "hidden_size_per_layer_input", 0);
    if (get_flag(config, "enable_moe_block")) {
        shape->experts = get_count(config, "num_experts", REQUIRED);
        shape->experts_used = get_count(config, "top_k_experts", REQUIRED);
        bool renamed = is_set(json_get(config->text, "expert_intermediate_size"));
        shape->expert_width = get_count(
            config, renamed ? "expert_intermediate_size" : "moe_intermediate_size", REQUIRED);
    }
}

static void read_attention(Config *config, ModelShape *shape) {
    const Family *family = config->family;
    shape->heads = get_count(config, "num_attention_heads", REQUIRED);
    uint32_t even_share = shape->heads ? shape->width / shape->heads : 0;
    for (HeadShape *heads = shape->kinds; heads < shape->kinds + ATTENTION_KINDS; heads++) {
        heads->kv_heads = get_count(config, "num_key_value_heads", shape->heads);
        heads->head_size = get_count(config, "head_dim", family->hybrid ? REQUIRED : even_share);
    }
    uint32_t size = shape->kinds[FULL_ATTENTION].head_size;
    shape->attention_scale =
        1 / sqrtf((float)(family->post_norms ? get_number(config, "query_pre_attn_scalar", size)
                                             : size));
    read_windows(config, shape);
    if (family->no_rope_period)
        read_layers_without_rope(config, shape);
    if (family->varied_layers)
        read_varied_layers(config, shape);
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++) {
        HeadShape *heads = &shape->kinds[kind];
        heads->rope_size =
            (uint32_t)fmin(heads->head_size * config_rope_share(config, kind), UINT32_MAX);
        if (!family->partial_rope && heads->rope_size != heads->head_size)
            config_refuse(config, "partial_rotary_factor in this family");
    }
}

static void read_delta(Config *config, ModelShape *shape) {
    shape->delta_key_heads = get_count(config, "linear_num_key_heads", REQUIRED);
    shape->delta_value_heads = get_count(config, "linear_num_value_heads", REQUIRED);
    shape->delta_key_size = get_count(config, "linear_key_head_dim", REQUIRED);
    shape->delta_value_size = get_count(config, "linear_value_head_dim", REQUIRED);
    shape->conv_width = get_count(config, "linear_conv_kernel_dim", REQUIRED);
}

static void read_mamba(Config *config, ModelShape *shape) {
    shape->delta_key_heads = get_count(config, "mamba_n_groups", get_count(config, "n_groups", 8));
    shape->delta_value_heads = get_count(config, "mamba_num_heads", REQUIRED);
    shape->delta_key_size = get_count(config, "ssm_state_size", 128);
    shape->delta_value_size = get_count(config, "mamba_head_dim", 64);
    shape->conv_width = get_count(config, "mamba_d_conv", get_count(config, "conv_kernel", 4));
    shape->epsilon = (float)get_number(config, "layer_norm_epsilon", 1e-5);
}

static void read_sigmoid_experts(Config *config, ModelShape *shape) {
    shape->experts = get_count(config, "n_routed_experts", REQUIRED);
    shape->experts_used = get_count(config, "num_experts_per_tok", REQUIRED);
    shape->expert_width = get_count(config, "moe_intermediate_size", REQUIRED);
    shape->ffn_width = get_count(config, "moe_shared_expert_intermediate_size", REQUIRED);
    shape->routed_weight = (float)get_number(config, "routed_scaling_factor", 1);
}

static void read_plain_norms(Config *config, StoredModel *model) {
    model->query_scale = (float)get_number(config, "qk_scale_factor", 3.87);
    model->logit_divisor = 1 / (float)get_number(config, "output_multiplier", 0.19611613513818404);
    model->shape.post_epsilon = (float)get_number(config, "post_norm_eps", 1e-8);
}

static void read_ffn(Config *config, ModelShape *shape) {
    const Family *family = config->family;
    if (!family->routed) {
        shape->ffn_width =
            get_count(config, family->shared_mlp ? "shared_intermediate_size" : "intermediate_size",
                      REQUIRED);
        return;
    }
    if (family->mamba) {
        read_sigmoid_experts(config, shape);
        return;
    }
    bool renamed = is_set(json_get(config->text, "num_local_experts"));
    shape->experts = get_count(config, renamed ? "num_local_experts" : "num_experts", REQUIRED);
    shape->experts_used = get_count(config, "num_experts_per_tok", REQUIRED);
    shape->expert_width = get_count(config, "moe_intermediate_size", REQUIRED);
    if (family->hybrid)
        shape->ffn_width = get_count(config, "shared_expert_intermediate_size", REQUIRED);
}

static void read_multipliers(Config *config, StoredModel *model) {
    ModelShape *shape = &model->shape;
    shape->attention_scale = (float)get_number(config, "attention_multiplier", 1);
    shape->embedding_scale = (float)get_number(config, "embedding_multiplier", 1);
    model->residual_scale = (float)get_number(config, "residual_multiplier", 1);
    model->logit_divisor = (float)get_number(config, "logits_scaling", 1);
    bool lacks_rope = config->family->shared_mlp &&
                      !json_is_text(json_get(config->text, "position_embedding_type"), "rope");
    memset(shape->lacks_rope, lacks_rope, shape->layers);
}

/* Nemotron-H lists its layers, or gives each a letter. Returns how many have that kind, or any. */
static uint32_t count_blocks(const Json *text, const char *kind, char letter) {
    const Json *list = json_get(text, "layers_block_type");
    const Json *letters = json_get(text, "hybrid_override_pattern");
    uint32_t count = 0;
    if (is_type(list, JSON_ARRAY))
        for (size_t i = 0; i < list->count; i++)
            count += !kind || json_is_text(&list->items[i], kind);
    else if (is_type(letters, JSON_STRING))
        for (size_t i = 0; i < letters->length; i++)
            count += !kind || letters->text[i] == letter;
    return count;
}

static bool read_shape(Config *config, StoredModel *model) {
    const Family *family = config->family;
    ModelShape *shape = &model->shape;
    uint32_t listed = family->mamba ? count_blocks(config->text, NULL, 0) : 0;
    shape->layers = listed ? listed : get_count(config, "num_hidden_layers", REQUIRED);
    if (config->failed || !stored_model_check_layers(shape, config->error))
        return false;
    shape->width = get_count(config, "hidden_size", REQUIRED);
    shape->vocabulary = get_count(config, "vocab_size", REQUIRED);
    shape->context = get_count(config, "max_position_embeddings", REQUIRED);
    shape->epsilon = (float)get_number(config, "rms_norm_eps", 1e-6);
    read_ffn(config, shape);
    read_attention(config, shape);
    if (family->hybrid)
        read_delta(config, shape);
    if (family->mamba)
        read_mamba(config, shape);
    if (family->plain_norms)
        read_plain_norms(config, model);
    if (family->multipliers)
        read_multipliers(config, model);
    if (family->post_norms)
        shape->logit_cap = (float)get_number(config, "final_logit_softcapping", 0);
    return !config->failed;
}

static const char *missing_mamba_feature(const Json *text, const Family *family) {
    const Json *activation = json_get(text, "mlp_hidden_act");
    const Json *conv_bias = json_get(text, "use_conv_bias");
    const Json *limits = json_get(text, "time_step_limit");
    if (is_set(activation) && !json_is_text(activation, "relu2"))
        return "an mlp_hidden_act other than relu2";
    if (is_set(conv_bias) && !is_true(conv_bias))
        return "use_conv_bias: false";
    if (is_type(limits, JSON_ARRAY) && limits->count == 2 &&
        (checkpoint_number(limits->items) > 0 || isfinite(checkpoint_number(limits->items + 1))))
        return "time_step_limit";
    if (!family->routed)
        return NULL;
    if (is_set(json_get(text, "moe_latent_size")))
        return "a latent space for the experts (moe_latent_size)";
    if (checkpoint_number(json_get(text, "n_group")) > 1)
        return "routing by groups of experts (n_group)";
    return count_blocks(text, "mlp", '-') > 0 ? "a dense layer among MoE layers" : NULL;
}

/* What the settings ask for that we lack, or NULL. */
static const char *missing_feature(const Json *text, const Family *family) {
    const Json *renormalised = json_get(text, "norm_topk_prob");
    const Json *dense_layers = json_get(text, "mlp_only_layers");
    const Json *gated = json_get(text, "attn_output_gate");
    const Json *both_ways = json_get(text, "use_bidirectional_attention");
    const Json *causal = json_get(text, "is_causal");
    if (!family->qkv_bias && is_true(json_get(text, "attention_bias")))
        return "attention_bias";
    if (is_true(json_get(text, "mlp_bias")))
        return "mlp_bias";
    if (is_true(json_get(text, "rope_interleaved")))
        return "rope_interleaved";
    if (is_set(json_get(text, "attn_logit_softcapping")))
        return "attn_logit_softcapping";
    if (is_true(both_ways) || json_is_text(both_ways, "all") ||
        (is_set(causal) && !is_true(causal) && !family->is_drafter))
        return "attention to later tokens";
    if (!family->varied_layers && is_set(json_get(text, "per_layer_config")) &&
        json_get(text, "per_layer_config")->count > 0)
        return "per_layer_config in this family";
    if (family->hybrid && is_set(gated) && !is_true(gated))
        return "attn_output_gate: false";
    if (!family->routed)
        return checkpoint_number(json_get(text, "num_local_experts")) > 0
                   ? "a mixture of experts in this family"
                   : NULL;
    if (is_set(renormalised) ? !is_true(renormalised) : !family->hybrid && !family->mamba)
        return "norm_topk_prob: false";
    if ((is_type(dense_layers, JSON_ARRAY) && dense_layers->count > 0) ||
        checkpoint_number(json_get(text, "decoder_sparse_step")) > 1)
        return "a dense layer among MoE layers";
    return NULL;
}

static bool check_settings(Config *config) {
    const Family *family = config->family;
    bool gelu = family->gelu;
    const char *const activations[] = {family->post_norms ? "hidden_activation" : "hidden_act",
                                       family->mamba ? "mamba_hidden_act" : "output_gate_type"};
    for (size_t i = 0; i < sizeof activations / sizeof *activations; i++) {
        const Json *activation = json_get(config->text, activations[i]);
        if (!(gelu ? is_either(activation, "gelu_pytorch_tanh", "gelu_new")
                   : is_either(activation, "silu", "swish")))
            return fail(config->error, "the activation %s (%s) is not supported" USE_ANOTHER,
                        shown(activation), activations[i]);
    }
    const char *feature = missing_feature(config->text, family);
    if (!feature && family->mamba)
        feature = missing_mamba_feature(config->text, family);
    if (feature)
        config_refuse(config, feature);
    return !config->failed;
}

/* A wrapper joins a tower to a text model of any family. */
static const Json *text_model_type(const Json *top, const Json *text) {
    const Json *outer = json_get(top, "model_type"), *inner = json_get(text, "model_type");
    bool wraps = json_is_text(outer, "mistral3") || json_is_text(outer, "idefics3") ||
                 json_is_text(outer, "smolvlm");
    return wraps && is_set(inner) ? inner : outer;
}

static bool is_tied(const Json *top, const Config *config) {
    static const char key[] = "tie_word_embeddings";
    const Json *inner = json_get(config->text, key);
    return is_true(json_get(top, key)) ||
           (inner ? is_true(inner) : family_default(config->family, key, 0) != 0);
}

bool checkpoint_config(const Json *top, StoredModel *model, Error *error) {
    const Json *text = json_get(top, "text_config");
    if (!is_type(text, JSON_OBJECT))
        text = top;
    const Json *model_type = text_model_type(top, text);
    if (!is_type(model_type, JSON_STRING))
        return fail(error, "config.json names no model_type; use a transformers checkpoint");
    if (json_is_text(model_type, "qwen3_vl_moe"))
        return fail(error, "Qwen3-VL's experts are stored transposed; use the model's GGUF file");
    const char *family = json_get(top, "dflash_config") ? "dflash" : model_type->text;
    if (strcmp(family, "nemotron_h") == 0 && count_blocks(text, "moe", 'E') > 0)
        family = "nemotron_h_moe";
    if (!stored_model_start(model, family, error))
        return false;
    if (!model->is_openvino && (!checkpoint_quantisation(top, &model->gptq, error) ||
                                !checkpoint_quantisation(text, &model->gptq, error)))
        return false;

    Config config = {text, model->family, .error = error};
    model->shape.tied_head = is_tied(top, &config);
    if (!read_shape(&config, model) || !check_settings(&config) ||
        !stored_model_check_shape(model, error))
        return false;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        if (has_kind(&model->shape, kind) && !config_rope(&config, kind, model))
            return false;
    return stored_model_finish(model, error);
}
