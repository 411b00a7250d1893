/* The layers' settings are read as a model's are. This adds the block, the mask and the taps. */
#include "engine/files/drafter.h"

#include <string.h>

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/gguf/settings.h"
#include "engine/files/roles.h"

#define USE_DFLASH "; use the DFlash drafter that was made for the model"
#define NO_DRAFTER "this is not a DFlash drafter"

enum { USUAL_BLOCK = 16 };

static bool is_within(double number, double least, double most) {
    return number >= least && number <= most && number == floor(number);
}

static bool set_block(ModelShape *shape, double block, double mask, Error *error) {
    if (!is_within(block, 2, MAX_DIMENSION))
        return fail(error, "its block size is not a number of two or more" DOWNLOAD_AGAIN);
    if (!is_within(mask, 0, shape->vocabulary - 1))
        return fail(error, "it names no mask token within its vocabulary" DOWNLOAD_AGAIN);
    shape->drafter.block = (uint32_t)block;
    shape->drafter.mask = (uint32_t)mask;
    return true;
}

static bool add_tap(DrafterShape *drafter, double layer, Error *error) {
    uint32_t count = drafter->tap_count;
    if (count == MAX_TAPS ||
        !is_within(layer, count ? drafter->taps[count - 1] + 1 : 0, MAX_LAYERS))
        return fail(error, "its target layers are not up to %d ascending numbers" USE_DFLASH,
                    MAX_TAPS);
    drafter->taps[drafter->tap_count++] = (uint32_t)layer;
    return true;
}

/* Both kinds of layer have the same RoPE, which has been read for the kind of layer 0. */
static void share_rope(StoredModel *model) {
    ModelShape *shape = &model->shape;
    AttentionKind known = layer_kind(shape, 0);
    model->frequencies[!known] = model->frequencies[known];
    shape->kinds[!known].rope_magnitude = shape->kinds[known].rope_magnitude;
}

static bool read_gguf_windows(const GgufKeys *keys, StoredModel *model, Error *error) {
    ModelShape *shape = &model->shape;
    const GgufValue *pattern = gguf_find(keys, "dflash.attention.sliding_window_pattern");
    if (!pattern || shape->kinds[SLIDING_ATTENTION].window == 0)
        return true;
    if (pattern->count != shape->layers)
        return fail(error, "its sliding window's pattern lacks some layers" DOWNLOAD_AGAIN);
    share_rope(model);
    for (uint32_t i = 0; i < shape->layers; i++)
        shape->is_sliding[i] = gguf_item(pattern, i) != 0;
    return stored_model_check_shape(model, error);
}

static bool read_gguf(const ModelFiles *files, StoredModel *model, Arena *scratch, Error *error) {
    MappedFile file;
    GgufKeys keys;
    model->is_gguf = true;
    if (!store_map(&model->store, files->paths[0], &file, error) ||
        !gguf_parse(&model->store, &file, scratch, &keys, error))
        return false;
    if (!spelling_is(gguf_text(&keys, "general.architecture"), "dflash"))
        return fail(error, NO_DRAFTER USE_DFLASH);
    if (!stored_model_start(model, "dflash", error) || !store_sort(&model->store, error))
        return false;
    const GgufValue *tokens = gguf_find(&keys, "tokenizer.ggml.tokens");
    model->shape.vocabulary =
        tokens && tokens->count <= MAX_DIMENSION ? (uint32_t)tokens->count : 0;
    const GgufValue *taps = gguf_find(&keys, "dflash.target_layers");
    for (size_t i = 0; taps && i < taps->count; i++)
        if (!add_tap(&model->shape.drafter, gguf_item(taps, i), error))
            return false;
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        model->shape.drafter.is_causal[kind] =
            gguf_number(&keys, "dflash.attention.causal", kind == SLIDING_ATTENTION) != 0;
    return gguf_settings(&keys, model, error) && read_gguf_windows(&keys, model, error) &&
           set_block(&model->shape, gguf_number(&keys, "dflash.block_size", USUAL_BLOCK),
                     gguf_number(&keys, "tokenizer.ggml.mask_token_id", REQUIRED), error);
}

/* Newer drafters have moved some settings from the top into dflash_config. */
static const Json *find_setting(const Json *config, const char *key) {
    const Json *own = json_get(json_get(config, "dflash_config"), key);
    return is_set(own) ? own : json_get(config, key);
}

/* As vLLM reads them. use_swa gives all layers a window if layer_types gives none one. Unless the
 * file says otherwise, just those layers are causal that layer_types calls sliding. */
static bool read_checkpoint_windows(const Json *config, StoredModel *model, Error *error) {
    ModelShape *shape = &model->shape;
    bool is_listed = is_set(json_get(config, "layer_types")) && has_kind(shape, SLIDING_ATTENTION);
    const Json *causal = json_get(config, "is_causal");
    causal = is_set(causal) ? causal : find_setting(config, "causal");
    for (AttentionKind kind = 0; kind < ATTENTION_KINDS; kind++)
        shape->drafter.is_causal[kind] =
            is_set(causal) ? is_true(causal) : is_listed && kind == SLIDING_ATTENTION;
    share_rope(model);
    if (!is_listed)
        memset(shape->is_sliding, is_true(find_setting(config, "use_swa")), shape->layers);
    double window = checkpoint_number(find_setting(config, "swa_window_size"));
    if (is_within(window, 1, INT32_MAX))
        shape->kinds[SLIDING_ATTENTION].window = (uint32_t)window;
    return stored_model_check_shape(model, error);
}

