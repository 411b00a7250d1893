/* The table of model families. */
#include "engine/files/family.h"

#include <string.h>

#define DEFAULTS(...)                                                                              \
    .defaults = (const Default[]) {                                                                \
        __VA_ARGS__, {                                                                             \
            NULL, 0                                                                                \
        }                                                                                          \
    }
#define TIED                                                                                       \
    { "tie_word_embeddings", 1 }

#define QWEN35                                                                                     \
    .hybrid = true, .qk_norm = true, .partial_rope = true, .norms_lack_one = true,                 \
    .rope_sections = {11, 11, 10}, DEFAULTS({"partial_rotary_factor", 0.25})
#define QWEN3_VL                                                                                   \
    .qk_norm = true, .rope_sections = {24, 20, 20}, DEFAULTS({"rope_theta", 5e5}, {"head_dim", 128})
#define QWEN2_VL .qkv_bias = true, DEFAULTS({"rope_theta", 1e6}, {"rms_norm_eps", 1e-5})
#define MISTRAL                                                                                    \
    .windows = WINDOWS_OPTIONAL, DEFAULTS({"num_key_value_heads", 8}, {"sliding_window", 4096})
#define GEMMA .windows = WINDOWS_INTERLEAVED, .qk_norm = true, .gelu = true, .post_norms = true
#define GEMMA_DEFAULTS                                                                             \
    TIED, {"num_attention_heads", 8}, {"num_key_value_heads", 4}, {                                \
        "head_dim", 256                                                                            \
    }
#define GEMMA4_DEFAULTS                                                                            \
    GEMMA_DEFAULTS, {"rope_theta", REQUIRED}, {                                                    \
        "sliding_window", REQUIRED                                                                 \
    }

static const Family FAMILIES[] = {
    {"qwen35", "qwen3_5", QWEN35},
    {"qwen35moe", "qwen3_5_moe", QWEN35, .routed = true},
    {"qwen3", "qwen3", .qk_norm = true},
    {"qwen3moe", "qwen3_moe", .routed = true, .qk_norm = true},
    {"qwen3vl", "qwen3_vl", QWEN3_VL},
    {"qwen3vlmoe", "qwen3_vl_moe", QWEN3_VL, .routed = true},
    {"qwen2", "qwen2", .qkv_bias = true},
    {"qwen2vl", "qwen2_vl", QWEN2_VL},
    {"qwen2vl", "qwen2_5_vl", QWEN2_VL},
    {"llama", "llama", .permuted_in_gguf = true},
    {"llama", "mistral", MISTRAL},
    {"llama", "ministral", MISTRAL},
    {"mistral3", "ministral3", .windows = WINDOWS_OPTIONAL, .permuted_in_gguf = true,
     .growing_scores = true,
     DEFAULTS({"num_key_value_heads", 8}, {"head_dim", 128}, {"rms_norm_eps", 1e-5})},
    {"smollm3", "smollm3", .no_rope_period = 4, .permuted_in_gguf = true,
     DEFAULTS(TIED, {"num_key_value_heads", 4}, {"rope_theta", 2e6})},
    {"granite", "granite", .multipliers = true, .permuted_in_gguf = true},
    {"granite", "granitemoehybrid", .multipliers = true, .fused_ffn = true, .shared_mlp = true},
    {"phi3", "phi3", .windows = WINDOWS_OPTIONAL, .partial_rope = true, .fused_ffn = true,
     DEFAULTS({"rms_norm_eps", 1e-5}, {"original_max_position_embeddings", 4096})},
    {"gemma3", "gemma3", GEMMA, .norms_lack_one = true,
     DEFAULTS(GEMMA_DEFAULTS, {"vocab_size", 262208}, {"max_position_embeddings", 131072},
              {"query_pre_attn_scalar", 256}, {"sliding_window", 4096}, {"rope_theta", 1e6})},
    {"gemma4", "gemma4", GEMMA, .varied_layers = true,
     DEFAULTS(GEMMA4_DEFAULTS, {"hidden_size_per_layer_input", 256})},
    {"gemma4", "gemma4_unified", GEMMA, .varied_layers = true, DEFAULTS(GEMMA4_DEFAULTS)},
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
              "phi3, gemma3 and gemma4",
              name);
    return NULL;
}

double family_default(const Family *family, const char *key, double otherwise) {
    for (const Default *entry = family->defaults; entry && entry->key; entry++)
        if (strcmp(entry->key, key) == 0)
            return entry->value;
    return otherwise;
}
