/* Reads a model's shape from GGUF keys, as llama.cpp and Ollama write them. */
#include "engine/files/gguf/settings.h"

#include <stdio.h>
#include <string.h>

enum { MAX_KEY_BYTES = 96 };

/* The keys under the family's name. The first bad one sets `failed` and the error. */
typedef struct {
    const GgufKeys *keys;
    const char *family;
    char key[MAX_KEY_BYTES]; /* the last one asked for */
    bool failed;
    Error *error;
} Settings;

static const char *key_of(Settings *settings, const char *name) {
    snprintf(settings->key, sizeof settings->key, "%s.%s", settings->family, name);
    return settings->key;
}

static double get_number(Settings *settings, const char *name, double absent) {
    double value = gguf_number(settings->keys, key_of(settings, name), absent);
    if (value >= 0 && value <= UINT32_MAX)
        return value;
    if (!settings->failed)
        error_set(settings->error, "the key %s is missing or not a usable number" USE_ANOTHER,
                  settings->key);
    settings->failed = true;
    return 0;
}

static uint32_t get_count(Settings *settings, const char *name, double absent) {
    return (uint32_t)get_number(settings, name, absent);
}

static bool has_key(Settings *settings, const char *name) {
    return gguf_find(settings->keys, key_of(settings, name)) != NULL;
}

/* For a key that Ollama names differently. */
static double get_either(Settings *settings, const char *name, const char *ollama, double absent) {
    return get_number(
        settings, has_key(settings, ollama) && !has_key(settings, name) ? ollama : name, absent);
}

/* A count that may be given for each layer, with 0 in those that have no use for it. Only the
 * layers whose entry in `marks` is `wanted` are read, or all if `marks` is NULL. */
static uint32_t get_layer_count(Settings *settings, const char *name, const bool marks[MAX_LAYERS],
                                bool wanted, double absent) {
    const GgufValue *value = gguf_find(settings->keys, key_of(settings, name));
    if (!value || !value->is_array)
        return get_count(settings, name, absent);
    double common = 0;
    bool uniform = true;
    for (size_t i = 0; i < value->count; i++) {
        double count = !marks || (i < MAX_LAYERS && marks[i] == wanted) ? gguf_item(value, i) : 0;
        common = common == 0 ? count : common;
        uniform &= count == 0 || count == common;
    }
    if (uniform && common >= 0 && common <= UINT32_MAX)
        return (uint32_t)common;
    if (!settings->failed)
        error_set(settings->error, "the key %s is not one count for all layers" USE_ANOTHER,
                  settings->key);
    settings->failed = true;
    return 0;
}

static void read_windows(Settings *settings, const Family *family, ModelShape *shape) {
    bool with_rope = family->windows == WINDOWS_WITH_ROPE;
    uint32_t window = get_count(settings, "attention.sliding_window", with_rope ? REQUIRED : 0);
    shape->kinds[SLIDING_ATTENTION].window = window;
    if (family->windows == WINDOWS_OPTIONAL)
        memset(shape->is_sliding, window > 0 && window < shape->context, shape->layers);
    if (family->windows < WINDOWS_INTERLEAVED || (window == 0 && !with_rope))
        return;
    static const char name[] = "attention.sliding_window_pattern";
    const GgufValue *pattern = gguf_find(settings->keys, key_of(settings, name));
    bool is_list = pattern && pattern->is_array && pattern->count == shape->layers;
    uint32_t usual = with_rope ? family->no_rope_period : SLIDING_PERIOD;
    uint32_t period = is_list ? 0 : get_count(settings, name, usual);
    for (uint32_t i = 0; i < shape->layers; i++)
        shape->is_sliding[i] =
            is_list ? gguf_item(pattern, i) != 0 : !period || (i + 1) % period != 0;
}

