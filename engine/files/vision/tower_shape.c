/* The sizes of a tower's tensors, and the limits on its shape. */
#include "engine/files/vision/tower_shape.h"

#include <math.h>
#include <string.h>

#include "kernels/backend.h"

enum { MAX_TOWER_WIDTH = 1 << 15, MAX_PATCH_SIZE = 64, MAX_GRID = 256, MAX_MERGE = 8 };

static TensorSize weight_size(const TowerShape *s, TowerRole role, uint32_t index) {
    uint32_t merged = tower_merged_width(s);
    switch (role) {
    case TOWER_PATCH:
        return (TensorSize){s->width, CHANNELS * s->patch_size * s->patch_size};
    case TOWER_POSITIONS:
        return (TensorSize){s->grid * s->grid, s->width};
    case TOWER_ATTENTION_NORM:
    case TOWER_FFN_NORM:
        return (TensorSize){1, s->width};
    case TOWER_FFN_UP:
        return (TensorSize){s->ffn_width, s->width};
    case TOWER_FFN_DOWN:
        return (TensorSize){s->width, s->ffn_width};
    case TOWER_MERGER_NORM:
        return (TensorSize){1, index > 0 ? merged : s->width};
    case TOWER_MERGER_UP:
        return (TensorSize){merged, merged};
    case TOWER_MERGER_DOWN:
        return (TensorSize){s->out_width, merged};
    default:
        return (TensorSize){s->width, s->width};
    }
}

TensorSize tower_tensor_size(const TowerShape *shape, TowerTensor tensor) {
    TowerRole role = tensor.role;
    uint32_t count = role <= TOWER_POSITIONS    ? 1
                     : role < TOWER_MERGER_NORM ? shape->layers
                                                : 1 + shape->deepstack_count;
    bool is_plain = shape->kind == TOWER_IDEFICS3;
    bool lacks_bias = role == TOWER_POSITIONS || (is_plain && role == TOWER_MERGER_DOWN);
    if (tensor.index >= count || (is_plain && role == TOWER_MERGER_UP) ||
        (tensor.is_bias && lacks_bias))
        return (TensorSize){0};
    TensorSize size = weight_size(shape, role, tensor.index);
    bool is_norm =
        role == TOWER_ATTENTION_NORM || role == TOWER_FFN_NORM || role == TOWER_MERGER_NORM;
    return tensor.is_bias && !is_norm ? (TensorSize){1, size.rows} : size;
}

static bool check(const char *what, uint32_t value, uint32_t step, uint32_t most, Error *error) {
    return (value > 0 && value <= most && value % step == 0) ||
           fail(error, "the tower's %s is %u, not a multiple of %u from %u to %u", what, value,
                step, step, most);
}

static bool check_sizes(const TowerShape *s, Error *error) {
    return check("number of layers", s->layers, 1, MAX_LAYERS, error) &&
           check("width", s->width, SLAB, MAX_TOWER_WIDTH, error) &&
           check("number of heads", s->heads, 1, s->width, error) &&
           check("width", s->width, s->heads, MAX_TOWER_WIDTH, error) &&
           check("head size", s->width / s->heads, 4, MAX_HEAD_SIZE, error) &&
           check("FFN width", s->ffn_width, 1, MAX_TOWER_WIDTH, error) &&
           check("patch size", s->patch_size, 1, MAX_PATCH_SIZE, error) &&
           check("merge size", s->merge, 1, MAX_MERGE, error) &&
           check("number of positions along a side", s->grid,
                 s->kind == TOWER_IDEFICS3 ? s->merge : 1, MAX_GRID, error);
}

static bool check_images(const TowerShape *s, Error *error) {
    bool sound = s->epsilon > 0 && isfinite(s->epsilon);
    for (size_t c = 0; c < CHANNELS; c++)
        sound &= isfinite(s->mean[c]) && isfinite(s->deviation[c]) && s->deviation[c] > 0;
    if (!sound)
        return fail(error, "the tower's epsilon, image mean or deviation is not a usable number");
    if (s->filter < FILTER_LANCZOS || s->filter > FILTER_BICUBIC)
        return fail(error, "the resampling filter %d is not supported", s->filter);
    if (s->kind == TOWER_IDEFICS3)
        return check("longest edge", s->longest_edge, 1, MAX_TILES_ACROSS * s->tile_size, error);
    return check("largest number of pixels", s->max_pixels, 1, 1 << 26, error) &&
           check("smallest number of pixels", s->min_pixels, 1, s->max_pixels, error);
}

bool tower_check_shape(const TowerShape *shape, const ModelShape *model, Error *error) {
    if (!check_sizes(shape, error) || !check_images(shape, error))
        return false;
    for (uint32_t i = 0; i < shape->deepstack_count; i++)
        if (shape->deepstack_layers[i] >= shape->layers ||
            (i > 0 && shape->deepstack_layers[i] <= shape->deepstack_layers[i - 1]))
            return fail(error, "the tower's deepstack layers are not some of its layers, in order");
    bool has_axes = model->rope_sections[0] > 0;
    bool has_deepstack = strncmp(model->family, "qwen3vl", strlen("qwen3vl")) == 0;
    return (shape->out_width == model->width && has_axes == (shape->kind == TOWER_QWEN3) &&
            has_deepstack == (shape->deepstack_count > 0) &&
            shape->deepstack_count < model->layers) ||
           fail(error, "the tower was made for another model");
}
