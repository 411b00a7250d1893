/* The calls of engine/model/vision/image.h: finds and loads a model's tower when it is first
 * needed, and writes the tokens of images. */
#include "engine/vision.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/pages.h"
#include "engine/memory/budget.h"
#include "engine/memory/placement.h"
#include "engine/memory/state.h"
#include "engine/model/expert_cache.h"
#include "engine/model/vision/encoder.h"
#include "engine/model/vision/image.h"
#include "engine/model/vision/tower.h"
#include "engine/packed/packed_cache.h"
#include "engine/packed/packed_tower.h"

/* The control tokens of an image. Qwen has only the first. */
typedef struct {
    Token placeholder, around, overview;
    Token tiles[MAX_TILES_ACROSS][MAX_TILES_ACROSS];
} Markers;

struct Vision {
    PackOptions options;
    bool locks;
    bool is_found;
    Error absence; /* why it was not found */
    TowerShape shape;
    Markers markers;
    const PackedHeader *packed;
    int packed_file;
    char path[];
};

Vision *vision_new(const char *path, const PackOptions *options, bool locks) {
    size_t bytes = strlen(path) + 1;
    Vision *vision = calloc(1, sizeof *vision + bytes);
    if (!vision)
        return NULL;
    vision->options =
        (PackOptions){options->keep_floats, options->threads, .memory = options->memory};
    vision->locks = locks;
    vision->packed_file = -1;
    memcpy(vision->path, path, bytes);
    return vision;
}

void vision_free(Vision *vision) {
    if (vision)
        packed_unload(vision->packed, vision->packed_file);
    free(vision);
}

static bool find_marker(const Model *model, const char *name, Token *token, Error *error) {
    *token = tokenizer_control(model->tokenizer, name);
    return *token >= 0 ||
           fail(error, "the tower was made for another model: this one has no token %s", name);
}

static bool find_markers(const Model *model, const TowerShape *shape, Markers *markers,
                         Error *error) {
    if (shape->kind == TOWER_QWEN3)
        return find_marker(model, "<|image_pad|>", &markers->placeholder, error);
    bool found = find_marker(model, "<image>", &markers->placeholder, error) &&
                 find_marker(model, "<fake_token_around_image>", &markers->around, error) &&
                 find_marker(model, "<global-img>", &markers->overview, error);
    size_t across = shape->splits ? (shape->longest_edge - 1) / shape->tile_size + 1 : 0;
    for (size_t i = 0; found && i < across * across; i++) {
        char name[64];
        snprintf(name, sizeof name, "<row_%zu_col_%zu>", i / across + 1, i % across + 1);
        found = find_marker(model, name, &markers->tiles[i / across][i % across], error);
    }
    return found;
}

/* Close `stored` whatever the result. */
static bool seek(const Model *model, StoredTower *stored) {
    Vision *vision = model->vision;
    vision->is_found = tower_open(stored, vision->path, model->shape, &vision->absence) &&
                       find_markers(model, &stored->shape, &vision->markers, &vision->absence);
    vision->shape = stored->shape;
    return vision->is_found;
}

bool vision_find(Model *model, Error *error) {
    StoredTower stored = {0};
    bool is_known =
        seek(model, &stored) || model->vision->absence.code != EXTRACT_ERROR_OUT_OF_MEMORY;
    tower_close(&stored);
    return is_known || fail_memory(error);
}

bool model_has_tower(const Model *model) {
    return model->vision->is_found;
}

static bool load_packed(const Model *model, Error *error) {
    Vision *vision = model->vision;
    StoredTower stored = {0};
    if (seek(model, &stored))
        vision->packed = packed_tower_load(&stored, model->cache_dir, &vision->options,
                                           &vision->packed_file, error);
    else
        error_set_as(error, vision->absence.code, "%s cannot read images: %s", vision->path,
                     vision->absence.message);
    tower_close(&stored);
    return vision->packed != NULL;
}

static bool lock_tower(const PackedHeader *packed, Error *error) {
    return pages_lock(packed, packed->size) ||
           fail_as(error, EXTRACT_ERROR_MEMORY_LOCK,
                   "cannot lock the vision tower (%ju MiB) in memory; raise the limit that "
                   "'ulimit -l' shows, or leave out the memory lock",
                   (uintmax_t)(packed->size >> 20) + 1);
}

