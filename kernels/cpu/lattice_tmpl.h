/* Template: CpuKernels.expand_lattice, in the compiler's own vectors. A lane is a row.
 *
 * EXPAND_LATTICE starts its definition, INLINE those of its parts, and UNROLL their loops. Words is
 * a vector of uint32_t, and widen_bytes fills one. A target that looks up faster than by loads
 * defines OWN_LOOK_UP, Points, prepare_points and look_up_pairs. */
#include <string.h>

#include "kernels/cpu/kernels.h"

enum { WORD_LANES = sizeof(Words) / 4, PLANE_VECTORS = PLANE_BYTES / sizeof(Words) };

#ifndef OWN_LOOK_UP

typedef const uint32_t *Points;

INLINE void prepare_points(Points *points, const uint32_t *lattice, size_t size) {
    (void)size;
    *points = lattice;
}

/* A lane of `pairs` is two indices of 16 bits, whose points make a row's word of a plane. Gathers
 * are slower on AMD's cores and on Intel's small ones. */
static __attribute__((noinline)) void look_up_pairs(uint8_t *out, const Words *pairs, size_t planes,
                                                    const Points *points) {
    const uint32_t *lattice = *points;
    const uint8_t *in = (const void *)pairs;
#pragma GCC unroll 1
    for (size_t p = 0; p < planes; p++, in += PLANE_BYTES, out += PLANE_BYTES) {
#pragma GCC unroll 32
        for (size_t r = 0; r < TILE_ROWS; r++) {
            uint32_t pair;
            memcpy(&pair, in + 4 * r, sizeof pair);
            uint32_t word = lattice[pair & 0xFFFF] | lattice[pair >> 16] << 4;
            __asm__("" : "+r"(word)); /* keeps the compiler from building vectors */
            memcpy(out + 4 * r, &word, sizeof word);
        }
    }
}

#endif

INLINE Words load_words(const uint8_t *plane, size_t vector) {
    Words words;
    memcpy(&words, plane + vector * sizeof words, sizeof words);
    return words;
}

INLINE void store_words(uint8_t *plane, size_t vector, Words words) {
    memcpy(plane + vector * sizeof words, &words, sizeof words);
}

/* memcpy would store narrower vectors than the product loads. */
INLINE void copy_words(uint8_t *out, const uint8_t *in, size_t bytes) {
    UNROLL
    for (size_t v = 0; v < bytes / sizeof(Words); v++)
        store_words(out, v, load_words(in, v));
}

/* The pairs of indices for a slab's planes. `tops` is the block's. */
INLINE void join_indices(Words *pairs, size_t planes, const uint8_t *lows, const uint8_t *tops,
                         size_t slab, uint32_t index_bits) {
    UNROLL
    for (size_t i = 0; i < planes * PLANE_VECTORS; i++) {
        size_t p = i / PLANE_VECTORS, v = i % PLANE_VECTORS;
        pairs[i] = load_words(lows + p / 2 * PLANE_BYTES, v) >> p % 2 * 8 & 0x00FF00FF;
        if (index_bits == 8)
            continue;
        const uint32_t top_bits = index_bits - 8, mask = (lattice_size(index_bits) - 1) & 0xFF00;
        uint32_t slab_bits = 2 * planes * top_bits, bit = slab * slab_bits % 8 + 2 * p * top_bits;
        Words bytes = widen_bytes(tops + (slab * slab_bits / 8 + 2 * p * top_bits / 8) * TILE_ROWS +
                                  v * WORD_LANES);
        pairs[i] |= (bytes | bytes << (16 - top_bits)) << (8 - bit % 8) & (mask | mask << 16);
    }
}

INLINE void expand_sub_scales(uint8_t *out, const uint8_t *nibbles, size_t index) {
    typedef uint32_t Bytes __attribute__((vector_size(TILE_ROWS)));
    Bytes bytes;
    memcpy(&bytes, nibbles + index / 2 * TILE_ROWS, sizeof bytes);
    bytes = (bytes >> index % 2 * 4 & 0x0F0F0F0F) << 1 | 0x01010101;
    memcpy(out, &bytes, sizeof bytes);
}

