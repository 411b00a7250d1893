/* A vision tower's hyperparameters, how its images are prepared, and the roles of its tensors. */
#ifndef ENGINE_FILES_VISION_TOWER_SHAPE_H
#define ENGINE_FILES_VISION_TOWER_SHAPE_H

#include <stddef.h>

#include "base/error.h"
#include "engine/files/shape.h"

enum { CHANNELS = 3, MAX_DEEPSTACK = 8, MAX_TILES_ACROSS = 8 };

typedef enum {
    TOWER_IDEFICS3, /* square tiles with learnt positions, and one matrix after a pixel shuffle */
    TOWER_QWEN3,    /* a whole image with 2D RoPE and interpolated positions, and an MLP */
} TowerKind;

/* As Pillow numbers them. */
typedef enum { FILTER_LANCZOS = 1, FILTER_BILINEAR, FILTER_BICUBIC } Filter;

typedef struct {
    TowerKind kind;
    uint32_t layers, width, heads, ffn_width;
    uint32_t patch_size; /* in pixels */
    uint32_t grid;       /* patches along a side of the table of positions */
    uint32_t merge;      /* patches along a side of a token */
    uint32_t out_width;
    float epsilon;
    /* After each of these layers, a further merger makes what a layer of the language model adds.
     */
    uint32_t deepstack_count, deepstack_layers[MAX_DEEPSTACK];

    Filter filter;
    float mean[CHANNELS], deviation[CHANNELS];
    uint32_t tile_size, longest_edge; /* Idefics3 */
    bool splits;
    uint32_t min_pixels, max_pixels; /* Qwen */
} TowerShape;

typedef enum {
    TOWER_PATCH, /* these two have only the index 0 */
    TOWER_POSITIONS,

    TOWER_ATTENTION_NORM, /* their index is the layer */
    TOWER_Q,
    TOWER_K,
    TOWER_V,
    TOWER_ATTENTION_OUT,
    TOWER_FFN_NORM,
    TOWER_FFN_UP,
    TOWER_FFN_DOWN,

    TOWER_MERGER_NORM, /* index 0 is the final merger, and those of deepstack follow */
    TOWER_MERGER_UP,
    TOWER_MERGER_DOWN,

    TOWER_ROLES
} TowerRole;

typedef struct {
    TowerRole role;
    uint32_t index; /* at most the number of layers */
    bool is_bias;
} TowerTensor;

typedef struct {
    uint32_t rows, columns; /* a vector has one row, and a tensor that the tower lacks none */
} TensorSize;

/* The tower's tensors are numbered from 0 to this, with those that it lacks. */
static inline size_t tower_tensor_count(const TowerShape *shape) {
    return ((size_t)shape->layers + 1) * TOWER_ROLES * 2;
}

static inline TowerTensor tower_tensor_at(size_t number) {
    return (TowerTensor){number / 2 % TOWER_ROLES, (uint32_t)(number / 2 / TOWER_ROLES),
                         number % 2};
}

static inline size_t tower_tensor_number(TowerTensor tensor) {
    return ((size_t)tensor.index * TOWER_ROLES + tensor.role) * 2 + tensor.is_bias;
}

static inline uint32_t tower_merged_width(const TowerShape *shape) {
    return shape->width * shape->merge * shape->merge;
}

TensorSize tower_tensor_size(const TowerShape *shape, TowerTensor tensor);

/* Whether we can run a tower of this shape, and whether it fits this language model. */
bool tower_check_shape(const TowerShape *shape, const ModelShape *model, Error *error);

#endif
