/* Template: rounds both sides of a product to bytes under one scale for 256 columns. */
#include "kernels/x86/slab_tmpl.h"

OUTLINE void quantize_blocks(QuantBlock *out, size_t stride, const float *in, size_t n) {
    for (size_t b = 0; b < n / MAX_BLOCK; b++, in += MAX_BLOCK, out += stride) {
        float largest = largest_size(in, MAX_BLOCK);
        __m256i sums = _mm256_setzero_si256();
        for (size_t i = 0; i < MAX_BLOCK; i += SLAB)
            sums += round_slab(out->codes + i, in + i, largest);
        out->scale = largest / 127;
        out->start = -128 * ((int32_t)(sums[0] + sums[1] + sums[2] + sums[3]) - 128 * MAX_BLOCK);
    }
}

/* A weight is code * factor + addend, in 256ths of a panel's step. */
typedef struct {
    Ints factor, addend;
} Stretch;

/* The addend makes up for the factor's rounding at the middle code, and holds the `bias`. */
INLINE Stretch stretch_of(Scaling scaling, Floats inverse, float middle, float bias) {
    Ints factor = OP(cvtps_epi32)(scaling.scale * inverse);
    Floats at_middle =
        mul_add(mul_add(scaling.scale, splat(middle), scaling.offset), inverse, splat(bias));
    Floats addend = mul_add(OP(cvtepi32_ps)(factor), splat(-middle), at_middle);
    return (Stretch){both_halves(factor), both_halves(OP(cvtps_epi32)(addend))};
}

INLINE Ints stretch_words(Ints codes, Stretch stretch) {
    return OP(add_epi16)(OP(mullo_epi16)(codes, stretch.factor), stretch.addend);
}

/* For the halves of each slab in a vector of rows. Returns the step, of which 127 reach any weight.
 */
INLINE Floats plan_stretches(Stretch stretches[][2], const Slab *slabs, const TileFormat *format,
                             size_t v, float bias) {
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
        Stretch first = stretch_of(slabs[s].groups[0][v], inverse, top / 2, bias);
        stretches[s][0] = first;
        stretches[s][1] =
            groups == 2 ? stretch_of(slabs[s].groups[1][v], inverse, top / 2, bias) : first;
    }
    return largest / splat(127);
}

#if VECTOR_BITS == 512
/* For AMX, whose panels are not rotated. */
KERNEL void widen(Panel *panel, const TileFormat *format, const uint8_t *packed) {
    const Ints low_bytes = OP(set1_epi16)(0xFF);
    Slab slabs[BLOCK_SLABS];
    unpack_slabs(slabs, format, packed, BLOCK_SLABS);
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        Stretch stretches[BLOCK_SLABS][2];
        store(panel->scales + v * LANES, plan_stretches(stretches, slabs, format, v, 128.5F * 256));
        for (size_t s = 0; s < BLOCK_SLABS; s++) {
            const Stretch halves[2] = {stretches[s][0], stretches[s][1]};
            UNROLL
            for (size_t q = 0; q < SLAB_QUADS; q++) {
                Ints codes = slabs[s].codes[q][v];
                Ints even = stretch_words(codes & low_bytes, halves[q / 4]);
                Ints odd = stretch_words(OP(srli_epi16)(codes, 8), halves[q / 4]);
                codes = OP(srli_epi16)(even, 8) | (odd & ~low_bytes);
                memcpy(panel->codes[s * SLAB_QUADS + q][v * LANES], &codes, sizeof codes);
            }
        }
    }
}
#endif
