/* The forward pass of both towers, written once against kernels/backend.h. */
#ifndef ENGINE_MODEL_VISION_ENCODER_H
#define ENGINE_MODEL_VISION_ENCODER_H

#include "engine/model/vision/views.h"

typedef struct {
    View view;
    float *features;     /* device memory: [tokens][the language model's width] */
    size_t level_floats; /* from there to each further level, of deepstack */
} Encoding;

/* Of an image's features, on all levels. */
size_t encoder_feature_bytes(const Model *model, size_t tokens);
/* The device memory that `encode` works in, if no view has more tokens than this. */
size_t encoder_work_bytes(const Model *model, size_t view_tokens);

/* Small views share their steps, and on the CPU that changes no bit. `work` is zeroed, and sized
 * for `view_tokens`. False without memory; a device's failure shows at its next `read`. */
bool encode(const Model *model, const Encoding *views, size_t count, void *work,
            size_t view_tokens);

#endif
