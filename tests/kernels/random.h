/* Seeded random values and matrices for the tests of kernels. */
#ifndef TESTS_KERNELS_RANDOM_H
#define TESTS_KERNELS_RANDOM_H

#include "kernels/tile.h"
#include "tests/suite.h"

static uint64_t seed = 1;

static inline uint32_t random_bits(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 32);
}

/* From -size to size. */
static inline float random_float(float size) {
    return ((float)random_bits() * 0x1p-31F - 1) * size;
}

static inline float *random_floats(size_t count, float size) {
    float *values = test_malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_float(size);
    return values;
}

/* `extreme` makes every product as large as it can be, to catch saturation. */
static inline Matrix random_matrix(TileFormat format, uint32_t columns, bool extreme) {
    Matrix matrix = {NULL, 2 * TILE_ROWS, columns, format};
    uint8_t *tiles = test_malloc(matrix_bytes(&matrix));
    for (size_t at = 0; at < matrix_bytes(&matrix); at += tile_block_bytes(&format)) {
        TileBlock rows[TILE_ROWS];
        for (size_t r = 0; r < TILE_ROWS; r++) {
            rows[r].scale = half_from_float(random_float(0.01F));
            rows[r].min = half_from_float(format.zero_slabs ? -(float)(random_bits() % 17)
                                                            : random_float(0.1F));
            for (size_t i = 0; i < MAX_BLOCK; i++) {
                rows[r].sub_scale[i / 16] = (int8_t)random_bits();
                rows[r].sub_min[i / 16] = (int8_t)random_bits();
                rows[r].codes[i] = (extreme ? 0xFF : random_bits()) % (1U << format.bits);
            }
            for (size_t i = 0; format.index_bits && i < MAX_BLOCK / 4; i++) {
                rows[r].indices[i] = (uint16_t)(random_bits() % (1U << format.index_bits));
                rows[r].signs[i / 2] = (uint8_t)random_bits();
            }
        }
        tile_pack_block(&format, rows, tiles + at);
    }
    matrix.tiles = tiles;
    return matrix;
}

#endif