static void read_attention(Settings *settings, const Family *family, ModelShape *shape) {
    read_windows(settings, family, shape);
    shape->heads = get_layer_count(settings, "attention.head_count", NULL, false, REQUIRED);
    uint32_t even_share = shape->heads ? shape->width / shape->heads : 0;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++) {
        HeadShape *heads = &shape->kinds[kind];
        bool differs = family->varied_layers && kind == SLIDING_ATTENTION;
        heads->kv_heads = get_layer_count(settings, "attention.head_count_kv",
                                          family->varied_layers ? shape->is_sliding : NULL, differs,
                                          shape->heads);
        heads->head_size =
            get_count(settings, differs ? "attention.key_length_swa" : "attention.key_length",
                      differs ? REQUIRED : even_share);
        heads->rope_size =
            family->mamba
                ? heads->head_size
                : get_count(settings, differs ? "rope.dimension_count_swa" : "rope.dimension_count",
                            heads->head_size);
    }
    shape->rope_adjacent = family->permuted_in_gguf;
    const GgufValue *sections =
        gguf_find(settings->keys, key_of(settings, "rope.dimension_sections"));
    for (size_t i = 0; family->rope_sections[0] && sections && i < sections->count && i < 3; i++)
        shape->rope_sections[i] = (uint32_t)fmin(fmax(gguf_item(sections, i), 0), MAX_HEAD_SIZE);
    for (uint32_t i = 0; family->no_rope_period && i < shape->layers; i++)
        shape->lacks_rope[i] = family->windows == WINDOWS_WITH_ROPE
                                   ? !shape->is_sliding[i]
                                   : (i + 1) % family->no_rope_period == 0;

    /* GGUF does not record Gemma 3's scale, so llama.cpp knows the 27B by its layers. */
    enum { GEMMA3_27B_LAYERS = 62 };
    bool by_width = family->gelu && shape->layers == GEMMA3_27B_LAYERS;
    shape->attention_scale =
        1 / sqrtf((float)(by_width ? even_share : shape->kinds[FULL_ATTENTION].head_size));
}

static void read_delta(Settings *settings, ModelShape *shape) {
    shape->delta_key_heads = get_count(settings, "ssm.group_count", REQUIRED);
    shape->delta_value_heads = get_count(settings, "ssm.time_step_rank", REQUIRED);
    shape->delta_key_size = get_count(settings, "ssm.state_size", REQUIRED);
    uint32_t values = get_count(settings, "ssm.inner_size", REQUIRED);
    shape->delta_value_size = shape->delta_value_heads ? values / shape->delta_value_heads : 0;
    shape->conv_width = get_count(settings, "ssm.conv_kernel", REQUIRED);
    /* Ollama's key. llama.cpp's converter always reorders. */
    shape->delta_heads_cycle = get_count(settings, "ssm.v_head_reordered", 1) != 0;
}

static void read_experts(Settings *settings, ModelShape *shape) {
    shape->experts = get_count(settings, "expert_count", REQUIRED);
    shape->experts_used = get_count(settings, "expert_used_count", REQUIRED);
    shape->expert_width = get_count(settings, "expert_feed_forward_length", REQUIRED);
}

static void read_varied_layers(Settings *settings, ModelShape *shape) {
    shape->sharing_layers = get_count(settings, "attention.shared_kv_layers", 0);
    shape->ple_width = get_count(settings, "embedding_length_per_layer_input", 0);
    bool shares[MAX_LAYERS] = {0};
    for (uint32_t i = 0; i < shape->layers; i++)
        shares[i] = shares_kv(shape, i);
    shape->ffn_width = get_layer_count(settings, "feed_forward_length", shares, false, REQUIRED);
    shape->sharing_ffn_width =
        get_layer_count(settings, "feed_forward_length", shares, true, REQUIRED);
    if (get_count(settings, "expert_count", 0) > 0)
        read_experts(settings, shape);
}

static void read_ffn(Settings *settings, const Family *family, ModelShape *shape) {
    if (family->varied_layers)
        read_varied_layers(settings, shape);
    else if (family->routed)
        read_experts(settings, shape);
    else
        shape->ffn_width = get_layer_count(settings, "feed_forward_length", NULL, false, REQUIRED);
    if (family->routed && (family->hybrid || family->mamba))
        shape->ffn_width = get_count(settings, "expert_shared_feed_forward_length", REQUIRED);
    if (family->routed && family->mamba)
        shape->routed_weight = (float)get_number(settings, "expert_weights_scale", 1);
}

static void read_multipliers(Settings *settings, StoredModel *model) {
    ModelShape *shape = &model->shape;
    shape->attention_scale = (float)get_number(settings, "attention.scale", shape->attention_scale);
    shape->embedding_scale = (float)get_number(settings, "embedding_scale", 1);
    model->residual_scale = (float)get_number(settings, "residual_scale", 1);
    model->logit_divisor = (float)get_number(settings, "logit_scale", REQUIRED);
    /* In this family the key says whether there is RoPE. */
    memset(shape->lacks_rope, !get_count(settings, "rope.scaling.finetuned", 1), shape->layers);
}

