/* The arithmetic of sizes follows transformers' step by step, since each rounding shows. */
#include "engine/model/vision/views.h"

#include <math.h>
#include <stdlib.h>

#include "engine/model/vision/resize.h"

enum { MAX_FITTED_SIDE = 4096 };

static uint32_t tiles_for(uint32_t pixels, uint32_t tile) {
    return (uint32_t)fmax(ceil((double)pixels / tile), 1);
}

/* With the longer side at `longest`, and the other rounded down. */
static Extent scaled(Extent extent, uint32_t longest) {
    double aspect = (double)extent.width / extent.height;
    return extent.width >= extent.height ? (Extent){longest, (uint32_t)(longest / aspect)}
                                         : (Extent){(uint32_t)(longest * aspect), longest};
}

static ViewPlan plan_tiles(const TowerShape *shape, Extent image, uint32_t longest) {
    uint32_t tile = shape->tile_size, side = shape->grid / shape->merge;
    ViewPlan plan = {scaled(image, longest), {1, 1}, {tile, tile}, {side, side}, .views = 1};
    uint32_t *shorter = image.width >= image.height ? &plan.fitted.height : &plan.fitted.width;
    *shorter = *shorter > 0 ? *shorter + *shorter % 2 : 1;
    if (shape->splits) {
        Extent fitted = plan.fitted;
        Extent whole = scaled(
            fitted,
            tile * tiles_for(fitted.width > fitted.height ? fitted.width : fitted.height, tile));
        plan.tiles = (Extent){tiles_for(whole.width, tile), tiles_for(whole.height, tile)};
    }
    size_t tiles = (size_t)plan.tiles.width * plan.tiles.height;
    plan.views = tiles + (tiles > 1);
    plan.view_tokens = (size_t)side * side;
    return plan;
}

/* Each view has two markers and the last a third. Each row of tiles ends a line, and one follows.
 */
static size_t most_tokens(ViewPlan plan) {
    return plan.views * (plan.view_tokens + 2) + plan.tiles.height + 2;
}

static ViewPlan plan_idefics3(const TowerShape *shape, Extent image, size_t max_tokens) {
    uint32_t tile = shape->tile_size;
    uint32_t longest =
        shape->longest_edge < MAX_FITTED_SIDE ? shape->longest_edge : MAX_FITTED_SIDE;
    ViewPlan plan = plan_tiles(shape, image, longest);
    while (max_tokens > 0 && most_tokens(plan) > max_tokens && plan.views > 1 && longest > tile) {
        longest = (tiles_for(longest, tile) - 1) * tile;
        plan = plan_tiles(shape, image, longest);
    }
    return plan;
}

static ViewPlan plan_qwen3(const TowerShape *shape, Extent image, size_t max_tokens) {
    double side = shape->patch_size * shape->merge, area = (double)image.width * image.height;
    double bound = max_tokens > 0 ? (double)max_tokens * side * side : INFINITY;
    double most = fmin(shape->max_pixels, bound);
    double across = nearbyint(image.width / side), down = nearbyint(image.height / side);
    bool is_large = across * down * side * side > most;
    if (!is_large && across * down * side * side < shape->min_pixels) {
        double factor = sqrt(shape->min_pixels / area);
        across = ceil(image.width * factor / side);
        down = ceil(image.height * factor / side);
        is_large = across * down * side * side > bound;
    }
    if (is_large) {
        double factor = sqrt(area / most), tokens = fmax(floor(most / (side * side)), 1);
        across = fmin(fmax(floor(image.width / factor / side), 1), tokens);
        down = fmin(fmax(floor(image.height / factor / side), 1), tokens);
    }
    Extent pixels = {(uint32_t)(across * side), (uint32_t)(down * side)};
    return (ViewPlan){
        pixels, {1, 1}, pixels, {(uint32_t)across, (uint32_t)down}, 1, (size_t)(across * down)};
}

ViewPlan views_plan(const TowerShape *shape, const PromptImage *image) {
    return (shape->kind == TOWER_IDEFICS3 ? plan_idefics3 : plan_qwen3)(
        shape, (Extent){image->image.width, image->image.height}, image->max_tokens);
}

static bool resize_views(Views *views, const Image *image, Filter filter, ThreadPool *threads) {
    const ViewPlan *plan = &views->plan;
    Extent fitted = plan->fitted, view = plan->pixels;
    Extent whole = {plan->tiles.width * view.width, plan->tiles.height * view.height};
    views->tiles = image_resize(image, fitted.width, fitted.height, filter, threads);
    if (views->tiles && (whole.width != fitted.width || whole.height != fitted.height)) {
        uint8_t *first = views->tiles;
        views->tiles = image_resize(&(Image){fitted.width, fitted.height, first}, whole.width,
                                    whole.height, filter, threads);
        free(first);
    }
    if (views->tiles && plan->views > 1)
        views->overview = image_resize(&(Image){whole.width, whole.height, views->tiles},
                                       view.width, view.height, filter, threads);
    return plan->views > 1 ? views->overview : views->tiles;
}

bool views_make(Views *views, const TowerShape *shape, const PromptImage *image, int threads) {
    *views = (Views){.plan = views_plan(shape, image)};
    ThreadPool *thread_pool = thread_pool_open(threads);
    bool made = thread_pool && resize_views(views, &image->image, shape->filter, thread_pool);
    thread_pool_close(thread_pool);
    return made;
}

void views_free(Views *views) {
    free(views->tiles);
    free(views->overview);
    views->tiles = views->overview = NULL;
}

View views_at(const Views *views, size_t index) {
    const ViewPlan *plan = &views->plan;
    size_t tile_bytes = (size_t)plan->pixels.width * CHANNELS, across = plan->tiles.width;
    if (views->overview && index + 1 == plan->views)
        return (View){views->overview, tile_bytes, plan->tokens};
    size_t top = index / across * plan->pixels.height;
    return (View){views->tiles + (top * across + index % across) * tile_bytes, across * tile_bytes,
                  plan->tokens};
}