/* The plane of top bits, from the last bit of each of a slab's four indices. */
INLINE void spread_index_signs(uint8_t *out, const uint8_t *tops) {
    typedef uint32_t Bytes __attribute__((vector_size(TILE_ROWS)));
    Bytes first, second;
    memcpy(&first, tops, sizeof first);
    memcpy(&second, tops + TILE_ROWS, sizeof second);
    Bytes signs = (first >> 3 & 0x01010101) | (first >> 5 & 0x04040404) |
                  (second << 1 & 0x10101010) | (second >> 1 & 0x40404040);
    UNROLL
    for (size_t v = 0; v < PLANE_VECTORS; v++)
        store_words(out, v, widen_bytes((const uint8_t *)&signs + v * WORD_LANES) * 0x03030303);
}

INLINE void sign_nibbles(uint8_t *planes, const uint8_t *signs) {
    UNROLL
    for (size_t i = 0; i < 4 * PLANE_VECTORS; i++) {
        size_t v = i / 4, p = i % 4;
        Words bits = load_words(signs, v);
        Words first = p < 2 ? bits << (3 - 2 * p) : bits >> (2 * p - 3);
        store_words(planes + p * PLANE_BYTES, v,
                    load_words(planes + p * PLANE_BYTES, v) | (first & 0x08080808) |
                        (bits << (6 - 2 * p) & 0x80808080));
    }
}

/* `bits` and `index_bits` are constants. */
INLINE void expand_slabs(uint8_t *out, const uint8_t *in, const Points *points, bool shares,
                         uint8_t bits, uint8_t index_bits) {
    enum { AHEAD = 8192, LINE = 64, SLABS = MAX_BLOCK / SLAB };
    const uint8_t groups = bits == 3 ? 2 : 1;
    const LatticeLayout layout = lattice_layout(
        &(TileFormat){bits, groups, .index_bits = index_bits, .shares_sub_scales = shares});
    const size_t planes = bits & 6,
                 stride = (size_t)groups * TILE_ROWS + (size_t)bits * PLANE_BYTES;
    const uint8_t *tops = in + layout.index_tops, *slabs = in + layout.slabs;
    const uint8_t *ahead = in + AHEAD;
    for (size_t s = 0; s < SLABS; s++) {
        const uint8_t *slab = slabs + s * layout.slab_bytes;
        const size_t lines = layout.slab_bytes / LINE + 1 + (index_bits == SIGNED_INDEX_BITS);
        UNROLL
        for (size_t i = 0; i < lines; i++, ahead += LINE)
            __builtin_prefetch(ahead, 0, 2);
        Words pairs[4 * PLANE_VECTORS];
        join_indices(pairs, planes, slab, tops, s, index_bits);
        uint8_t *to = out + s * stride;
        UNROLL
        for (size_t g = 0; g < groups; g++, to += TILE_ROWS)
            expand_sub_scales(to, in + layout.sub_scales, shares ? s : s * groups + g);
        if (index_bits == SIGNED_INDEX_BITS)
            spread_index_signs(to + planes * PLANE_BYTES, tops + 2 * s * TILE_ROWS);
        else if (bits == 3)
            copy_words(to + planes * PLANE_BYTES, slab + PLANE_BYTES, PLANE_BYTES);
        look_up_pairs(to, pairs, planes, points);
    }
    /* Only now, since a vector cannot be read from narrow stores that are still under way. */
    for (size_t s = 0; bits == 4 && s < SLABS; s++)
        sign_nibbles(out + s * stride + TILE_ROWS,
                     slabs + s * layout.slab_bytes + layout.index_bytes);
}

EXPAND_LATTICE(uint8_t *out, const TileFormat *format, const uint8_t *in) {
    Points points;
    prepare_points(&points, LATTICE_POINTS + lattice_start(format->bits, format->index_bits),
                   lattice_size(format->index_bits));
    copy_words(out, in, TILE_ROWS * sizeof(Half));
    out += TILE_ROWS * sizeof(Half);
    bool shares = format->shares_sub_scales;
    if (format->bits == 4 && format->index_bits == 8)
        expand_slabs(out, in, &points, false, 4, 8);
    else if (format->bits == 4)
        expand_slabs(out, in, &points, false, 4, 9);
    else if (format->index_bits == 8)
        expand_slabs(out, in, &points, shares, 3, 8);
    else if (format->index_bits == 9)
        expand_slabs(out, in, &points, shares, 3, 9);
    else if (format->index_bits == 10)
        expand_slabs(out, in, &points, shares, 3, 10);
    else
        expand_slabs(out, in, &points, shares, 3, SIGNED_INDEX_BITS);
}
