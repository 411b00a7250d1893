/* Pixels, position embeddings and rotary angles of patches, computed on the host. */
#include "engine/model/vision/patches.h"

#include <math.h>
#include <string.h>

#include "base/float_math.h"

static const float ROPE_THETA = 10000;

typedef struct {
    size_t x, y;
} Place;

static Place place_of(const TowerShape *shape, const View *view, size_t patch) {
    size_t merge = shape->merge, token = patch / (merge * merge);
    return (Place){token % view->tokens.width * merge + patch % merge,
                   token / view->tokens.width * merge + patch / merge % merge};
}

void patch_pixels(const Tower *tower, const View *view, size_t patch, float *out) {
    const TowerShape *shape = tower->shape;
    Place place = place_of(shape, view, patch);
    size_t size = shape->patch_size;
    const uint8_t *corner = view->pixels + (place.y * view->row_bytes + place.x * CHANNELS) * size;
    memset(out, 0, tower->patch.matrix.columns * sizeof *out);
    for (size_t c = 0; c < CHANNELS; c++) {
        float scale = 1 / (255 * shape->deviation[c]), shift = shape->mean[c] / shape->deviation[c];
        for (size_t y = 0; y < size; y++)
            for (size_t x = 0; x < size; x++)
                *out++ = (float)corner[y * view->row_bytes + x * CHANNELS + c] * scale - shift;
    }
}

/* Where a patch falls along a side of the table, whose corners meet the view's. */
static float table_place(const TowerShape *shape, size_t index, size_t tokens) {
    size_t last = tokens * shape->merge - 1;
    return last > 0 ? (float)(index * (shape->grid - 1)) / (float)last : 0;
}

/* Bilinear. A tile has the table's own size, so each of its patches takes one row as it is. */
void patch_position(const Tower *tower, const View *view, size_t patch, float *out) {
    const TowerShape *shape = tower->shape;
    Place place = place_of(shape, view, patch);
    float x = table_place(shape, place.x, view->tokens.width);
    float y = table_place(shape, place.y, view->tokens.height);
    memset(out, 0, shape->width * sizeof *out);
    for (size_t corner = 0; corner < 4; corner++) {
        size_t column = (size_t)x + corner % 2, row = (size_t)y + corner / 2;
        float weight = (1 - fabsf(x - (float)column)) * (1 - fabsf(y - (float)row));
        if (weight <= 0 || column >= shape->grid || row >= shape->grid)
            continue;
        const float *position = tower->positions + (row * shape->grid + column) * shape->width;
#pragma omp simd
        for (size_t i = 0; i < shape->width; i++)
            out[i] += weight * position[i];
    }
}

/* The first half of the pairs turn with the patch's row, and the others with its column. */
void patch_angles(const Tower *tower, const View *view, size_t patch, float *out) {
    Place place = place_of(tower->shape, view, patch);
    size_t pairs = tower->attention.rope_size / 2, each = pairs / 2;
    for (size_t j = 0; j < pairs; j++) {
        float frequency = 1 / float_pow(ROPE_THETA, (float)(j % each) / (float)each);
        float angle = (float)(j < each ? place.y : place.x) * frequency;
        out[j] = float_cos(angle);
        out[pairs + j] = float_sin(angle);
    }
}
