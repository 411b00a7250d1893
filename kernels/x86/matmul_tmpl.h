/* Template: the exact integer product. VNNI_DOT, where defined, is the target's 4-byte dot product.
 *
 * A few rows at a time meet a slab of all the tile's rows, and add to sums in the L1 cache. One row
 * unpacks the weights on its way. For more they are unpacked first: into the cache, or with VNNI
 * and 32 registers into those. A row has the same arithmetic in each case.
 */
#include "kernels/x86/slab_tmpl.h"

#define BYTES ((Variant){8, false, 1})

/* A slab's codes. */
typedef struct {
    Variant stored; /* a constant */
    const TileFormat *format;
    const uint8_t *planes;
    bool prefetches; /* a plane with each quad */
} Codes;

INLINE Ints quad_codes(Codes codes, size_t q, size_t v) {
    if (codes.prefetches && v == 0 && q < codes.stored.bits)
        prefetch_plane(codes.planes + q * PLANE_BYTES);
    return unpack_quad(codes.stored, codes.format, codes.planes + v * sizeof(Ints), (int)q);
}

/* These have two groups in a slab and no minimum, and their zero is taken off the integer sum. */
INLINE bool subtracts_zero(Variant variant) {
    return variant.groups == 2 && variant.bits > 2;
}

/* Codes of 8 bits have their zero at 128. Their sums start from QuantSlab.start, which corrects for
 * that and leaves the bits of a float. */
INLINE Ints first_dot(Variant variant, const QuantSlab *in) {
    return OP(set1_epi32)(level_bits(variant) == 8 ? in->start : 0);
}

INLINE Ints minus_zero(const TileFormat *format, const QuantSlab *in, size_t group) {
    return OP(cvtps_epi32)(splat(in->half_sums[group]) * splat(-(float)format->zero));
}

/* What a row needs beside its QuantSlab, without VNNI. */
typedef union {
    alignas(32) int8_t digits[2][SLAB]; /* code = digits[0] + 16 * digits[1], each from -8 to 8 */
    int32_t zeros[SLAB_QUADS]; /* the zero's share in a 16-bit sum of the quad's group, twice */
} RowAid;

#ifdef VNNI_DOT

/* Enough sums side by side to hide their latency. */
enum { SLAB_ROWS = REGISTERS == 16 ? 3 : 4, HOLDS_SLAB = REGISTERS == 32 };

INLINE size_t patch_rows(Variant variant) {
    (void)variant;
    return SLAB_ROWS;
}

INLINE void prepare_row(Variant variant, RowAid *aid, const TileFormat *format,
                        const QuantSlab *in) {
    (void)variant, (void)aid, (void)format, (void)in;
}

INLINE void dot_group(Variant variant, Ints dots[][STRIP_VECTORS], Codes codes, const QuantSlab *in,
                      const RowAid *aids, size_t rows, size_t group) {
    (void)aids;
    UNROLL
    for (size_t i = 0; i < rows * STRIP_VECTORS; i++) {
        const QuantSlab *row = &in[i / STRIP_VECTORS];
        dots[i / STRIP_VECTORS][i % STRIP_VECTORS] = subtracts_zero(variant)
                                                         ? minus_zero(codes.format, row, group)
                                                         : first_dot(variant, row);
    }
    const size_t quads = SLAB_QUADS / variant.groups;
    UNROLL
    for (size_t i = 0; i < quads; i++) {
        size_t q = group * quads + i;
        UNROLL
        for (size_t j = 0; j < rows * STRIP_VECTORS; j++) {
            /* In the order that needs the fewest registers. */
            size_t r = HOLDS_SLAB ? j / STRIP_VECTORS : j % rows;
            size_t v = HOLDS_SLAB ? j % STRIP_VECTORS : j / rows;
            dots[r][v] =
                dot_bytes(dots[r][v], quad_codes(codes, q, v), splat_quad(in[r].codes + 4 * q));
        }
    }
}

#else

/* Without VNNI, products add up in 16 bits. Beside codes of 8 bits, a row's two digits fill the
 * places of two rows. Those of 6 bits may wrap around until their zero's share is taken off. */
enum { SLAB_ROWS = 2, HOLDS_SLAB = false };

INLINE size_t patch_rows(Variant variant) {
    return level_bits(variant) >= 7 ? 1 : SLAB_ROWS;
}