/* To ignore these would only make every guess wrong. */
static bool check_checkpoint_settings(const Json *config, Error *error) {
    static const char *const SCALES[] = {"attention_value_scale", "input_embedding_scale"};
    static const char *const HALVES[] = {"rope_is_neox_style", "is_neox_style"};
    for (size_t i = 0; i < 2; i++) {
        const Json *scale = find_setting(config, SCALES[i]);
        const Json *halves = find_setting(config, HALVES[i]);
        if (is_set(scale) && checkpoint_number(scale) != 1)
            return fail(error, "its %s is not supported; run the model without a drafter",
                        SCALES[i]);
        if (is_set(halves) && !is_true(halves))
            return fail(error, "%s: false is not supported; use its GGUF file", HALVES[i]);
    }
    return true;
}

static bool read_checkpoint(const ModelFiles *files, StoredModel *model, Arena *scratch,
                            Error *error) {
    const Json *config = NULL;
    if (!checkpoint_json(files, FILE_CONFIG, &model->store, scratch, &config, error))
        return false;
    const Json *own = json_get(config, "dflash_config");
    if (!own)
        return fail(error, NO_DRAFTER ": config.json has no dflash_config" USE_DFLASH);
    if (!check_checkpoint_settings(config, error) || !checkpoint_config(config, model, error) ||
        !read_checkpoint_windows(config, model, error))
        return false;
    /* These name the layers whose outputs are read. */
    const Json *taps = json_get(own, "target_layer_ids");
    for (size_t i = 0; is_type(taps, JSON_ARRAY) && i < taps->count; i++)
        if (!add_tap(&model->shape.drafter, checkpoint_number(&taps->items[i]) + 1, error))
            return false;
    const Json *block = find_setting(config, "block_size");
    return set_block(&model->shape, is_set(block) ? checkpoint_number(block) : USUAL_BLOCK,
                     checkpoint_number(json_get(own, "mask_token_id")), error) &&
           checkpoint_weights(files, &model->store, scratch, error);
}

static bool mark_roles(StoredModel *model, const TensorRole *roles, size_t count, uint32_t layer,
                       Error *error) {
    for (const TensorRole *role = roles; role < roles + count; role++) {
        TensorPart part;
        if (!roles_find(model, *role, layer, 0, &part, error))
            return false;
        if (*role == TENSOR_FUSION && model->shape.width % part.tensor->type->block_weights != 0)
            return fail(error,
                        "the blocks of tensor %s span target layers; use the drafter in Q8_0",
                        part.tensor->name);
        part.tensor->used = true;
    }
    return true;
}

/* Some files repeat the target's embedding and head. */
static bool is_borrowed(const char *name) {
    return wildcard_matches("*embed_tokens.weight", name, false) ||
           strcmp(name, "lm_head.weight") == 0 || strcmp(name, "token_embd.weight") == 0 ||
           strcmp(name, "output.weight") == 0;
}

static bool resolve(StoredModel *model, Error *error) {
    static const TensorRole SHARED[] = {TENSOR_FUSION, TENSOR_FUSION_NORM, TENSOR_FINAL_NORM};
    static const TensorRole OF_LAYER[] = {
        TENSOR_MIXER_NORM, TENSOR_Q,      TENSOR_K,        TENSOR_V,
        TENSOR_Q_NORM,     TENSOR_K_NORM, TENSOR_FFN_NORM, TENSOR_ATTENTION_OUT,
        TENSOR_FFN_GATE,   TENSOR_FFN_UP, TENSOR_FFN_DOWN};
    if (model->shape.drafter.tap_count == 0)
        return fail(error, "it names no target layers" USE_DFLASH);
    model->shape.tied_head = true;
    model->head_prefix = "";
    model->body_prefix = store_find(&model->store, "model.fc.weight") ? "model." : "";
    bool is_whole = mark_roles(model, SHARED, sizeof SHARED / sizeof *SHARED, 0, error);
    for (uint32_t layer = 0; is_whole && layer < model->shape.layers; layer++)
        is_whole = mark_roles(model, OF_LAYER, sizeof OF_LAYER / sizeof *OF_LAYER, layer, error);
    size_t count = 0;
    const Tensor *tensors = store_tensors(&model->store, &count);
    for (size_t i = 0; is_whole && i < count; i++)
        if (!tensors[i].used && !is_borrowed(tensors[i].name))
            return fail(error,
                        "tensor %s is not supported; use a plain DFlash drafter, not DSpark or "
                        "DFlash 2",
                        tensors[i].name);
    return is_whole;
}

bool drafter_read(const char *path, StoredModel *model, Arena *scratch, Error *error) {
    ModelFiles files;
    return locate_model(scratch, path, &files, error) &&
           (files.folder ? read_checkpoint : read_gguf)(&files, model, scratch, error) &&
           resolve(model, error);
}
