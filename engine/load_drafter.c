/* The first copy of the model owns the packed drafter, and each has it on its own device. */
#include "engine/load_drafter.h"

#include <stdlib.h>

#include "base/os/file.h"
#include "base/os/pages.h"
#include "base/os/path.h"
#include "engine/memory/placement.h"
#include "engine/packed/packed_cache.h"

#define ANOTHER_MODEL "the drafter %s was made for another model: "
#define USE_OWN "; use this model's own drafter, or none"

static bool check_target(const char *path, const ModelShape *own, const ModelShape *target,
                         Error *error) {
    uint32_t last_tap = own->drafter.taps[own->drafter.tap_count - 1];
    if (own->width != target->width)
        return fail(error, ANOTHER_MODEL "its width is %u, and the model's is %u" USE_OWN, path,
                    own->width, target->width);
    if (own->vocabulary != target->vocabulary)
        return fail(error, ANOTHER_MODEL "it has %u tokens, and the model has %u" USE_OWN, path,
                    own->vocabulary, target->vocabulary);
    if (last_tap > target->layers)
        return fail(error,
                    ANOTHER_MODEL "it needs at least %u layers, and the model has %u" USE_OWN, path,
                    last_tap, target->layers);
    return last_tap <= last_stateful_layer(target) ||
           fail(error,
                "the drafter %s reads layers after the last that keeps any state, which prompts "
                "skip; run this model without a drafter",
                path);
}

/* A search of a folder's GGUF files passes drafters over. */
static bool check_folder(const char *path, Error *error) {
    FileInfo info;
    Arena arena = {0};
    const char *config = path_join(&arena, path, "config.json");
    bool lacks_config =
        config && file_info_by_path(path, &info) && info.is_folder && !path_exists(config);
    arena_free(&arena);
    return !lacks_config ||
           fail(error,
                "the folder %s has no config.json; give the drafter's GGUF file itself, or its "
                "whole checkpoint",
                path);
}

bool drafter_load(Model *model, const char *path, const PackOptions *options, Error *error) {
    if (!check_folder(path, error))
        return false;
    if (!(model->drafter = calloc(1, sizeof *model->drafter)))
        return fail_memory(error);
    Model *own = &model->drafter->model;
    PackOptions pack = *options;
    pack.is_drafter = true;
    Error notice; /* the model's own load has given the same */
    own->packed = packed_load(path, model->cache_dir, &pack, &own->packed_file, &notice, error);
    if (!own->packed)
        return fail_as(error, error->code, "cannot use the drafter: %s", error->message);
    model->drafter->owns_packed = true;
    return check_target(path, &own->packed->shape, model->shape, error) && model_bind(model, error);
}

bool drafter_share(Model *copy, const Model *model, Error *error) {
    if (!model->drafter)
        return true;
    if (!(copy->drafter = calloc(1, sizeof *copy->drafter)))
        return fail_memory(error);
    copy->drafter->model.packed = model->drafter->model.packed;
    return true;
}

static bool place(Model *copy, bool locks, Error *error) {
    Model *own = &copy->drafter->model;
    own->backend = copy->backend;
    own->placement.upload.is_fusion_only = copy->placement.upload.layers_after > 0;
    if (copy->placement.driver)
        return upload_weights(&own->placement.upload, own->packed, own->backend,
                              copy->placement.gpu.info.largest_allocation) ||
               placement_fail(copy, error);
    return !locks || pages_lock(own->packed, own->packed->size) ||
           fail_as(error, EXTRACT_ERROR_MEMORY_LOCK,
                   "cannot lock the drafter (%ju MiB) in memory; raise the limit that 'ulimit -l' "
                   "shows, or leave out the memory lock",
                   (uintmax_t)(own->packed->size >> 20) + 1);
}

bool drafter_start(Model *model, bool locks, Error *error) {
    for (Model *copy = model; copy && copy->drafter; copy = copy->next ? copy->next : copy->earlier)
        if (!place(copy, locks, error) || !model_bind(copy, error))
            return false;
    return true;
}

void drafter_close(Model *copy) {
    if (!copy->drafter)
        return;
    Model *own = &copy->drafter->model;
    upload_free(&own->placement.upload, own->backend);
    if (copy->drafter->owns_packed)
        packed_unload(own->packed, own->packed_file);
    free(own->layers);
    free(copy->drafter);
}
