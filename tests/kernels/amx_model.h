/* AMX's instructions in plain C, after Intel's manual, for full registers. Included first, it
 * stands in for kernels/x86/amx_tile.h, and any CPU with AVX-512 runs kernels/x86/amx.c. */
#ifndef KERNELS_X86_AMX_TILE_H
#define KERNELS_X86_AMX_TILE_H

#include <assert.h>
#include <stdint.h>
#include <string.h>

typedef uint32_t ModelWords __attribute__((vector_size(64)));
typedef float ModelFloats __attribute__((vector_size(64)));

typedef union {
    int8_t bytes[16][64];
    uint32_t pairs[16][16];
    ModelWords words[16];
    ModelFloats floats[16];
} ModelTile;

static _Thread_local ModelTile model_tiles[8];
static _Thread_local int model_is_configured;

#define MODEL                                                                                      \
    static                                                                                         \
        __attribute__((target("avx512f,avx512bw"), noinline, no_sanitize("address", "undefined")))

static inline ModelTile *model_tile(int index) {
    assert(model_is_configured);
    return &model_tiles[index];
}

static void model_load(ModelTile *tile, const void *from, size_t stride) {
    for (size_t r = 0; r < 16; r++)
        memcpy(tile->bytes[r], (const uint8_t *)from + r * stride, 64);
}

static void model_store(const ModelTile *tile, void *to, size_t stride) {
    for (size_t r = 0; r < 16; r++)
        memcpy((uint8_t *)to + r * stride, tile->bytes[r], 64);
}

MODEL void model_dot(ModelTile *sums, const ModelTile *in, const ModelTile *codes) {
    for (size_t k = 0; k < 64; k++) {
        ModelWords column = codes->words[k / 4] >> (uint32_t)(k % 4 * 8) & 0xFF;
        for (size_t r = 0; r < 16; r++)
            sums->words[r] += (uint32_t)in->bytes[r][k] * column;
    }
}

MODEL void model_dot_bfloats(ModelTile *sums, const ModelTile *in, const ModelTile *weights) {
    for (size_t r = 0; r < 16; r++) {
        ModelFloats even = {0}, odd = {0};
        for (size_t k = 0; k < 16; k++) {
            ModelWords left = (ModelWords){0} + in->pairs[r][k], right = weights->words[k];
            even += (ModelFloats)(left << 16) * (ModelFloats)(right << 16);
            odd += (ModelFloats)(left & 0xFFFF0000) * (ModelFloats)(right & 0xFFFF0000);
        }
        sums->floats[r] += even + odd;
    }
}

#define TILE_CONFIGURE(config) (model_is_configured = (config).palette)
#define TILE_RELEASE() (model_is_configured = 0)
#define TILE_ZERO(t) memset(model_tile(t), 0, sizeof(ModelTile))
#define TILE_LOAD(t, from, stride) model_load(model_tile(t), from, stride)
#define TILE_STREAM TILE_LOAD
#define TILE_STORE(t, to, stride) model_store(model_tile(t), to, stride)
#define TILE_DOT(sums, in, codes) model_dot(model_tile(sums), model_tile(in), model_tile(codes))
#define TILE_DOT_BFLOATS(sums, in, weights)                                                        \
    model_dot_bfloats(model_tile(sums), model_tile(in), model_tile(weights))

#endif
