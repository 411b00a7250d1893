/* Reads a tower's shape from a checkpoint's JSON files, or from the keys of an mmproj file. */
#include <stdio.h>
#include <string.h>

#include "base/os/path.h"
#include "engine/files/checkpoint/checkpoint.h"
#include "engine/files/gguf/container.h"
#include "engine/files/vision/stored_tower.h"

enum { MAX_SETTINGS_BYTES = 1 << 24 };

/* An mmproj file may not record these. They are those of the published models. */
enum { USUAL_TILES_ACROSS = 4, USUAL_MIN_PIXELS = 1 << 16, USUAL_MAX_PIXELS = 1 << 24 };
static const float QWEN_EPSILON = 1e-6F;

/* Leaves `json` NULL if there is no such file. */
static bool read_json(Store *store, const char *folder, const char *name, const Json **json,
                      Error *error) {
    const char *path = path_join(&store->arena, folder, name);
    MappedFile file;
    *json = NULL;
    if (!path)
        return fail_memory(error);
    if (!path_exists(path))
        return true;
    if (!store_map(store, path, &file, error))
        return false;
    if (file.size > MAX_SETTINGS_BYTES)
        return fail(error, "%s is over the limit of 16 MiB" DOWNLOAD_AGAIN, name);
    *json = json_read(&store->arena, (const char *)file.data, file.size, error);
    return *json || fail(error, "%s is damaged: %s" DOWNLOAD_AGAIN, name, error->message);
}

static double number(const Json *object, const char *key, double absent) {
    const Json *value = json_get(object, key);
    return is_set(value) ? checkpoint_number(value) : absent;
}

static uint32_t count(const Json *object, const char *key, double absent) {
    return tower_count(number(object, key, absent));
}

static bool is_off(const Json *object, const char *key) {
    return is_set(json_get(object, key)) && !is_true(json_get(object, key));
}

static void read_channels(const Json *values, float channels[CHANNELS]) {
    bool is_list = is_type(values, JSON_ARRAY) && values->count == CHANNELS;
    for (size_t c = 0; c < CHANNELS; c++)
        channels[c] = (float)checkpoint_number(is_list ? &values->items[c] : values);
}

/* Both return a setting that we do not follow, or NULL. The defaults are transformers'. */

static const char *read_idefics3(TowerShape *s, const Json *config, const Json *processor) {
    const Json *vision = json_get(config, "vision_config");
    s->layers = count(vision, "num_hidden_layers", 12);
    s->heads = count(vision, "num_attention_heads", 16);
    s->ffn_width = count(vision, "intermediate_size", 3072);
    s->patch_size = count(vision, "patch_size", 32);
    s->tile_size = count(vision, "image_size", 224);
    s->grid = s->patch_size ? s->tile_size / s->patch_size : 0;
    s->merge = count(config, "scale_factor", 2);
    s->out_width = count(json_get(config, "text_config"), "hidden_size", 0);
    s->epsilon = (float)number(vision, "layer_norm_eps", 1e-6);
    s->filter = count(processor, "resample", FILTER_LANCZOS);
    s->longest_edge = count(json_get(processor, "size"), "longest_edge", 4 * 364);
    s->splits = !is_off(processor, "do_image_splitting");
    return count(json_get(processor, "max_image_size"), "longest_edge", 364) != s->tile_size
               ? "max_image_size"
               : NULL;
}

static const char *read_qwen3(TowerShape *s, const Json *config, const Json *processor) {
    const Json *vision = json_get(config, "vision_config"), *size = json_get(processor, "size");
    s->layers = count(vision, "depth", 27);
    s->heads = count(vision, "num_heads", 16);
    s->ffn_width = count(vision, "intermediate_size", 4304);
    s->patch_size = count(vision, "patch_size", 16);
    s->grid = tower_count(sqrt(number(vision, "num_position_embeddings", 2304)));
    s->merge = count(vision, "spatial_merge_size", 2);
    s->out_width = count(vision, "out_hidden_size", 3584);
    s->epsilon = QWEN_EPSILON;
    s->filter = count(processor, "resample", FILTER_BICUBIC);
    s->min_pixels = count(processor, "min_pixels", number(size, "shortest_edge", 56 * 56));
    s->max_pixels = count(processor, "max_pixels", number(size, "longest_edge", 28 * 28 * 1280));
    const Json *deepstack = json_get(vision, "deepstack_visual_indexes");
    if (wildcard_matches("qwen3_vl*", json_get(config, "model_type")->text, false)) {
        if (!is_type(deepstack, JSON_ARRAY) || deepstack->count > MAX_DEEPSTACK)
            return "deepstack_visual_indexes";
        for (size_t i = 0; i < deepstack->count; i++)
            s->deepstack_layers[s->deepstack_count++] =
                tower_count(checkpoint_number(&deepstack->items[i]) + 1) - 1;
    }
    if (number(json_get(vision, "rope_parameters"), "rope_theta", 10000) != 10000)
        return "rope_theta";
    if (count(processor, "patch_size", 14) != s->patch_size)
        return "patch_size";
    return count(processor, "merge_size", 2) != s->merge ? "merge_size" : NULL;
}

static const char *read_settings(TowerShape *shape, const Json *config, const Json *processor) {
    static const char *const steps[] = {"do_resize", "do_rescale", "do_normalize"};
    const Json *vision = json_get(config, "vision_config");
    shape->width = count(vision, "hidden_size", 1152);
    read_channels(json_get(processor, "image_mean"), shape->mean);
    read_channels(json_get(processor, "image_std"), shape->deviation);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (is_off(processor, steps[i]))
            return steps[i];
    if (!(fabs(number(processor, "rescale_factor", 1.0 / 255) * 255 - 1) < 1e-6))
        return "rescale_factor";
    if (!is_either(json_get(vision, "hidden_act"), "gelu_pytorch_tanh", "gelu_new"))
        return "hidden_act";
    return (shape->kind == TOWER_IDEFICS3 ? read_idefics3 : read_qwen3)(shape, config, processor);
}

