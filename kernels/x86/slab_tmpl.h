/* Template: unpacks slabs of any format into the L1 cache. The products of many rows start here, so
 * that only this step is compiled for each format. */
#ifndef KERNELS_X86_SLAB_TMPL_H
#define KERNELS_X86_SLAB_TMPL_H

#include "kernels/x86/codes_tmpl.h"

enum { BLOCK_SLABS = MAX_BLOCK / SLAB };

typedef struct {
    Ints codes[SLAB_QUADS][STRIP_VECTORS]; /* as the planes of 8 bits */
    Scaling groups[2][STRIP_VECTORS];
} Slab;

INLINE size_t slab_groups(const TileFormat *format) {
    return format->groups == 2 ? 2 : 1;
}

/* The same format, with what follows from its variant as constants. */
INLINE TileFormat known_format(Variant variant, TileFormat format) {
    format.groups = variant.groups == 2 ? 2 : variant.bits == 8 ? 0 : format.groups;
    format.has_min &= variant.bits == 2 || (!variant.has_levels && variant.bits <= 5);
    return format;
}

INLINE void unpack_vector(Variant variant, Slab *slab, const TileFormat *format, Packed packed,
                          size_t v) {
    Ints codes[SLAB_QUADS];
    UNROLL
    for (int q = 0; q < SLAB_QUADS; q++)
        codes[q] = unpack_quad(variant, format, packed.planes + v * sizeof(Ints), q);
    UNROLL
    for (size_t q = 0; q < SLAB_QUADS; q++)
        slab->codes[q][v] = codes[q];
    UNROLL
    for (size_t g = 0; g < variant.groups; g++)
        slab->groups[g][v] = unpack_scaling(variant, format, packed, v * LANES, g);
}

INLINE void unpack_variant(Variant variant, Slab *slabs, TileFormat format, const uint8_t *at,
                           size_t count) {
    format = known_format(variant, format);
    Packed packed = {0};
    for (size_t s = 0; s < count; s++) {
        locate_slab(variant, &format, s, &at, &packed);
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            unpack_vector(variant, &slabs[s], &format, packed, v);
    }
}

/* `at` is the start of a block. */
OUTLINE void unpack_slabs(Slab *slabs, const TileFormat *format, const uint8_t *at, size_t count) {
    WITH_VARIANT(format, unpack_variant, slabs, *format, at, count);
}

/* Weights to prefetch a little at a time: all at once, the core would wait for them. */
typedef struct {
    const uint8_t *at;
    size_t lines; /* at a time */
} Prefetch;

INLINE Prefetch plan_prefetch(const uint8_t *next, const Matrix *block, size_t rows,
                              size_t rows_at_a_time) {
    size_t times = (rows + rows_at_a_time - 1) / rows_at_a_time;
    return (Prefetch){next, tile_bytes(block) / CACHE_LINE / times + 1};
}

INLINE void prefetch_more(Prefetch *prefetch) {
    for (size_t i = 0; i < prefetch->lines; i++, prefetch->at += CACHE_LINE)
        _mm_prefetch((const char *)prefetch->at, _MM_HINT_T1);
}

#endif
