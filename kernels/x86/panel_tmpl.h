/* Template: prepares both sides of a product for one scale in 256 columns.
 *
 * Under one scale, a single large activation would coarsen all 256. So both sides first go through
 * a Hadamard transform across their eight slabs, which keeps their product and spreads such a
 * value. */
#include "kernels/x86/slab_tmpl.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `add` and `subtract` are names. */
#define HADAMARD(x, add, subtract)                                                                 \
    UNROLL                                                                                         \
    for (size_t step = 0; step < 3 * BLOCK_SLABS / 2; step++) {                                    \
        size_t apart = (size_t)1 << step / 4, i = step % 4 / apart * 2 * apart + step % 4 % apart; \
        __auto_type sum = add((x)[i], (x)[i + apart]);                                             \
        (x)[i + apart] = subtract((x)[i], (x)[i + apart]);                                         \
        (x)[i] = sum;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes 256 of the `left` columns, with zeros after those. */
INLINE void rotate_columns(float *out, const float *in, size_t left) {
    UNROLL
    for (size_t at = 0; at < MAX_BLOCK * sizeof *in; at += CACHE_LINE) /* not read in order */
        _mm_prefetch((const char *)(in + MAX_BLOCK) + at, _MM_HINT_T0);
    if (left < MAX_BLOCK)
        in = memcpy(memset(out, 0, MAX_BLOCK * sizeof *out), in, left * sizeof *in);
    for (size_t at = 0; at < SLAB; at += LANES) {
        Floats values[BLOCK_SLABS];
        UNROLL
        for (size_t s = 0; s < BLOCK_SLABS; s++)
            values[s] = load(in + s * SLAB + at);
        HADAMARD(values, OP(add_ps), OP(sub_ps))
        UNROLL
        for (size_t s = 0; s < BLOCK_SLABS; s++)
            store(out + s * SLAB + at, values[s]);
    }
}

/* A weight is code * factor + addend, in 256ths of a panel's step. */
typedef struct {
    Ints factor, addend;
} Stretch;

/* The addend makes up for the factor's rounding at the middle code, and holds half of the
 * 8 that the rotation divides by. */
INLINE Stretch stretch_of(Scaling scaling, Floats inverse, float middle) {
    Ints factor = OP(cvtps_epi32)(scaling.scale * inverse);
    Floats at_middle =
        mul_add(mul_add(scaling.scale, splat(middle), scaling.offset), inverse, splat(4));
    Floats addend = mul_add(OP(cvtepi32_ps)(factor), splat(-middle), at_middle);
    return (Stretch){both_halves(factor), both_halves(OP(cvtps_epi32)(addend))};
}

INLINE Ints stretch_words(Ints codes, Stretch stretch) {
    return OP(add_epi16)(OP(mullo_epi16)(codes, stretch.factor), stretch.addend);
}

/* For the halves of each slab in a vector of rows. Returns the step, of which 127 reach any weight.
 */
INLINE Floats plan_stretches(Stretch stretches[][2], const Slab *slabs, const TileFormat *format,
                             size_t v) {
    const size_t groups = slab_groups(format);
    const float top = (float)WITH_VARIANT(format, top_level, format);
    Floats largest = splat(MIN_SLAB_SIZE);
    for (size_t s = 0; s < BLOCK_SLABS; s++) {
        for (size_t g = 0; g < groups; g++) {
            Scaling at = slabs[s].groups[g][v];
            Floats ends =
                OP(max_ps)(size_of(at.offset), size_of(mul_add(at.scale, splat(top), at.offset)));
            largest = OP(max_ps)(largest, ends);
        }
    }
    Floats inverse = splat(127 * 256) / largest;
    for (size_t s = 0; s < BLOCK_SLABS; s++) {
        Stretch first = stretch_of(slabs[s].groups[0][v], inverse, top / 2);
        stretches[s][0] = first;
        stretches[s][1] = groups == 2 ? stretch_of(slabs[s].groups[1][v], inverse, top / 2) : first;
    }
    return largest / splat(127);
}

/* A vector of rows in 16 bits: the even and the odd columns of each quad. */
typedef struct {
    Ints words[SLAB_QUADS][2][BLOCK_SLABS];
    Floats unit;    /* weight = unit * word */
    Floats largest; /* of the words' sizes, and at least 128 */
} Rotated;

/* An eighth of each weight goes in, so that the sums fit. */
INLINE void rotate_rows(Rotated *out, const Slab *slabs, const TileFormat *format, size_t v) {
    Stretch stretches[BLOCK_SLABS][2];
    out->unit = plan_stretches(stretches, slabs, format, v) / splat(256);
    Ints sizes = OP(set1_epi16)(128);
    for (size_t q = 0; q < SLAB_QUADS; q++) {
        UNROLL
        for (size_t odd = 0; odd < 2; odd++) {
            Ints words[BLOCK_SLABS];
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++) {
                Ints codes = slabs[s].codes[q][v];
                codes = odd ? (Ints)OP(srli_epi16)(codes, 8) : codes & OP(set1_epi16)(0xFF);
                words[s] = OP(srai_epi16)(stretch_words(codes, stretches[s][q / 4]), 3);
            }
            HADAMARD(words, OP(add_epi16), OP(sub_epi16))
            Ints largest = OP(abs_epi16)(words[0]);
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++) {
                out->words[q][odd][s] = words[s];
                largest = OP(max_epi16)(largest, OP(abs_epi16)(words[s]));
            }
            sizes = OP(max_epi16)(sizes, largest);
        }
    }
    sizes = OP(srli_epi32)(OP(max_epi16)(sizes, OP(slli_epi32)(sizes, 16)), 16);
    out->largest = OP(cvtepi32_ps)(sizes);
}

/* code = raise + factor / 2^15 * word, for factors below 2^15. */
INLINE void round_rows(Panel *panel, const Rotated *rotated, size_t v, Floats factors,
                       uint8_t raise) {
    Ints factor = OP(cvttps_epi32)(factors);
    store(panel->scales + v * LANES, rotated->unit * splat(1 << 15) / OP(cvtepi32_ps)(factor));
    factor = both_halves(factor);
    for (size_t q = 0; q < SLAB_QUADS; q++) {
        UNROLL
        for (size_t s = 0; s < BLOCK_SLABS; s++) {
            Ints even = OP(mulhrs_epi16)(rotated->words[q][0][s], factor);
            Ints odd = OP(mulhrs_epi16)(rotated->words[q][1][s], factor);
            Ints codes = OP(add_epi8)((even & OP(set1_epi16)(0xFF)) | OP(slli_epi16)(odd, 8),
                                      OP(set1_epi8)((char)raise));
            memcpy(panel->codes[s * SLAB_QUADS + q][v * LANES], &codes, sizeof codes);
        }
    }
}

/* With slabs of zeros after the block's own. */
INLINE void unpack_block(Slab slabs[BLOCK_SLABS], const Matrix *block) {
    const size_t count = block->columns / SLAB;
    unpack_slabs(slabs, &block->format, block->tiles, count);
    memset(slabs + count, 0, (BLOCK_SLABS - count) * sizeof *slabs);
}
