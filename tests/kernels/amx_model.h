/* AMX's instructions in plain C, after Intel's manual, for full registers. Included first, it
 * stands in for kernels/x86/amx_tile.h, and any CPU with AVX-512 runs kernels/x86/amx.c. */
#ifndef KERNELS_X86_AMX_TILE_H
#define KERNELS_X86_AMX_TILE_H

#include <assert.h>
#include <string.h>

#include "kernels/half.h"

typedef union {
    int8_t signed_bytes[16][64];
    uint8_t bytes[16][64];
    uint32_t words[16][16];
    float floats[16][16];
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

MODEL void model_dot(ModelTile *restrict sums, const ModelTile *in, const ModelTile *codes) {
    for (size_t r = 0; r < 16; r++)
        for (size_t k = 0; k < 64; k++)
#pragma omp simd
            for (size_t c = 0; c < 16; c++)
                sums->words[r][c] +=
                    (uint32_t)in->signed_bytes[r][k] * (codes->words[k / 4][c] >> k % 4 * 8 & 0xFF);
}

MODEL void model_dot_bfloats(ModelTile *restrict sums, const ModelTile *in,
                             const ModelTile *weights) {
    for (size_t r = 0; r < 16; r++) {
#pragma omp simd
        for (size_t c = 0; c < 16; c++) {
            float even = 0, odd = 0;
#pragma GCC unroll 16
            for (size_t k = 0; k < 16; k++) {
                uint32_t left = in->words[r][k], right = weights->words[k][c];
                even += float_from_bits(left << 16) * float_from_bits(right << 16);
                odd += float_from_bits(left & 0xFFFF0000) * float_from_bits(right & 0xFFFF0000);
            }
            sums->floats[r][c] += even + odd;
        }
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
