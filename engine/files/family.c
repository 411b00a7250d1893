/* The table of model families. */
#include "engine/files/family.h"

#include <string.h>

#include "base/os/path.h"

#define QWEN35                                                                                     \
    .hybrid = true, .qk_norm = true, .partial_rope = true, .norms_lack_one = true,                 \
    .rope_sections = {11, 11, 10}
#define QWEN3_VL .qk_norm = true, .rope_sections = {24, 20, 20}
#define GEMMA .windows = WINDOWS_INTERLEAVED, .qk_norm = true, .gelu = true, .post_norms = true

static const Family FAMILIES[] = {
    {"qwen35", "qwen3_5", QWEN35},
    {"qwen35moe", "qwen3_5_moe", QWEN35, .routed = true},
    {"qwen3", "qwen3", .qk_norm = true},
    {"dflash", "dflash", .windows = WINDOWS_OPTIONAL, .qk_norm = true, .is_drafter = true},
    {"qwen3moe", "qwen3_moe", .routed = true, .qk_norm = true},
    {"qwen3vl", "qwen3_vl", QWEN3_VL},
    {"qwen3vlmoe", "qwen3_vl_moe", QWEN3_VL, .routed = true},
    {"qwen2", "qwen2", .qkv_bias = true},
    {"qwen2vl", "qwen2_vl", .qkv_bias = true},
    {"qwen2vl", "qwen2_5_vl", .qkv_bias = true},
    {"llama", "llama", .permuted_in_gguf = true},
    {"llama", "mistral", .windows = WINDOWS_OPTIONAL},
    {"llama", "ministral", .windows = WINDOWS_OPTIONAL},
    {"mistral3", "ministral3", .windows = WINDOWS_OPTIONAL, .permuted_in_gguf = true,
     .growing_scores = true},
    {"smollm3", "smollm3", .no_rope_period = 4, .permuted_in_gguf = true},
    {"granite", "granite", .multipliers = true, .permuted_in_gguf = true},
    {"granite", "granitemoehybrid", .multipliers = true, .fused_ffn = true, .shared_mlp = true},
    {"phi3", "phi3", .windows = WINDOWS_OPTIONAL, .partial_rope = true, .fused_ffn = true},
    {"gemma3", "gemma3", GEMMA, .norms_lack_one = true},
    {"gemma4", "gemma4", GEMMA, .varied_layers = true},
    {"gemma4", "gemma4_unified", GEMMA, .varied_layers = true},
    {"nemotron_h", "nemotron_h", .mamba = true},
    {"nemotron_h_moe", "nemotron_h_moe", .mamba = true, .routed = true},
    {"muse-glimmer", "muse_glimmer", .windows = WINDOWS_WITH_ROPE, .no_rope_period = 4,
     .qk_norm = true, .permuted_in_gguf = true, .norms_lack_one = true, .post_norms = true,
     .plain_norms = true},
};

/* What transformers takes for a key that config.json lacks, where families differ. */
static const struct {
    const char *model_types, *key;
    double value;
} DEFAULTS[] = {
    {"qwen3_5*", "partial_rotary_factor", 0.25},
    {"qwen3_vl*", "rope_theta", 5e5},
    {"qwen3_vl*", "head_dim", 128},
    {"qwen2*_vl", "rope_theta", 1e6},
    {"qwen2*_vl", "rms_norm_eps", 1e-5},
    {"m*stral*", "num_key_value_heads", 8},
    {"m*stral", "sliding_window", 4096},
    {"ministral3", "head_dim", 128},
    {"ministral3", "rms_norm_eps", 1e-5},
    {"smollm3", "tie_word_embeddings", 1},
    {"smollm3", "num_key_value_heads", 4},
    {"smollm3", "rope_theta", 2e6},
    {"phi3", "rms_norm_eps", 1e-5},
    {"phi3", "original_max_position_embeddings", 4096},
    {"gemma*", "tie_word_embeddings", 1},
    {"gemma*", "num_attention_heads", 8},
    {"gemma*", "num_key_value_heads", 4},
    {"gemma*", "head_dim", 256},
    {"gemma3", "vocab_size", 262208},
    {"gemma3", "max_position_embeddings", 131072},
    {"gemma3", "query_pre_attn_scalar", 256},
    {"gemma3", "sliding_window", 4096},
    {"gemma3", "rope_theta", 1e6},
    {"gemma4*", "rope_theta", REQUIRED},
    {"gemma4*", "sliding_window", REQUIRED},
    {"gemma4", "hidden_size_per_layer_input", 256},
    {"nemotron_h*", "num_key_value_heads", 8},
    {"nemotron_h*", "head_dim", 128},
    {"muse_glimmer", "num_key_value_heads", 2},
    {"muse_glimmer", "head_dim", 128},
    {"muse_glimmer", "rms_norm_eps", 1e-5},
    {"muse_glimmer", "rope_theta", REQUIRED},
    {"muse_glimmer", "sliding_window", 2048},
    {"muse_glimmer", "final_logit_softcapping", 20},
};

static bool is_named(const Family *family, const char *name) {
    size_t length = strlen(family->model_type);
    return strcmp(name, family->name) == 0 ||
           (strncmp(name, family->model_type, length) == 0 &&
            (name[length] == '\0' || strcmp(name + length, "_text") == 0));
}

const Family *family_find(const char *name, Error *error) {
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++)
        if (is_named(&FAMILIES[i], name))
            return &FAMILIES[i];
    error_set(error,
              "the model family \"%.64s\" is not supported; use one of qwen35, qwen35moe, qwen3, "
              "qwen3moe, qwen3vl, qwen3vlmoe, qwen2, qwen2vl, llama, mistral3, smollm3, granite, "
              "phi3, gemma3, gemma4, nemotron_h, nemotron_h_moe and muse-glimmer",
              name);
    return NULL;
}

double family_default(const Family *family, const char *key, double otherwise) {
    for (size_t i = 0; i < sizeof DEFAULTS / sizeof *DEFAULTS; i++)
        if (strcmp(DEFAULTS[i].key, key) == 0 &&
            wildcard_matches(DEFAULTS[i].model_types, family->model_type, false))
            return DEFAULTS[i].value;
    return otherwise;
}