bool tower_read_checkpoint(StoredTower *tower, const ModelFiles *files, Error *error) {
    Store *store = &tower->store;
    const Json *config = NULL, *processor = NULL;
    if (!read_json(store, files->folder, CHECKPOINT_FILES[FILE_CONFIG], &config, error))
        return false;
    const Json *type = json_get(config, "model_type");
    if (!is_type(json_get(config, "vision_config"), JSON_OBJECT))
        return fail(error, "the checkpoint has no vision tower");
    if (files->is_openvino)
        return fail(error, "the vision tower of an OpenVINO model is not read; use the model's "
                           "GGUF or safetensors files");
    if (json_is_text(type, "idefics3") || json_is_text(type, "smolvlm"))
        tower->shape.kind = TOWER_IDEFICS3;
    else if (wildcard_matches("qwen3_[5v]*", shown(type), false))
        tower->shape.kind = TOWER_QWEN3;
    else
        return fail(error, "the vision tower of %s is not supported", shown(type));

    /* transformers 5 moved the image processor's settings into those of the processor. */
    if (!read_json(store, files->folder, "processor_config.json", &processor, error) ||
        (!(processor = json_get(processor, "image_processor")) &&
         !read_json(store, files->folder, "preprocessor_config.json", &processor, error)))
        return false;
    if (!processor)
        return fail(error,
                    "preprocessor_config.json is missing; download all of the model's files");
    const char *setting = read_settings(&tower->shape, config, processor);
    if (setting)
        return fail(error, "the vision tower's %s has a value that is not supported", setting);
    return checkpoint_weights(files, store, &store->arena, error);
}

static const GgufValue *find_key(const GgufKeys *keys, const char *name) {
    char key[MAX_TENSOR_NAME];
    snprintf(key, sizeof key, "clip.vision.%s", name);
    return gguf_find(keys, key);
}

static double key_item(const GgufKeys *keys, const char *name, size_t index, double absent) {
    const GgufValue *value = find_key(keys, name);
    return value && index < value->count ? gguf_item(value, index) : absent;
}

static uint32_t key_count(const GgufKeys *keys, const char *name, double absent) {
    return tower_count(key_item(keys, name, 0, absent));
}

static void read_keys(TowerShape *s, const GgufKeys *keys) {
    s->layers = key_count(keys, "block_count", 0);
    s->width = key_count(keys, "embedding_length", 0);
    s->heads = key_count(keys, "attention.head_count", 0);
    s->ffn_width = key_count(keys, "feed_forward_length", 0);
    s->patch_size = key_count(keys, "patch_size", 0);
    s->tile_size = key_count(keys, "image_size", 0);
    s->grid = s->patch_size ? s->tile_size / s->patch_size : 0;
    s->out_width = key_count(keys, "projection_dim", 0);
    for (size_t c = 0; c < CHANNELS; c++) {
        s->mean[c] = (float)key_item(keys, "image_mean", c, NAN);
        s->deviation[c] = (float)key_item(keys, "image_std", c, NAN);
    }
    if (s->kind == TOWER_IDEFICS3) {
        s->merge = key_count(keys, "projector.scale_factor", 0);
        s->epsilon = (float)key_item(keys, "attention.layer_norm_epsilon", 0, NAN);
        s->filter = FILTER_LANCZOS;
        s->longest_edge =
            key_count(keys, "preproc_image_size", (double)USUAL_TILES_ACROSS * s->tile_size);
        s->splits = true;
        return;
    }
    s->merge = key_count(keys, "spatial_merge_size", 2);
    s->epsilon = QWEN_EPSILON; /* the converter writes the language model's */
    s->filter = FILTER_BICUBIC;
    s->min_pixels = key_count(keys, "image_min_pixels", USUAL_MIN_PIXELS);
    s->max_pixels = key_count(keys, "image_max_pixels", USUAL_MAX_PIXELS);
    for (uint32_t i = 0; i < s->layers && i < MAX_LAYERS && s->deepstack_count < MAX_DEEPSTACK; i++)
        if (key_item(keys, "is_deepstack_layers", i, 0) != 0)
            s->deepstack_layers[s->deepstack_count++] = i;
}

bool tower_read_mmproj(StoredTower *tower, const char *path, Error *error) {
    Store *store = &tower->store;
    MappedFile file;
    GgufKeys keys;
    tower->is_gguf = true;
    if (!store_map(store, path, &file, error) ||
        !gguf_parse(store, &file, &store->arena, &keys, error))
        return false;
    Spelling kind = gguf_text(&keys, "clip.projector_type");
    if (!spelling_is(kind, "idefics3") && !spelling_is(kind, "qwen3vl_merger"))
        return fail(error, "the projector type \"%.*s\" is not supported",
                    kind.length < 64 ? (int)kind.length : 64, kind.bytes);
    if (gguf_number(&keys, "clip.use_gelu", 0) != 1)
        return fail(error, "the vision tower's activation is not GELU");
    tower->shape.kind = spelling_is(kind, "idefics3") ? TOWER_IDEFICS3 : TOWER_QWEN3;
    tower->model_name = gguf_text(&keys, "general.name");
    read_keys(&tower->shape, &keys);
    return store_sort(store, error);
}