INLINE void prepare_row(Variant variant, RowAid *aid, const TileFormat *format,
                        const QuantSlab *in) {
    const __m256i codes = _mm256_loadu_si256((const void *)in->codes), eight = _mm256_set1_epi8(8);
    __m256i *out = (void *)aid;
    if (level_bits(variant) == 8) {
        __m256i eighths =
            _mm256_srli_epi16(codes ^ _mm256_set1_epi8(-128), 3) & _mm256_set1_epi8(31);
        out[0] = _mm256_sub_epi8((codes ^ eight) & _mm256_set1_epi8(15), eight);
        out[1] = _mm256_sub_epi8(_mm256_avg_epu8(eighths, _mm256_setzero_si256()), eight);
    } else if (level_bits(variant) == 6) {
        __m256i sums = _mm256_maddubs_epi16(_mm256_set1_epi8((char)format->zero), codes);
        sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0x4E));
        out[0] = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0xB1));
    } else {
        return;
    }
    __asm__("" : "+m"(*aid)); /* a load broadcasts for nothing */
}

/* The 16-bit sums of `count` quads from `first`. */
INLINE void sum_pairs(Ints sums[][STRIP_VECTORS], Codes codes, const int8_t *const *in, size_t rows,
                      size_t first, size_t count) {
    UNROLL
    for (size_t i = 0; i < count; i++) {
        Ints quads[SLAB_ROWS];
        UNROLL
        for (size_t r = 0; r < rows; r++)
            quads[r] = splat_quad(in[r] + 4 * (first + i));
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            Ints weights = quad_codes(codes, first + i, v);
            UNROLL
            for (size_t r = 0; r < rows; r++)
                sums[r][v] =
                    i ? add_pairs(sums[r][v], weights, quads[r]) : first_pairs(weights, quads[r]);
        }
    }
}

INLINE void dot_group(Variant variant, Ints dots[][STRIP_VECTORS], Codes codes, const QuantSlab *in,
                      const RowAid *aids, size_t rows, size_t group) {
    const unsigned bits = level_bits(variant);
    const size_t quads = SLAB_QUADS / variant.groups, places = bits == 8 ? 2 : rows;
    /* 2 * fit * 2^bits * 127 < 2^15 */
    const size_t fit = bits == 8 || bits == 6 ? quads : (size_t)128 >> bits;
    const int8_t *inputs[] = {bits == 8 ? aids->digits[0] : in[0].codes,
                              bits == 8 ? aids->digits[1] : in[rows - 1].codes};
    UNROLL
    for (size_t q = 0; q < quads; q += fit) {
        Ints sums[SLAB_ROWS][STRIP_VECTORS];
        sum_pairs(sums, codes, inputs, places, group * quads + q, fit);
        UNROLL
        for (size_t i = 0; i < rows * STRIP_VECTORS; i++) {
            size_t r = i / STRIP_VECTORS, v = i % STRIP_VECTORS;
            const Ints ones = OP(set1_epi16)(1);
            Ints sum = sums[r][v];
            if (bits == 6)
                sum = OP(sub_epi16)(sum, OP(set1_epi32)(aids[r].zeros[group * quads]));
            if (bits >= 7 && q == 0)
                dots[r][v] =
                    bits == 8 ? first_dot(variant, in) : minus_zero(codes.format, in, group);
            dots[r][v] = bits >= 7 || q > 0 ? dot_words(dots[r][v], sum, ones)
                                            : (Ints)OP(madd_epi16)(sum, ones);
            if (bits == 8)
                dots[r][v] = dot_words(dots[r][v], sums[1][v], OP(set1_epi16)(16));
        }
    }
}

#endif

/* For the sums that start from the bits of a float. It is exact: a scale has at most 18 bits. */
INLINE Scaling byte_scaling(Floats scale) {
    return (Scaling){scale, scale * splat(-float_from_bits(FLOAT_OF_ZERO))};
}

INLINE Scaling slab_scaling(Variant variant, const TileFormat *format, Packed packed, size_t row,
                            size_t group) {
    Scaling scaling = unpack_scaling(variant, format, packed, row, group);
    return level_bits(variant) == 8 ? byte_scaling(scaling.scale) : scaling;
}

INLINE void add_group(Variant variant, float *restrict out, Scaling scaling, Ints dot,
                      const QuantSlab *in, size_t group) {
    Floats sum;
    if (level_bits(variant) == 8)
        sum = mul_add((Floats)dot, scaling.scale, scaling.offset);
    else if (subtracts_zero(variant))
        sum = OP(cvtepi32_ps)(dot) * scaling.scale;
    else
        sum = mul_add(OP(cvtepi32_ps)(dot), scaling.scale,
                      scaling.offset * splat(variant.groups == 1 ? in->sum : in->half_sums[group]));
    store(out, mul_add(sum, splat(in->scale), load(out)));
}

