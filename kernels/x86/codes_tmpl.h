/* Template: activations to codes. */
#ifndef KERNELS_X86_CODES_TMPL_H
#define KERNELS_X86_CODES_TMPL_H

#include "kernels/x86/vector_tmpl.h"

#include "kernels/cpu/unpack_tmpl.h"

/* Compared as integers, a NaN is the largest. It has to become the scale: no code stands for it. */
INLINE float largest_size(const float *in, size_t n) {
    Ints sizes = (Ints)size_of(load(in));
    UNROLL
    for (size_t i = LANES; i < n; i += LANES)
        sizes = OP(max_epi32)(sizes, (Ints)size_of(load(in + i)));
    __m128i quarters[LANES / 4];
    memcpy(quarters, &sizes, sizeof sizes);
    __m128i largest = quarters[0];
    UNROLL
    for (size_t i = 1; i < LANES / 4; i++)
        largest = _mm_max_epi32(largest, quarters[i]);
    largest = _mm_max_epi32(largest, _mm_shuffle_epi32(largest, 0x4E));
    return _mm_castsi128_ps(_mm_max_epi32(largest, _mm_shuffle_epi32(largest, 0xB1)))[0];
}

/* Rounds a slab, and returns the sums of eight codes each, all raised by 128. */
INLINE __m256i round_slab(int8_t *out, const float *in, float largest) {
    __m256 inverse = _mm256_set1_ps(largest > MIN_SLAB_SIZE ? 127 / largest : 0);
    __m256i words[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        words[i] = _mm256_cvtps_epi32(_mm256_loadu_ps(in + 8 * i) * inverse);
    /* Packing works within 128-bit halves; the permutation restores the order. */
    __m256i codes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                       _mm256_packs_epi32(words[2], words[3]));
    codes = _mm256_permutevar8x32_epi32(codes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    memcpy(out, &codes, sizeof codes);
    return _mm256_sad_epu8(codes ^ _mm256_set1_epi8(-128), _mm256_setzero_si256());
}

KERNEL void quantize(QuantSlab *out, size_t stride, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB, out += stride) {
        float largest = largest_size(in, SLAB);
        __m256i sums = round_slab(out->codes, in, largest);
        int32_t first = (int32_t)(sums[0] + sums[1]) - 128 * 16;
        int32_t second = (int32_t)(sums[2] + sums[3]) - 128 * 16;
        out->scale = largest / 127;
        out->half_sums[0] = (float)first;
        out->half_sums[1] = (float)second;
        out->sum = (float)(first + second);
        out->start = FLOAT_OF_ZERO - 128 * (first + second);
    }
}

#endif
