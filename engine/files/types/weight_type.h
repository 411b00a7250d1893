/* The types that model files store weights in, and their lossless decoding to tile codes. */
#ifndef ENGINE_FILES_TYPES_WEIGHT_TYPE_H
#define ENGINE_FILES_TYPES_WEIGHT_TYPE_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/tile.h"

enum {
    GGML_F32 = 0,
    GGML_F16 = 1,
    GGML_Q4_0 = 2,
    GGML_Q8_0 = 8,
    GGML_I32 = 26,
    GGML_BF16 = 30,
    GGML_MXFP4 = 39
};

typedef struct {
    const char *name;
    uint32_t block_weights, block_bytes;
    /* One of the two is set for a type that we can read. */
    void (*to_floats)(const uint8_t *data, size_t count, float *values);
    void (*to_codes)(const uint8_t *block, TileBlock *codes);
    TileFormat format; /* of the codes */
} WeightType;

/* By GGML's type id; NULL if we do not even know its name and size. */
const WeightType *weight_type(uint32_t ggml_id);

static inline bool weight_type_readable(const WeightType *type) {
    return type->to_floats || type->to_codes;
}

/* Decodes `count` weights, a whole number of blocks, of any readable type. */
void weight_type_decode(const WeightType *type, const uint8_t *data, size_t count, float *values);

#endif