/* `scalings` is [groups][STRIP_VECTORS]. */
INLINE void multiply_slab_patch(Variant variant, float *restrict out, Codes codes,
                                const Scaling *scalings, const QuantSlab *restrict in,
                                const RowAid *aids, size_t rows) {
    if (!HOLDS_SLAB) /* keeps GCC from loading it before the loop over the rows, and spilling it */
        __asm__ volatile("" : "+r"(codes.planes), "+r"(scalings));
    UNROLL
    for (size_t g = 0; g < variant.groups; g++) {
        Ints dots[SLAB_ROWS][STRIP_VECTORS];
        dot_group(variant, dots, codes, in, aids, rows, g);
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            const QuantSlab row = {.scale = in[r].scale,
                                   .sum = in[r].sum,
                                   .half_sums = {in[r].half_sums[0], in[r].half_sums[1]}};
            UNROLL
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                add_group(variant, out + r * TILE_ROWS + v * LANES, scalings[g * STRIP_VECTORS + v],
                          dots[r][v], &row, g);
        }
        /* Nor may it keep the sums of one group in registers for the next. */
        __asm__ volatile("" : : : "memory");
    }
}

/* `planes` are of 8 bits. A row is prepared while the one before it is multiplied. */
INLINE void multiply_slab(Variant variant, float *out, const TileFormat *format, const void *planes,
                          const Scaling *scalings, const QuantSlab *in, size_t rows) {
    const Codes codes = {BYTES, format, planes, false};
    const size_t most = patch_rows(variant);
    RowAid aids[SLAB_ROWS];
    if (most == 1)
        prepare_row(variant, aids, format, in);
    size_t r = 0;
    for (; r + most <= rows; r += most) {
        if (most == 1 && r + 1 < rows)
            prepare_row(variant, &aids[(r + 1) % 2], format, &in[r + 1]);
        UNROLL
        for (size_t i = 0; i < most; i++)
            if (most > 1)
                prepare_row(variant, &aids[i], format, &in[r + i]);
        multiply_slab_patch(variant, out + r * TILE_ROWS, codes, scalings, in + r,
                            &aids[most == 1 ? r % 2 : 0], most);
    }
    if (most > 2 && !HOLDS_SLAB && r + 2 <= rows) {
        multiply_slab_patch(variant, out + r * TILE_ROWS, codes, scalings, in + r, aids, 2);
        r += 2;
    }
    for (; most > 1 && r < rows; r++) {
        prepare_row(variant, aids, format, &in[r]);
        multiply_slab_patch(variant, out + r * TILE_ROWS, codes, scalings, in + r, aids, 1);
    }
}

INLINE void multiply_held(Variant variant, float *out, TileFormat format, const uint8_t *at,
                          const QuantSlab *in, size_t slabs, size_t rows) {
    format = known_format(variant, format);
    Packed packed = {0};
    for (size_t s = 0; s < slabs; s++, in += rows) {
        next_slab(variant, &format, s, &at, &packed);
        Slab slab;
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            unpack_vector(variant, &slab, &format, packed, v);
            if (level_bits(variant) == 8)
                slab.groups[0][v] = byte_scaling(slab.groups[0][v].scale);
        }
        multiply_slab(variant, out, &format, slab.codes, *slab.groups, in, rows);
    }
}

/* Straight from the packed slab. */
INLINE void multiply_row(Variant variant, float *restrict out, const TileFormat *format,
                         Packed packed, const QuantSlab *in) {
    RowAid aid;
    prepare_row(variant, &aid, format, in);
    UNROLL
    for (size_t g = 0; g < variant.groups; g++) {
        Ints dots[1][STRIP_VECTORS];
        dot_group(variant, dots, (Codes){variant, format, packed.planes, true}, in, &aid, 1, g);
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            add_group(variant, out + v * LANES, slab_scaling(variant, format, packed, v * LANES, g),
                      dots[0][v], in, g);
    }
}

/* For a constant count of rows. Where memory is the limit, it is kept busiest by prefetches that
 * are spread among the loads, and by sums that stay in registers. */
INLINE void multiply_streaming(Variant variant, float *restrict out, TileFormat format,
                               const uint8_t *at, const QuantSlab *in, size_t slabs, size_t rows) {
    format = known_format(variant, format);
    Packed packed = {0};
    for (size_t s = 0; s < slabs; s++) {
        prefetch_plane(at);
        locate_slab(variant, &format, s, &at, &packed);
        UNROLL
        for (size_t r = 0; r < rows; r++)
            multiply_row(variant, out + r * TILE_ROWS, &format, packed, in++);
    }
}