static bool read_shape(Settings *settings, StoredModel *model) {
    const Family *family = model->family;
    ModelShape *shape = &model->shape;
    uint32_t blocks = get_count(settings, "block_count", REQUIRED);
    model->mtp_layers = get_count(settings, "nextn_predict_layers", 0);
    shape->layers = blocks > model->mtp_layers ? blocks - model->mtp_layers : 0;
    if (model->mtp_layers > 0 && !store_find(&model->store, "blk.0.attn_norm.weight"))
        return fail(settings->error,
                    "this file holds only the MTP drafter; give the model's main GGUF file");
    if (settings->failed || !stored_model_check_layers(shape, settings->error))
        return false;
    shape->width = get_count(settings, "embedding_length", REQUIRED);
    shape->context = get_count(settings, "context_length", REQUIRED);
    shape->epsilon = (float)get_number(settings, "attention.layer_norm_rms_epsilon",
                                       family->gelu ? 1e-6 : REQUIRED);
    shape->tied_head = true;
    read_attention(settings, family, shape);
    read_ffn(settings, family, shape);
    if (family->hybrid || family->mamba)
        read_delta(settings, shape);
    if (family->plain_norms)
        model->logit_divisor = 1 / (float)get_number(settings, "logit_scale", REQUIRED);
    if (family->multipliers)
        read_multipliers(settings, model);
    if (family->post_norms)
        shape->logit_cap = (float)get_number(settings, "final_logit_softcapping", 0);
    return !settings->failed;
}

/* Refuses keys that would change the computation in ways that we lack. Of a drafter's logits only
 * the largest counts, which no cap or scale changes. */
static bool check_settings(Settings *settings, const StoredModel *model, Error *error) {
    const Family *family = model->family;
    const ModelShape *shape = &model->shape;
    const HeadShape *sliding = &shape->kinds[SLIDING_ATTENTION];
    const struct {
        const char *name, *meaning;
        double usual;
        bool zero_is_unset, ignored;
    } keys[] = {
        {"attention.sliding_window", "a sliding window in this family", 0, true,
         family->windows != WINDOWS_NONE || sliding->window >= shape->context},
        {"attention.value_length", "a value size unlike the key size",
         shape->kinds[FULL_ATTENTION].head_size, false, false},
        {"attention.value_length_swa", "a value size unlike the key size", sliding->head_size,
         false, false},
        {"attention.value_scale", "a scale of the values", 1, true, false},
        {"attention.temperature_scale", "an attention temperature", 0, true,
         family->growing_scores},
        {"attn_logit_softcapping", "a soft cap in attention", 0, true, false},
        {"final_logit_softcapping", "a soft cap in this family", 0, true,
         family->post_norms || family->is_drafter},
        {"embedding_scale", "a multiplier in this family", 1, true, family->multipliers},
        {"residual_scale", "a multiplier in this family", 1, true, family->multipliers},
        {"logit_scale", "a multiplier in this family", 1, true,
         family->multipliers || family->plain_norms || family->is_drafter},
        {"rope.scaling.yarn_ext_factor", "a partial YaRN", 1, false, false},
        {"rope.scaling.alpha", "RoPE scaling by alpha", 1, true, false},
        {"attention.causal", "attention to later tokens", 1, false, family->is_drafter},
        {"attention.scale", "an attention scale", 0, true, family->multipliers},
        {"pooling_type", "an embedding or ranking model", 0, true, false},
        {"expert_count", "a mixture of experts in this family", shape->experts, false, false},
        {"expert_weights_norm", "routing without renormalised weights", 1, false, false},
        {"norm_top_k_prob", "routing without renormalised weights", 1, false, false},
        {"expert_weights_scale", "scaled routing", 1, true, family->mamba},
        {"expert_group_count", "routing by groups of experts", 1, true, false},
        {"moe_latent_size", "a latent space for the experts", 0, true, false},
        {"expert_gating_func", "another scoring of experts", family->mamba ? 2 : 1, true, false},
        {"leading_dense_block_count", "a dense layer among MoE layers", 0, true, false},
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        double value = gguf_number(settings->keys, key_of(settings, keys[i].name), keys[i].usual);
        if (value != keys[i].usual && !(value == 0 && keys[i].zero_is_unset) && !keys[i].ignored)
            return fail(error, "%s is not supported (%s is %g)" USE_ANOTHER, keys[i].meaning,
                        settings->key, value);
    }
    return true;
}

/* By the stored factors of that name, if there are any. */
static bool divide_frequencies(const Store *store, const char *name, Frequencies *frequencies,
                               Error *error) {
    Tensor *tensor = store_find(store, name);
    if (!tensor)
        return true;
    const uint64_t dims[MAX_RANK] = {frequencies->pairs, 1, 1, 1};
    if (!tensor->type || !tensor->type->to_floats || tensor->type->block_weights != 1 ||
        memcmp(tensor->dims, dims, sizeof dims) != 0)
        return fail(error, "tensor %s is not %u floats" DOWNLOAD_AGAIN, name, frequencies->pairs);
    float factors[MAX_WIDE_HEAD_SIZE / 2];
    weight_type_decode(tensor->type, tensor->data, frequencies->pairs, factors);
    for (size_t j = 0; j < frequencies->pairs; j++)
        frequencies->of_pair[j] /= factors[j];
    return tensor->used = true;
}

