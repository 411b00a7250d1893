/* Template: the exact integer product. VNNI_DOT, where defined, is the target's 4-byte dot product.
 *
 * A slab of weights is unpacked into registers once, and all rows of activations stream past it
 * while their sums stay in the L1 cache. A row has the same arithmetic alone and among many. */
#include "kernels/x86/codes_tmpl.h"

/* One slab of LANES rows. */
typedef struct {
    Ints codes[SLAB_QUADS];
    Ints high[SLAB_QUADS]; /* the upper nibbles, where codes are split */
    Scaling groups[2];
} Slab;

enum { MAX_HELD = REGISTERS / 16 }; /* slabs of LANES rows: half of the registers */

#ifdef VNNI_DOT

enum { MAX_ROWS = 4 }; /* side by side, to hide the latency of their sums */

INLINE bool splits_codes(Variant variant) {
    (void)variant;
    return false;
}

INLINE void add_dots(Variant variant, Ints dots[][MAX_HELD], const Slab *slabs, size_t held,
                     const QuantSlab *in, size_t rows, size_t first) {
    size_t end = first + SLAB_QUADS / variant.groups;
    UNROLL
    for (size_t q = first; q < end; q++) {
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Ints quad = splat_quad(in[r].codes + 4 * q);
            UNROLL
            for (size_t h = 0; h < held; h++)
                dots[r][h] = dot_bytes(dots[r][h], slabs[h].codes[q], quad);
        }
    }
}

#else

enum { MAX_ROWS = 1 };

/* Without VNNI, pairs of products must fit 16 bits, so 8-bit codes are taken as two nibbles. */
INLINE bool splits_codes(Variant variant) {
    return level_bits(variant) == 8;
}

/* Adds in 16 bits, and only then widens, times `factor`. */
INLINE Ints dot_narrow(const Ints *codes, const int8_t *in, size_t count, short factor) {
    Ints sum = OP(maddubs_epi16)(codes[0], splat_quad(in));
    UNROLL
    for (size_t q = 1; q < count; q++)
        sum = OP(add_epi16)(sum, OP(maddubs_epi16)(codes[q], splat_quad(in + 4 * q)));
    return OP(madd_epi16)(sum, OP(set1_epi16)(factor));
}

INLINE Ints dot_quads(Variant variant, const Slab *slab, const int8_t *in, size_t first) {
    if (splits_codes(variant))
        return OP(add_epi32)(dot_narrow(slab->codes, in, SLAB_QUADS, 1),
                             dot_narrow(slab->high, in, SLAB_QUADS, 16));
    size_t fit = (size_t)128 >> level_bits(variant); /* quads: 2 * fit * 2^bits * 127 < 2^15 */
    size_t end = first + SLAB_QUADS / variant.groups;
    Ints sum = {0};
    UNROLL
    for (size_t q = first; q < end; q += fit)
        sum = OP(add_epi32)(sum, dot_narrow(slab->codes + q, in + 4 * q, fit, 1));
    return sum;
}

INLINE void add_dots(Variant variant, Ints dots[][MAX_HELD], const Slab *slabs, size_t held,
                     const QuantSlab *in, size_t rows, size_t first) {
    (void)rows;
    UNROLL
    for (size_t h = 0; h < held; h++)
        dots[0][h] = OP(add_epi32)(dots[0][h], dot_quads(variant, &slabs[h], in->codes, first));
}

#endif

/* Codes of 8 bits have their zero at 128. Their sums start from QuantSlab.start, which corrects for
 * that and leaves the bits of a float. */
INLINE Ints first_dot(Variant variant, const QuantSlab *in) {
    return OP(set1_epi32)(level_bits(variant) == 8 ? in->start : 0);
}

INLINE Scaling slab_scaling(Variant variant, const TileFormat *format, Packed packed, size_t row,
                            size_t group) {
    Scaling scaling = unpack_scaling(variant, format, packed, row, group);
    if (level_bits(variant) == 8) /* exact: a scale has at most 18 bits */
        scaling.offset = scaling.scale * splat(-float_from_bits(FLOAT_OF_ZERO));
    return scaling;
}

INLINE void add_group(Variant variant, float *out, Scaling scaling, Ints dot, const QuantSlab *in,
                      size_t group) {
    Floats sum =
        level_bits(variant) == 8
            ? mul_add((Floats)dot, scaling.scale, scaling.offset)
            : mul_add(OP(cvtepi32_ps)(dot), scaling.scale,
                      scaling.offset * splat(variant.groups == 1 ? in->sum : in->half_sums[group]));
    store(out, mul_add(sum, splat(in->scale), load(out)));
}

INLINE void multiply_rows(Variant variant, float *out, const Slab *slabs, size_t held,
                          const QuantSlab *in, size_t rows) {
    UNROLL
    for (size_t g = 0; g < variant.groups; g++) {
        Ints dots[MAX_ROWS][MAX_HELD];
        UNROLL
        for (size_t i = 0; i < rows * MAX_HELD; i++)
            dots[i / MAX_HELD][i % MAX_HELD] = first_dot(variant, &in[i / MAX_HELD]);
        add_dots(variant, dots, slabs, held, in, rows, g * SLAB_QUADS / 2);
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            UNROLL
            for (size_t h = 0; h < held; h++)
                add_group(variant, out + r * TILE_ROWS + h * LANES, slabs[h].groups[g], dots[r][h],
                          &in[r], g);
        }
    }
}

