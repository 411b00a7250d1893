/* The inner loops for a CPU's matrix unit (AMX), which multiplies whole groups of rows at once.
 *
 * A product goes through its columns in chunks. A chunk of one tile is unpacked into the L1 cache,
 * and the same chunk of all rows streams past it from L2. */
#ifndef KERNELS_CPU_MATRIX_UNIT_H
#define KERNELS_CPU_MATRIX_UNIT_H

#include "kernels/cpu/kernels.h"

enum {
    GROUP_ROWS = 16,
    STEP_BYTES = 64, /* of a row, in one instruction */
    BLOCK_STEPS = MAX_BLOCK / STEP_BYTES,
    CHUNK_BLOCKS = 2,
    CHUNK_COLUMNS = CHUNK_BLOCKS * MAX_BLOCK,
};

/* What one instruction takes of a group. */
typedef struct {
    alignas(64) uint8_t rows[GROUP_ROWS][STEP_BYTES];
} RowStep;

/* 32 strips as bfloats: [half of a strip][pair of strips][column][2]. */
typedef struct {
    alignas(64) uint8_t halves[2][STRIP / 2][STEP_BYTES];
} BfloatSquare;

/* A QuantBlock of each of a group's rows. */
typedef struct {
    float scales[GROUP_ROWS];
    float offsets[GROUP_ROWS]; /* scale * start */
    RowStep steps[BLOCK_STEPS];
} GroupBlock;

/* sums = a chunk of the rows times that of a tile. */
typedef struct {
    float *sums; /* [groups * GROUP_ROWS][TILE_ROWS] */
    size_t groups, columns;
    bool adds;            /* to what `sums` hold */
    const uint8_t *ahead; /* memory to prefetch, spread over the work */
    size_t ahead_bytes;
} ChunkProduct;

/* A split value is the sum of two bfloats, and so has 16 bits. */
typedef struct {
    RowStep high, low;
} SplitStep;

typedef struct {
    BfloatSquare high, low;
} SplitSquare;

/* sums = split rows times split strips. */
typedef struct {
    float *sums; /* [groups * GROUP_ROWS][STRIP] */
    size_t groups, steps;
    size_t sum_stride; /* of the rows, in floats */
    bool adds;
} SplitProduct;

typedef struct MatrixUnit {
    /* A thread multiplies between these two, and calls no other product meanwhile. */
    void (*acquire)(void);
    void (*release)(void);

    /* Both write one row of their steps, one step for every 32 values. */
    void (*round_row)(RowStep *out, size_t row, const float *in, size_t n);
    void (*split_row)(SplitStep *out, size_t row, const float *in, size_t n);
    /* Exact. Strips from `depth` on become zero. */
    void (*split_strips)(SplitSquare *out, const Half *strips, size_t depth);

    /* In each, `in` has one group after the other. `blocks` have MAX_BLOCK of the tile's columns.
     */
    void (*multiply_panels)(const ChunkProduct *product, const GroupBlock *in, const Panel *panels);
    void (*multiply_bfloats)(const ChunkProduct *product, const RowStep *in, const Matrix *blocks);
    void (*multiply_split)(const SplitProduct *product, const SplitStep *in,
                           const SplitSquare *squares);
} MatrixUnit;

#endif