static bool place_tower(Model *model, const Vision *vision, Error *error) {
    size_t bytes = vision->packed->size;
    if (!budget_fits(model, "the vision tower", model_charge(model, bytes) + min_state_bytes(model),
                     error) ||
        (vision->locks && !model->placement.driver && !lock_tower(vision->packed, error)))
        return false;
    if (!tower_bind(model, &vision->shape, vision->packed))
        return placement_fail(model, error);
    if (model->tower->patch_rows == 0 || model->tower->token_rows == 0)
        return fail(error, "the vision tower is too wide for so narrow a language model");
    model->tower->placeholder = vision->markers.placeholder;
    model->tower->threads = vision->options.threads;
    for (Model *stage = model->earlier; stage; stage = stage->earlier)
        stage->tower = model->tower;
    budget_take(model, model_charge(model, bytes));
    expert_cache_charge(model->expert_cache, (ptrdiff_t)bytes);
    return true;
}

bool image_load_tower(Model *model, Error *error) {
    if (!model->vision->packed && !load_packed(model, error))
        return false;
    for (Model *copy = model; copy; copy = copy->next) {
        if (!copy->tower && !place_tower(copy, model->vision, error)) {
            tower_unbind(copy);
            return false;
        }
    }
    return true;
}

Token image_placeholder(const Model *model) {
    return model_has_tower(model) ? model->vision->markers.placeholder : -1;
}

static void add_tokens(Buffer *tokens, Token token, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_add(tokens, &token, sizeof token);
}

static bool add_tiles(const Model *model, const ViewPlan *plan, Buffer *tokens, Error *error) {
    const Markers *markers = &model->vision->markers;
    for (size_t row = 0; plan->views > 1 && row < plan->tiles.height; row++) {
        for (size_t column = 0; column < plan->tiles.width; column++) {
            add_tokens(tokens, markers->around, 1);
            add_tokens(tokens, markers->tiles[row][column], 1);
            add_tokens(tokens, markers->placeholder, plan->view_tokens);
        }
        size_t line_feeds = row + 1 < plan->tiles.height ? 1 : 2;
        if (!tokenizer_encode(model->tokenizer, "\n\n", line_feeds, tokens, error))
            return false;
    }
    add_tokens(tokens, markers->around, 1);
    add_tokens(tokens, markers->overview, 1);
    add_tokens(tokens, markers->placeholder, plan->view_tokens);
    add_tokens(tokens, markers->around, 1);
    return true;
}

static bool has_room(const Model *model, const ViewPlan *plan, Error *error) {
    size_t tokens = plan->views * plan->view_tokens;
    char what[64];
    snprintf(what, sizeof what, "an image of %zu tokens", tokens);
    for (; model; model = model->next)
        if (!budget_fits(model, what,
                         model_charge(model, encoder_feature_bytes(model, tokens) +
                                                 encoder_work_bytes(model, plan->view_tokens)) +
                             state_bytes(model, tokens),
                         error))
            return false;
    return true;
}

bool image_append(Model *model, const Image *image, size_t max_tokens, Buffer *tokens,
                  Buffer *images, Error *error) {
    if (image->width - 1 >= MAX_IMAGE_SIDE || image->height - 1 >= MAX_IMAGE_SIDE)
        return fail(error, "the image is %u x %u pixels; scale it to sides of 1 to %d",
                    image->width, image->height, MAX_IMAGE_SIDE);
    if (!image_load_tower(model, error))
        return false;
    const Vision *vision = model->vision;
    PromptImage record = {*image, max_tokens};
    ViewPlan plan = views_plan(&vision->shape, &record);
    if (!has_room(model, &plan, error))
        return false;
    if (vision->shape.kind == TOWER_QWEN3)
        add_tokens(tokens, vision->markers.placeholder, plan.view_tokens);
    else if (!add_tiles(model, &plan, tokens, error))
        return false;
    return (!tokens->failed && (!images || buffer_add(images, &record, sizeof record))) ||
           fail_memory(error);
}
