/* Reads a model's shape and vocabulary from the keys of its GGUF files. */
#include "engine/files/gguf/gguf.h"

#include <stdio.h>

#include "engine/files/gguf/container.h"

enum { MAX_KEY_BYTES = 96, MAX_SHOWN_BYTES = 64 };
enum { TOKEN_NORMAL = 1, TOKEN_UNUSED = 5 }; /* of tokenizer.ggml.token_type */

#define REQUIRED NAN
#define SHOWN(text)                                                                                \
    (int)((text).length < MAX_SHOWN_BYTES ? (text).length : MAX_SHOWN_BYTES), (text).bytes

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

/* A count that may be given for each layer, with 0 in those that have no use for it. */
static uint32_t get_layer_count(Settings *settings, const char *name, double absent) {
    const GgufValue *value = gguf_find(settings->keys, key_of(settings, name));
    if (!value || !value->is_array)
        return get_count(settings, name, absent);
    double common = 0;
    bool uniform = true;
    for (size_t i = 0; i < value->count; i++) {
        double count = gguf_item(value, i);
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

static bool read_parts(const ModelFiles *files, Store *store, Arena *scratch, GgufKeys *first,
                       Error *error) {
    for (size_t i = 0; i < files->count; i++) {
        MappedFile file;
        GgufKeys keys;
        if (!store_map(store, files->paths[i], &file, error) ||
            !gguf_parse(store, &file, scratch, &keys, error))
            return false;
        double number = gguf_number(&keys, "split.no", 0);
        double count = fmax(gguf_number(&keys, "split.count", 1), 1);
        if (number != (double)i || count != (double)files->count)
            return fail(error,
                        "%s is part %g of %g, which its name does not say; name the parts "
                        "NAME-00001-of-%05g.gguf and so on",
                        file.name, number + 1, count, count);
        if (i == 0)
            *first = keys;
    }
    size_t found = 0;
    store_tensors(store, &found);
    double expected = gguf_number(first, "split.tensors.count", (double)found);
    return expected == (double)found ||
           fail(error, "the parts hold %zu tensors, not %g; download all parts of one model", found,
                expected);
}

static bool read_family(const GgufKeys *keys, StoredModel *model, Error *error) {
    Spelling architecture = gguf_text(keys, "general.architecture");
    Spelling kind = gguf_text(keys, "general.type");
    if (spelling_is(architecture, "clip") || spelling_is(kind, "mmproj"))
        return fail(error, "this is a vision projector (mmproj); give the model's main GGUF file");
    if (spelling_is(kind, "adapter") || spelling_is(kind, "imatrix"))
        return fail(error, "this is an %.*s file; give a model's GGUF file", SHOWN(kind));
    if (spelling_is(architecture, "dflash") || spelling_is(architecture, "eagle3") ||
        spelling_is(architecture, "dspark"))
        return fail(error, "this is a drafter (%.*s); give the model's main GGUF file",
                    SHOWN(architecture));
    char name[MAX_SHOWN_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", SHOWN(architecture));
    model->family = family_find(name, &model->shape, error);
    return model->family != NULL;
}

static void read_attention(Settings *settings, const Family *family, ModelShape *shape) {
    shape->heads = get_layer_count(settings, "attention.head_count", REQUIRED);
    shape->kv_heads = get_layer_count(settings, "attention.head_count_kv", shape->heads);
    uint32_t even_share = shape->heads ? shape->width / shape->heads : 0;
    shape->head_size = get_count(settings, "attention.key_length", even_share);
    shape->rope_size = get_count(settings, "rope.dimension_count", shape->head_size);
    shape->rope_theta = (float)get_number(settings, "rope.freq_base", 10000);
    shape->rope_adjacent = family->permuted_in_gguf;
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

static void read_shape(Settings *settings, StoredModel *model) {
    const Family *family = model->family;
    ModelShape *shape = &model->shape;
    uint32_t blocks = get_count(settings, "block_count", REQUIRED);
    model->mtp_layers = get_count(settings, "nextn_predict_layers", 0);
    shape->layers = blocks > model->mtp_layers ? blocks - model->mtp_layers : 0;
    shape->width = get_count(settings, "embedding_length", REQUIRED);
    shape->context = get_count(settings, "context_length", REQUIRED);
    shape->epsilon = (float)get_number(settings, "attention.layer_norm_rms_epsilon", REQUIRED);
    shape->tied_head = true;
    read_attention(settings, family, shape);
    if (family->hybrid)
        read_delta(settings, shape);
    if (!family->routed) {
        shape->ffn_width = get_layer_count(settings, "feed_forward_length", REQUIRED);
        return;
    }
    shape->experts = get_count(settings, "expert_count", REQUIRED);
    shape->experts_used = get_count(settings, "expert_used_count", REQUIRED);
    shape->expert_width = get_count(settings, "expert_feed_forward_length", REQUIRED);
    if (family->hybrid)
        shape->ffn_width = get_count(settings, "expert_shared_feed_forward_length", REQUIRED);
}

/* Refuses keys that would change the computation in ways that we lack. */
static bool check_settings(Settings *settings, const ModelShape *shape, Error *error) {
    Spelling scaling = gguf_text(settings->keys, key_of(settings, "rope.scaling.type"));
    bool unscaled = spelling_is(scaling, "none");
    if (scaling.length > 0 && !unscaled && !spelling_is(scaling, "linear"))
        return fail(error, "RoPE scaling (%.*s) is not supported; use the model without it",
                    SHOWN(scaling));
    const struct {
        const char *name, *meaning;
        double usual;
        bool zero_is_unset, ignored;
    } keys[] = {
        {"rope.scaling.factor", "RoPE scaling", 1, true, unscaled},
        {"rope.scale_linear", "RoPE scaling", 1, true, unscaled},
        {"attention.sliding_window", "a sliding window", 0, true,
         gguf_number(settings->keys, key_of(settings, "attention.sliding_window"), 0) >=
             shape->context},
        {"attention.value_length", "a value size unlike the key size", shape->head_size, false,
         false},
        {"attention.causal", "attention to later tokens", 1, false, false},
        {"attention.scale", "an attention scale", 0, true, false},
        {"pooling_type", "an embedding or ranking model", 0, true, false},
        {"expert_count", "a mixture of experts in this family", shape->experts, false, false},
        {"expert_weights_norm", "routing without renormalised weights", 1, false, false},
        {"norm_top_k_prob", "routing without renormalised weights", 1, false, false},
        {"expert_weights_scale", "scaled routing", 1, true, false},
        {"expert_gating_func", "routing without softmax", 1, true, false},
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

/* GGUF does not record the normaliser, so each name stands for its original's too. */
static bool read_split_rule(const GgufKeys *keys, Vocabulary *vocabulary, Error *error) {
    static const char *const names[SPLIT_RULES] = {
        [SPLIT_QWEN2] = "qwen2", [SPLIT_QWEN35] = "qwen35", [SPLIT_SMOLLM] = "smollm"};
    Spelling kind = gguf_text(keys, "tokenizer.ggml.model");
    Spelling pre = gguf_text(keys, "tokenizer.ggml.pre");
    if (!spelling_is(kind, "gpt2"))
        return fail(error, "the tokenizer \"%.*s\" is not byte-level BPE" USE_KNOWN_TOKENIZER,
                    SHOWN(kind));
    for (SplitRule rule = 0; rule < SPLIT_RULES; rule++) {
        vocabulary->split = rule;
        vocabulary->normalize = rule != SPLIT_SMOLLM;
        if (spelling_is(pre, names[rule]))
            return true;
    }
    return fail(error, "the pre-tokenizer \"%.*s\" is not supported" USE_KNOWN_TOKENIZER,
                SHOWN(pre));
}

static bool read_vocabulary(const GgufKeys *keys, Arena *scratch, Vocabulary *vocabulary,
                            Error *error) {
    const GgufValue *tokens = gguf_find(keys, "tokenizer.ggml.tokens");
    const GgufValue *types = gguf_find(keys, "tokenizer.ggml.token_type");
    const GgufValue *merges = gguf_find(keys, "tokenizer.ggml.merges");
    if (!gguf_holds_strings(tokens) || !gguf_holds_strings(merges) || !types ||
        types->count != tokens->count || tokens->count > MAX_DIMENSION)
        return fail(error, "the tokenizer's tokens, token types or merges are missing or "
                           "damaged" DOWNLOAD_AGAIN);
    vocabulary->size = (uint32_t)tokens->count;
    vocabulary->merge_count = merges->count;
    vocabulary->tokens = arena_alloc(scratch, tokens->count, sizeof *vocabulary->tokens);
    vocabulary->merges = arena_alloc(scratch, merges->count, sizeof *vocabulary->merges);
    if (!vocabulary->tokens || !vocabulary->merges)
        return fail_memory(error);

    const uint8_t *at = tokens->data;
    for (size_t i = 0; i < tokens->count; i++) {
        Spelling spelling = gguf_next_string(&at);
        double type = gguf_item(types, i);
        if (type != TOKEN_UNUSED)
            vocabulary->tokens[i] = (VocabularyToken){spelling, type != TOKEN_NORMAL};
    }
    at = merges->data;
    for (size_t i = 0; i < merges->count; i++)
        vocabulary->merges[i] = vocabulary_merge(gguf_next_string(&at));
    vocabulary->chat_template = gguf_text(keys, "tokenizer.chat_template");
    return true;
}

bool gguf_read(const ModelFiles *files, StoredModel *model, Arena *scratch, Vocabulary *vocabulary,
               Error *error) {
    GgufKeys keys = {0};
    model->is_gguf = true;
    if (!read_parts(files, &model->store, scratch, &keys, error) ||
        !read_family(&keys, model, error) || !store_sort(&model->store, error))
        return false;

    Settings settings = {.keys = &keys, .family = model->family->name, .error = error};
    read_shape(&settings, model);
    if (settings.failed)
        return false;
    if (model->mtp_layers > 0 && !store_find(&model->store, "blk.0.attn_norm.weight"))
        return fail(error, "this file holds only the MTP drafter; give the model's main GGUF file");
    if (!check_settings(&settings, &model->shape, error) ||
        !read_split_rule(&keys, vocabulary, error) ||
        !read_vocabulary(&keys, scratch, vocabulary, error))
        return false;
    model->shape.vocabulary = vocabulary->size;
    return family_check_shape(model->family, &model->shape, error);
}
