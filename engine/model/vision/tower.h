/* A loaded vision tower: its weights as one device's back end takes them. */
#ifndef ENGINE_MODEL_VISION_TOWER_H
#define ENGINE_MODEL_VISION_TOWER_H

#include "engine/files/vision/tower_shape.h"
#include "engine/model/model.h"

typedef struct {
    Matrix matrix;     /* without rows if the tower lacks it */
    const float *bias; /* may be NULL */
} Linear;

typedef struct {
    LayerNorm attention_norm, ffn_norm;
    Linear q, k, v, out, up, down;
} TowerLayer;

/* Makes a token from its patches. */
typedef struct {
    LayerNorm norm;
    Linear up, down;
} Merger;

struct Tower {
    const TowerShape *shape;
    Token placeholder;
    int threads; /* for resizing */

    uint8_t *copy; /* of the packed tower, on a GPU; else NULL */
    size_t bytes;
    const float *positions; /* on the host: [grid][grid][width] */
    Linear patch;
    Attention attention; /* without a layer's biases */
    /* The rows of a step, which is what fits the back end's scratch memory. */
    uint32_t patch_rows, token_rows;
    uint32_t widest; /* row of a patch's activations */
    Merger mergers[1 + MAX_DEEPSTACK];
    TowerLayer layers[];
};

/* Brings the packed tower to the model's device. The caller sets `placeholder` and `threads`. False
 * without memory, or if the device has failed; unbind it all the same. */
bool tower_bind(Model *model, const TowerShape *shape, const PackedHeader *packed);
/* Before the back end closes. Accepts a model without a tower. */
void tower_unbind(Model *model);

#endif