/* Of slabs that are unpacked, or without `slabs` of bytes as they are packed. */
INLINE void multiply_slabs(Variant variant, float *out, const TileFormat *format, const uint8_t *at,
                           const Slab *slabs, size_t count, size_t bytes, const QuantSlab *in,
                           size_t rows) {
    for (size_t s = 0; s < count; s++, in += rows, at += bytes) {
        prefetch_weights(at, bytes);
        Scaling own[STRIP_VECTORS];
        const bool is_packed = level_bits(variant) == 8 && !slabs;
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            own[v] = byte_scaling(is_packed ? load_halves(at + v * LANES * sizeof(Half))
                                            : slabs[s].groups[0][v].scale);
        multiply_slab(variant, out, format,
                      is_packed ? at + TILE_ROWS * sizeof(Half) : (const void *)slabs[s].codes,
                      level_bits(variant) == 8 ? own : *slabs[s].groups, in, rows);
    }
}

/* Once unpacked, formats with the same arithmetic share their code. */
OUTLINE void multiply_unpacked(float *out, const TileFormat *format, const uint8_t *at,
                               const Slab *slabs, size_t count, size_t bytes, const QuantSlab *in,
                               size_t rows) {
#define MULTIPLY(...) multiply_slabs(__VA_ARGS__, out, format, at, slabs, count, bytes, in, rows)
    if (format->bits == 2)
        MULTIPLY((Variant){2, true, 2});
#ifndef VNNI_DOT
    else if (format->bits == 3 &&
             (format->zero > 32 || top_level((Variant){.bits = 3}, format) > 32))
        MULTIPLY((Variant){3, true, 2});
    else if (format->bits == 5)
        MULTIPLY((Variant){5, false, 1});
#endif
    else if (format->groups == 2)
        MULTIPLY((Variant){6, false, 2});
    else if (format->bits == 8 || format->has_levels)
        MULTIPLY(BYTES);
    else
        MULTIPLY((Variant){4, false, 1});
#undef MULTIPLY
}

KERNEL void multiply_tile(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                          size_t rows) {
    const TileFormat format = matrix->format;
    const size_t total = matrix->columns / SLAB, bytes = tile_bytes(matrix);
    const uint8_t *at = matrix->tiles + tile * bytes;
    if (format.bits == 8 && rows == 2 && patch_rows(BYTES) > 1) { /* as in the head's two passes */
        multiply_streaming(BYTES, out, format, at, in, total, 2);
    } else if (HOLDS_SLAB && format.bits == 8 && rows == 1) {
        multiply_streaming(BYTES, out, format, at, in, total, 1);
    } else if (HOLDS_SLAB) {
        WITH_VARIANT(&format, multiply_held, out, format, at, in, total, rows);
    } else if (rows == 1) {
        WITH_VARIANT(&format, multiply_streaming, out, format, at, in, total, 1);
    } else {
        const size_t slab_bytes = bytes / total; /* on average */
        Slab slabs[BLOCK_SLABS];
        for (size_t s = 0, count; s < total; s += count) {
            count = format.bits == 8 || total - s < BLOCK_SLABS ? total - s : BLOCK_SLABS;
            if (format.bits != 8)
                unpack_slabs(slabs, &format, at + s * slab_bytes, count);
            multiply_unpacked(out, &format, at + s * slab_bytes, format.bits == 8 ? NULL : slabs,
                              count, slab_bytes, in + s * rows, rows);
        }
    }
}

KERNEL double spin_int8(size_t rounds) {
    enum { SUMS = 12 };
    Ints sums[SUMS] = {0};
    Ints operand = OP(set1_epi8)(1);
    for (size_t i = 0; i < rounds; i++) {
        UNROLL
        for (size_t s = 0; s < SUMS; s++) {
            /* The empty statements keep the compiler from sharing or dropping the work. */
            __asm__ volatile("" : "+x"(operand));
#ifdef VNNI_DOT
            sums[s] = dot_bytes(sums[s], operand, operand);
#else
            sums[s] = OP(add_epi16)(sums[s], OP(maddubs_epi16)(operand, operand));
#endif
            __asm__ volatile("" : "+x"(sums[s]));
        }
    }
    return (double)rounds * SUMS * sizeof(Ints);
}
