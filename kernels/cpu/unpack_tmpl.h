/* Template: packed weights to codes and scales. It follows the vector header of x86 or Arm, and
 * uses only what both define. */
#ifndef KERNELS_CPU_UNPACK_TMPL_H
#define KERNELS_CPU_UNPACK_TMPL_H

/* What selects the code of a product. Always constants. */
typedef struct {
    unsigned bits;   /* as stored */
    bool has_levels; /* which widen the codes */
    size_t groups;   /* scales in a slab: 1 or 2 */
} Variant;

/* Calls `body(variant, ...)` with the format's variant as a constant. */
#define WITH_VARIANT(format, body, ...)                                                            \
    ((format)->bits == 2    ? body((Variant){2, true, 2}, __VA_ARGS__)                             \
     : (format)->bits == 3  ? body((Variant){3, true, 2}, __VA_ARGS__)                             \
     : (format)->has_levels ? body((Variant){4, true, 1}, __VA_ARGS__)                             \
     : (format)->bits == 4  ? body((Variant){4, false, 1}, __VA_ARGS__)                            \
     : (format)->bits == 5  ? body((Variant){5, false, 1}, __VA_ARGS__)                            \
     : (format)->bits == 6  ? body((Variant){6, false, 2}, __VA_ARGS__)                            \
                            : body((Variant){8, false, 1}, __VA_ARGS__))

INLINE unsigned level_bits(Variant variant) {
    return !variant.has_levels ? variant.bits : variant.bits == 2 ? 5 : variant.bits == 3 ? 7 : 8;
}

/* The highest level, or a little more. */
INLINE unsigned top_level(Variant variant, const TileFormat *format) {
    unsigned top = variant.bits > 3 ? (1U << level_bits(variant)) - 1 : 0;
    for (size_t i = 0; variant.bits <= 3 && i < 1U << variant.bits; i++)
        top = format->levels[i] > top ? format->levels[i] : top;
    return top;
}

/* The byte's bits from `from` upwards, moved to `to` and masked. */
INLINE Ints move_bits(Ints bytes, int from, int to, uint8_t mask) {
    Ints moved = from > to ? OP(srli_epi16)(bytes, from - to) : OP(slli_epi16)(bytes, to - from);
    return moved & OP(set1_epi8)((char)mask);
}

INLINE Ints unpack_quad(Variant variant, const TileFormat *format, const uint8_t *planes, int q) {
    const ptrdiff_t plane = PLANE_BYTES;
    if (variant.bits == 8)
        return load_ints(planes + q * plane);
    Ints codes = variant.bits < 4
                     ? move_bits(load_ints(planes + q / 4 * plane), 2 * (q % 4), 0, 3)
                     : move_bits(load_ints(planes + q / 2 * plane), 4 * (q % 2), 0, 0x0F);
    if (variant.bits == 3)
        codes |= move_bits(load_ints(planes + 2 * plane), q, 2, 0x04);
    if (variant.bits == 5)
        codes |= move_bits(load_ints(planes + 4 * plane), q, 4, 0x10);
    if (variant.bits == 6)
        codes |= move_bits(load_ints(planes + (4 + q / 4) * plane), 2 * (q % 4), 4, 0x30);
    if (variant.has_levels)
        codes = OP(shuffle_epi8)(load_table(format->levels), codes);
    return codes;
}

/* The parts of a packed slab. */
typedef struct {
    const uint8_t *block_scales, *sub_scales, *planes;
} Packed;

/* The hardware's own prefetcher stops at each page's end. */
INLINE void prefetch_plane(const uint8_t *at) {
    enum { AHEAD = 8192 };
    __builtin_prefetch(at + AHEAD);
    __builtin_prefetch(at + AHEAD + CACHE_LINE);
}

INLINE void prefetch_weights(const uint8_t *at, size_t bytes) {
    for (size_t i = 0; i < bytes; i += PLANE_BYTES)
        prefetch_plane(at + i);
}

/* A constant 0 for the variants that cannot have zero points. */
INLINE size_t zero_slabs(Variant variant, const TileFormat *format) {
    return variant.bits == 4 && !variant.has_levels ? format->zero_slabs : 0;
}

/* The slab with this index in its tile, which starts at `*at`. Moves that to the next one. */
INLINE void locate_slab(Variant variant, const TileFormat *format, size_t index, const uint8_t **at,
                        Packed *packed) {
    const size_t arrays = (size_t)TILE_ROWS * (format->has_min ? 2 : 1);
    const size_t shared = zero_slabs(variant, format);
    if ((index & (format->groups ? MAX_BLOCK / SLAB - 1 : shared - (shared > 0))) == 0) {
        packed->block_scales = *at;
        *at += arrays * sizeof(Half);
    }
    packed->sub_scales = *at;
    packed->planes = *at + (variant.bits == 2 ? TILE_ROWS : arrays) * format->groups;
    *at = packed->planes + (size_t)variant.bits * PLANE_BYTES;
}

INLINE void next_slab(Variant variant, const TileFormat *format, size_t index, const uint8_t **at,
                      Packed *packed) {
    UNROLL
    for (size_t i = 0; i <= variant.bits; i++)
        prefetch_plane(*at + i * PLANE_BYTES);
    locate_slab(variant, format, index, at, packed);
}

/* Of one group in LANES rows: weight = scale * code + offset. */
typedef struct {
    Floats scale, offset;
} Scaling;

INLINE Scaling unpack_scaling(Variant variant, const TileFormat *format, Packed packed, size_t row,
                              size_t group) {
    const uint8_t *sub = packed.sub_scales + group * TILE_ROWS + row;
    Floats scale = load_halves(packed.block_scales + row * sizeof(Half));
    if (variant.has_levels)
        scale *= splat(tile_scale_factor(format));
    bool nibbles = variant.bits == 2 && format->has_min;
    if (format->groups)
        scale *= nibbles ? load_nibbles(sub, 0) : load_int8s(sub);
    if (!format->has_min)
        return (Scaling){scale, scale * splat(-(float)format->zero)};
    Floats min = load_halves(packed.block_scales + (TILE_ROWS + row) * sizeof(Half));
    if (format->groups)
        min *= nibbles ? load_nibbles(sub, 4) : load_int8s(sub + variant.groups * TILE_ROWS);
    else if (zero_slabs(variant, format))
        min *= scale;
    return (Scaling){scale, min};
}

#endif
