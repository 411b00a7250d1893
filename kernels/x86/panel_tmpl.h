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