/* LongRoPE's factors are chosen by the model's context; see checkpoint/rope.c. */
static bool apply_stored_factors(const Store *store, bool is_long, Frequencies *frequencies,
                                 Error *error) {
    static const char *const names[] = {"rope_factors_short.weight", "rope_factors_long.weight"};
    Tensor *other = store_find(store, names[!is_long]);
    if (other)
        other->used = store_find(store, names[is_long]) != NULL;
    return divide_frequencies(store, names[is_long], frequencies, error) &&
           divide_frequencies(store, "rope_freqs.weight", frequencies, error);
}

static double scale_by_yarn(Settings *settings, double factor, double original_context,
                            Frequencies *frequencies) {
    RopeBlend blend = {
        factor, original_context,
        get_either(settings, "rope.scaling.yarn_beta_fast", "rope.scaling.beta_fast", 32),
        get_either(settings, "rope.scaling.yarn_beta_slow", "rope.scaling.beta_slow", 1)};
    rope_scale_yarn(frequencies, blend, true);
    double below =
        get_either(settings, "rope.scaling.yarn_log_multiplier", "rope.scaling.mscale_all_dim", 0);
    double above = below > 0 ? get_number(settings, "rope.scaling.mscale", 1) : 1;
    return get_number(settings, "rope.scaling.yarn_attn_factor",
                      rope_yarn_magnitude(factor, above) / rope_yarn_magnitude(factor, below));
}

/* Ollama's Gemma 3 files, known by their tower, leave out the factor of the long-context models. */
static double scaling_factor(Settings *settings, const StoredModel *model) {
    bool is_implied =
        strcmp(model->family->name, "gemma3") == 0 && model->shape.context >= 131072 &&
        (has_key(settings, "vision.block_count") || !has_key(settings, "rope.freq_base"));
    double factor = get_number(settings, "rope.scaling.factor",
                               get_number(settings, "rope.scale_linear", is_implied ? 8 : 1));
    return factor == 0 ? 1 : factor;
}

static bool read_rope(Settings *settings, AttentionKind kind, StoredModel *model) {
    ModelShape *shape = &model->shape;
    HeadShape *heads = &shape->kinds[kind];
    Frequencies *frequencies = &model->frequencies[kind];
    bool is_interleaved = model->family->windows == WINDOWS_INTERLEAVED;
    heads->rope_magnitude = 1;
    if (is_interleaved && kind == SLIDING_ATTENTION) {
        rope_start(
            frequencies, heads->rope_size,
            (float)get_either(settings, "rope.freq_base_swa", "rope.local.freq_base", 10000));
        return !settings->failed;
    }
    if (model->family->varied_layers && !store_find(&model->store, "rope_freqs.weight"))
        return fail(settings->error,
                    "tensor rope_freqs.weight is missing; use a file that llama.cpp converted");
    double theta = get_either(settings, "rope.freq_base", "rope.global.freq_base",
                              is_interleaved ? 1e6 : 10000);
    if (model->family->windows == WINDOWS_WITH_ROPE)
        theta = get_number(settings, "rope.freq_base_swa", theta);
    rope_start(frequencies, heads->rope_size, (float)theta);
    double factor = scaling_factor(settings, model);
    double original = get_number(settings, "rope.scaling.original_context_length", shape->context);
    Spelling type = gguf_text(settings->keys, key_of(settings, "rope.scaling.type"));
    if (spelling_is(type, "yarn"))
        heads->rope_magnitude = (float)scale_by_yarn(settings, factor, original, frequencies);
    else if (type.length == 0 || spelling_is(type, "linear") || spelling_is(type, "default"))
        rope_scale_linear(frequencies, factor);
    else if (!spelling_is(type, "none") && !(spelling_is(type, "longrope") &&
                                             store_find(&model->store, "rope_factors_long.weight")))
        return fail(settings->error,
                    "RoPE scaling (%.*s) is not supported; use the model without it", SHOWN(type));
    heads->rope_magnitude *= (float)get_number(settings, "rope.scaling.attn_factor", 1);
    if (model->family->growing_scores) {
        shape->growth =
            (float)get_either(settings, "attention.temperature_scale", "rope.scaling_beta", 0);
        shape->growth_period = shape->growth > 0 ? (uint32_t)original : 0;
    }
    return !settings->failed && apply_stored_factors(&model->store, shape->context > original,
                                                     frequencies, settings->error);
}

bool gguf_settings(const GgufKeys *keys, StoredModel *model, Error *error) {
    Settings settings = {.keys = keys, .family = model->family->name, .error = error};
    if (!read_shape(&settings, model) || !check_settings(&settings, model, error) ||
        !stored_model_check_shape(model, error))
        return false;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        if (has_kind(&model->shape, kind) && !read_rope(&settings, kind, model))
            return false;
    return stored_model_finish(model, error);
}
