/* Scales an image and cuts it into views, as transformers' image processors do. A view is what the
 * tower sees at once: a tile, the overview that follows the tiles, or Qwen's whole image. */
#ifndef ENGINE_MODEL_VISION_VIEWS_H
#define ENGINE_MODEL_VISION_VIEWS_H

#include "engine/files/vision/tower_shape.h"
#include "engine/model/vision/image.h"

typedef struct {
    uint32_t width, height;
} Extent;

typedef struct {
    Extent fitted;         /* the first resize; the second is to whole views */
    Extent tiles;          /* how many; with more than one there is an overview too */
    Extent pixels, tokens; /* of each view */
    size_t views, view_tokens;
} ViewPlan;

ViewPlan views_plan(const TowerShape *shape, const PromptImage *image);

typedef struct {
    ViewPlan plan;
    uint8_t *tiles, *overview;
} Views;

/* False without memory; free them all the same. */
bool views_make(Views *views, const TowerShape *shape, const PromptImage *image, int threads);
void views_free(Views *views);

typedef struct {
    const uint8_t *pixels;
    size_t row_bytes;
    Extent tokens;
} View;

View views_at(const Views *views, size_t index);

#endif