INLINE void unpack_slab(Variant variant, const TileFormat *format, Packed packed, size_t row,
                        Slab *slab) {
    UNROLL
    for (size_t g = 0; g < variant.groups; g++)
        slab->groups[g] = slab_scaling(variant, format, packed, row, g);
    UNROLL
    for (int q = 0; q < SLAB_QUADS; q++) {
        Ints codes = unpack_quad(variant, format, packed.planes + 4 * row, q);
        slab->codes[q] = splits_codes(variant) ? move_bits(codes, 0, 0, 0x0F) : codes;
        if (splits_codes(variant))
            slab->high[q] = move_bits(codes, 4, 0, 0x0F);
    }
}

#ifndef VNNI_DOT

/* Without VNNI the product is bound by its count of instructions. So with many rows, nibbles are
 * read back from the L1 cache two vectors at a time, and each broadcast serves both. */
enum { PATCH_ROWS = 4, MIN_PATCHED_ROWS = 8 };

/* sums[r][0] and sums[r][1] get the 16-bit sums of row r with `left` and `right`. */
INLINE void dot_patch(Ints sums[][2], const Ints *left, const Ints *right, const QuantSlab *in,
                      size_t rows) {
    UNROLL
    for (size_t q = 0; q < SLAB_QUADS; q++) {
        Ints codes[2] = {left[q], right[q]};
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Ints quad = splat_quad(in[r].codes + 4 * q);
            UNROLL
            for (size_t v = 0; v < 2; v++) {
                Ints pairs = OP(maddubs_epi16)(codes[v], quad);
                sums[r][v] = q == 0 ? pairs : (Ints)OP(add_epi16)(sums[r][v], pairs);
                /* Keeps GCC from putting off the additions, and spilling their operands. */
                __asm__ volatile("" : "+x"(sums[r][v]));
            }
        }
    }
}

/* Two slabs of nibbles, or the two nibbles of one. */
INLINE void multiply_nibbles(Variant variant, float *out, const Slab *slabs, const QuantSlab *in,
                             size_t rows) {
    Ints sums[PATCH_ROWS][2];
    __asm__ volatile("" : "+r"(slabs));
    dot_patch(sums, slabs->codes, splits_codes(variant) ? slabs->high : slabs[1].codes, in, rows);
    UNROLL
    for (size_t r = 0; r < rows; r++, out += TILE_ROWS) {
        Ints left = OP(madd_epi16)(sums[r][0], OP(set1_epi16)(1));
        Ints right = OP(madd_epi16)(sums[r][1], OP(set1_epi16)(splits_codes(variant) ? 16 : 1));
        if (splits_codes(variant))
            left = OP(add_epi32)(OP(add_epi32)(left, right), first_dot(variant, &in[r]));
        else
            add_group(variant, out + LANES, slabs[1].groups[0], right, &in[r], 0);
        add_group(variant, out, slabs->groups[0], left, &in[r], 0);
    }
}

/* False, with nothing done, where holding the slab in registers is faster. */
INLINE bool multiply_patches(Variant variant, float *out, const TileFormat *format, Packed packed,
                             const QuantSlab *in, size_t rows) {
    if (rows < MIN_PATCHED_ROWS || (level_bits(variant) != 4 && !splits_codes(variant)))
        return false;
    const size_t held = splits_codes(variant) ? 1 : 2;
    for (size_t first = 0; first < TILE_ROWS; first += held * LANES) {
        Slab slabs[2];
        UNROLL
        for (size_t h = 0; h < held; h++)
            unpack_slab(variant, format, packed, first + h * LANES, &slabs[h]);
        __asm__ volatile("" : "+m"(slabs));
        size_t r = 0;
        for (; r + PATCH_ROWS <= rows; r += PATCH_ROWS)
            multiply_nibbles(variant, out + r * TILE_ROWS + first, slabs, in + r, PATCH_ROWS);
        for (; r < rows; r++)
            multiply_nibbles(variant, out + r * TILE_ROWS + first, slabs, in + r, 1);
    }
    return true;
}

#endif

INLINE void multiply_slab(Variant variant, float *out, const TileFormat *format, Packed packed,
                          const QuantSlab *in, size_t rows) {
#ifndef VNNI_DOT
    if (multiply_patches(variant, out, format, packed, in, rows))
        return;
#endif
    const size_t held = splits_codes(variant) ? 1 : MAX_HELD;
    for (size_t first = 0; first < TILE_ROWS; first += held * LANES) {
        Slab slabs[MAX_HELD];
        UNROLL
        for (size_t h = 0; h < held; h++)
            unpack_slab(variant, format, packed, first + h * LANES, &slabs[h]);
        size_t r = 0;
        for (; MAX_ROWS > 1 && r + MAX_ROWS <= rows; r += MAX_ROWS)
            multiply_rows(variant, out + r * TILE_ROWS + first, slabs, held, in + r, MAX_ROWS);
        for (; r < rows; r++)
            multiply_rows(variant, out + r * TILE_ROWS + first, slabs, held, in + r, 1);
    }
}

INLINE void multiply_variant(Variant variant, float *out, const Matrix *matrix, size_t tile,
                             const QuantSlab *in, size_t rows) {
    const TileFormat format = matrix->format;
    const uint8_t *at = matrix->tiles + tile * tile_bytes(matrix);
    Packed packed = {0};
    for (size_t s = 0; s < matrix->columns / SLAB; s++, in += rows) {
        next_slab(variant, &format, s, &at, &packed);
        multiply_slab(variant, out, &format, packed, in, rows);
    }
}

KERNEL void multiply_tile(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                          size_t rows) {
    WITH_VARIANT(&matrix->format, multiply_variant, out, matrix, tile, in, rows);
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
