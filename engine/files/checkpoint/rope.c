/* Reads RoPE and its scaling from config.json, as transformers 4 and 5 write them. */
#include "engine/files/checkpoint/settings.h"

/* May be NULL. */
static const Json *parameters_of(const Config *config, AttentionKind kind) {
    const Json *scaling = json_get(config->text, "rope_scaling");
    const Json *parameters = json_get(config->text, "rope_parameters");
    if (config->family->windows != WINDOWS_INTERLEAVED)
        return is_set(scaling) ? scaling : parameters;
    if (kind == SLIDING_ATTENTION)
        return json_get(parameters, "sliding_attention");
    return is_set(scaling) ? scaling : json_get(parameters, "full_attention");
}

static double get(Config *config, const Json *rope, const char *key, double absent) {
    return config_number(config, json_get(rope, key), key, absent);
}

/* For those that transformers 4 kept outside the RoPE's own parameters. */
static double get_moved(Config *config, const Json *rope, const char *key, const char *old_key,
                        double absent) {
    return is_set(json_get(rope, key)) ? get(config, rope, key, absent)
                                       : get(config, config->text, old_key, absent);
}

static const Json *type_of(const Json *rope) {
    const Json *type = json_get(rope, "rope_type");
    return is_set(type) ? type : json_get(rope, "type");
}

static double turning_share(Config *config, const Json *rope) {
    return get_moved(config, rope, "partial_rotary_factor", "partial_rotary_factor", 1);
}

/* Proportional RoPE pairs the dimensions of the whole head, and leaves the slow pairs still. */
double config_rope_share(Config *config, AttentionKind kind) {
    const Json *rope = parameters_of(config, kind);
    return json_is_text(type_of(rope), "proportional") ? 1 : turning_share(config, rope);
}

static double original_context(Config *config, const Json *rope, const ModelShape *shape) {
    static const char key[] = "original_max_position_embeddings";
    return get(config, is_set(json_get(config->text, key)) ? config->text : rope, key,
               shape->context);
}

static double scale_by_yarn(Config *config, const Json *rope, const ModelShape *shape,
                            Frequencies *frequencies) {
    double original = original_context(config, rope, shape);
    RopeBlend blend = {get(config, rope, "factor", shape->context / original), original,
                       get(config, rope, "beta_fast", 32), get(config, rope, "beta_slow", 1)};
    const Json *truncate = json_get(rope, "truncate");
    rope_scale_yarn(frequencies, blend, !truncate || is_true(truncate));
    double above = get(config, rope, "mscale", 0), below = get(config, rope, "mscale_all_dim", 0);
    double magnitude = above > 0 && below > 0 ? rope_yarn_magnitude(blend.factor, above) /
                                                    rope_yarn_magnitude(blend.factor, below)
                                              : rope_yarn_magnitude(blend.factor, 1);
    return get(config, rope, "attention_factor", magnitude);
}

/* The factors are chosen by the model's context, as in llama.cpp. transformers chooses by the
 * sequence's length, and must compute a sequence again when it grows past the original context. */
static double scale_by_longrope(Config *config, const Json *rope, const ModelShape *shape,
                                Frequencies *frequencies) {
    double original = original_context(config, rope, shape);
    const char *key = shape->context > original ? "long_factor" : "short_factor";
    const Json *factors = json_get(rope, key);
    bool fits = is_type(factors, JSON_ARRAY) && factors->count == frequencies->pairs;
    for (size_t j = 0; j < frequencies->pairs; j++)
        frequencies->of_pair[j] /=
            (float)config_number(config, fits ? &factors->items[j] : NULL, key, REQUIRED);
    double factor = get(config, rope, "factor", shape->context / original);
    return get(config, rope, "attention_factor",
               factor > 1 ? sqrt(1 + log(factor) / log(original)) : 1);
}

bool config_rope(Config *config, AttentionKind kind, StoredModel *model) {
    ModelShape *shape = &model->shape;
    Frequencies *frequencies = &model->frequencies[kind];
    const Json *rope = parameters_of(config, kind), *type = type_of(rope);
    bool is_local = kind == SLIDING_ATTENTION && config->family->windows == WINDOWS_INTERLEAVED;
    double theta = get_moved(config, rope, "rope_theta",
                             is_local ? "rope_local_base_freq" : "rope_theta", 10000);
    rope_start(frequencies, shape->kinds[kind].rope_size, (float)theta);
    double magnitude = 1;
    bool is_yarn = json_is_text(type, "yarn");
    if (json_is_text(type, "linear")) {
        rope_scale_linear(frequencies, get(config, rope, "factor", REQUIRED));
    } else if (json_is_text(type, "llama3")) {
        rope_scale_llama3(frequencies, (RopeBlend){get(config, rope, "factor", REQUIRED),
                                                   original_context(config, rope, shape),
                                                   get(config, rope, "high_freq_factor", REQUIRED),
                                                   get(config, rope, "low_freq_factor", REQUIRED)});
    } else if (json_is_text(type, "longrope") || json_is_text(type, "su") ||
               (is_yarn && json_get(rope, "long_factor"))) {
        magnitude = scale_by_longrope(config, rope, shape, frequencies);
    } else if (is_yarn) {
        magnitude = scale_by_yarn(config, rope, shape, frequencies);
    } else if (json_is_text(type, "proportional")) {
        size_t turning = (size_t)(turning_share(config, rope) * frequencies->pairs);
        for (size_t j = turning; j < frequencies->pairs; j++)
            frequencies->of_pair[j] = 0;
        rope_scale_linear(frequencies, get(config, rope, "factor", 1));
    } else if (!is_either(type, "default", "mrope")) { /* M-RoPE is plain RoPE for text */
        return fail(config->error, "RoPE scaling (%s) is not supported; use the model without it",
                    shown(type));
    }
    shape->kinds[kind].rope_magnitude = (float)magnitude;
    const Json *sections = json_get(rope, "mrope_section");
    for (size_t i = 0; config->family->rope_sections[0] && is_set(sections) && i < 3; i++)
        shape->rope_sections[i] = (uint32_t)config_number(
            config, i < sections->count ? &sections->items[i] : NULL, "mrope_section", REQUIRED);
    if (config->family->growing_scores) {
        shape->growth = (float)get(config, rope, "llama_4_scaling_beta", REQUIRED);
        shape->growth_period = (uint32_t)original_context(config, rope, shape);
    }
    return !config->failed;
}
