/* The one weight format that kernels know: integer codes with scales, 32 rows interleaved.
 *
 *     weight = scale / 2^shift * sub_scale * (level(code) - zero) + min * sub_min
 *
 * A matrix is a run of tiles of 32 rows, a tile is a run of blocks of 32 to 256 columns, and a
 * block is
 *
 *     Half scale[32], Half min[32]
 *     for each slab of 32 columns:
 *         int8 sub_scale[groups][32], int8 sub_min[groups][32]
 *         the planes of the codes, 128 bytes each
 *
 * without the parts that its format lacks. With 2 bits and a minimum, sub_scale and sub_min are the
 * low and the high nibble of one byte, both unsigned. Byte 4r + c of a plane belongs to row r, and
 * to column c of one or more of the slab's eight quads (runs of four columns):
 *
 *     8 bits: plane q holds quad q.
 *     4 bits: plane p holds quad 2p in its low nibbles and quad 2p + 1 in its high ones.
 *     5 bits: as 4, and bit q of plane 4 is the top bit of quad q.
 *     6 bits: as 4, and bit pair q % 4 of plane 4 + q / 4 is the top of quad q.
 *     2 bits: bit pair q % 4 of plane q / 4 is quad q.
 *     3 bits: as 2, and bit q of plane 2 is the top bit of quad q.
 *
 * With zero points, a block is one to eight slabs of 4 bits without sub-scales, and `min` is the
 * negated zero point, a whole number: weight = scale * (code + min).
 *
 * With 32 bits a tile is float[columns][32]. The last tile is padded with rows of zeros.
 *
 * A lattice format is a smaller form of one with 3 or 4 bits and 256 columns. The codes of two
 * quads or one, but for their top bits, are a point of kernels/lattice.h, and only its index is
 * stored. Sub-scales are the odd numbers 2n + 1 of a nibble n. A block is
 *
 *     Half scale[32]
 *     uint8 sub_scales[][32]: byte i of each row's run of nibbles, the first lowest
 *     uint8 index_tops[][32]: likewise for the bits past 8 of each index
 *     for each slab:
 *         a plane for every four points: the low bytes of their indices, in the order 0, 2, 1, 3
 *         a plane whose bit q is the top bit of quad q, unless indices have SIGNED_INDEX_BITS */
#ifndef KERNELS_TILE_H
#define KERNELS_TILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/half.h"
#include "kernels/lattice.h"

enum {
    TILE_ROWS = 32,
    SLAB = 32,
    SLAB_QUADS = SLAB / 4,
    PLANE_BYTES = 4 * TILE_ROWS,
    MAX_BLOCK = 256,
    FLOAT_BITS = 32,
};

typedef struct {
    uint8_t bits;   /* 2 to 6, 8, or FLOAT_BITS */
    uint8_t groups; /* sub-scales in a slab: 0, 1, or 2 with 2, 3 or 6 bits */
    uint8_t zero;   /* 0 if there is a minimum */
    bool has_min;
    /* Otherwise a code is its own level. Always with 2 bits (levels below 32) and 3 (below 128);
     * optional with 4, where `zero` is then 128. */
    bool has_levels;
    uint8_t shift; /* 0 without levels */
    uint8_t levels[16];
    uint8_t index_bits;     /* of a lattice format: 8 or 9, and with 3 bits also 10 or 12; else 0 */
    bool shares_sub_scales; /* a lattice format with 2 groups stores one for both */
    uint8_t zero_slabs;     /* with zero points, the slabs in a block: 1, 2, 4 or 8; else 0 */
} TileFormat;

/* One row's share of a block, unpacked. */
typedef struct {
    Half scale, min;
    int8_t sub_scale[MAX_BLOCK / 16], sub_min[MAX_BLOCK / 16];
    uint8_t codes[MAX_BLOCK];
    /* A lattice format has these instead of codes. */
    uint16_t indices[MAX_BLOCK / 4];
    uint8_t signs[MAX_BLOCK / 8]; /* the codes' top bits, the first lowest */
} TileBlock;

typedef struct {
    const uint8_t *tiles;
    uint32_t rows, columns; /* columns are a whole number of blocks */
    TileFormat format;
} Matrix;

/* The smallest for zero points and scales that hold for runs of `columns`, which are whole slabs.
 */
static inline TileFormat tile_zero_point_format(size_t columns) {
    size_t slabs = (columns | MAX_BLOCK) / SLAB;
    return (TileFormat){.bits = 4, .has_min = true, .zero_slabs = (uint8_t)(slabs & -slabs)};
}

static inline size_t tile_block_columns(const TileFormat *format) {
    return format->groups ? MAX_BLOCK : format->zero_slabs ? format->zero_slabs * SLAB : SLAB;
}

static inline bool tile_has_nibble_scales(const TileFormat *format) {
    return format->bits == 2 && format->has_min;
}

/* Of a slab's sub-scales and sub-minimums. */
static inline size_t tile_sub_scale_bytes(const TileFormat *format) {
    size_t arrays = format->has_min && !tile_has_nibble_scales(format) ? 2 : 1;
    return arrays * format->groups * TILE_ROWS;
}

/* 1 / 2^shift */
static inline float tile_scale_factor(const TileFormat *format) {
    return float_from_bits((uint32_t)(127 - format->shift) << 23);
}

static inline size_t matrix_tiles(const Matrix *matrix) {
    return (matrix->rows + (size_t)TILE_ROWS - 1) / TILE_ROWS;
}

/* The parts of a lattice format's block. */
typedef struct {
    size_t slab_points;
    size_t scale_groups;                  /* that share a stored sub-scale: 1 or 2 */
    size_t sub_scales, index_tops, slabs; /* where they start in the block */
    size_t index_bytes, slab_bytes;       /* of a slab: its indices, and all of it */
} LatticeLayout;

static inline LatticeLayout lattice_layout(const TileFormat *format) {
    LatticeLayout layout = {.slab_points = format->bits == 4 ? SLAB / 4 : SLAB / 8,
                            .scale_groups = format->shares_sub_scales ? 2 : 1,
                            .sub_scales = TILE_ROWS * sizeof(Half)};
    size_t nibbles = (size_t)(MAX_BLOCK / SLAB * format->groups) >> format->shares_sub_scales;
    layout.index_tops = layout.sub_scales + nibbles / 2 * TILE_ROWS;
    layout.index_bytes = layout.slab_points * TILE_ROWS;
    layout.slabs = layout.index_tops + (format->index_bits - (size_t)8) * layout.index_bytes;
    layout.slab_bytes =
        layout.index_bytes + (format->index_bits == SIGNED_INDEX_BITS ? 0 : PLANE_BYTES);
    return layout;
}

size_t tile_block_bytes(const TileFormat *format);
size_t tile_bytes(const Matrix *matrix);
size_t matrix_bytes(const Matrix *matrix);

/* Interleaves 32 rows into the tile_block_bytes at `out`. */
void tile_pack_block(const TileFormat *format, const TileBlock rows[TILE_ROWS], uint8_t *out);
/* Reads one row back from the packed block at `in`. */
void tile_unpack_block(const TileFormat *format, const uint8_t *in, size_t row, TileBlock *block);
/* The weights that a block stands for: [tile_block_columns]. */
void tile_block_values(const TileFormat *format, const TileBlock *block, float *values);

/* The weights of one row: [columns]. */
void matrix_row(const Matrix *matrix, size_t row, float *values);

#endif
