/* Template: the kernels on 16-bit integers. VNNI_WORDS, where defined, is the target's dot product
 * of two. */
#include "kernels/x86/vector_tmpl.h"

KERNEL void to_words(int16_t *out, const float *in, float factor, size_t n) {
    const __m256 factors = _mm256_set1_ps(factor);
    for (size_t i = 0; i < n; i += 16) {
        __m256i words =
            _mm256_packs_epi32(_mm256_cvtps_epi32(_mm256_loadu_ps(in + i) * factors),
                               _mm256_cvtps_epi32(_mm256_loadu_ps(in + i + 8) * factors));
        /* Packing works within 128-bit halves; the permutation restores the order. */
        words = _mm256_permute4x64_epi64(words, 0xD8);
        memcpy(out + i, &words, sizeof words);
    }
}

KERNEL void to_word_strips(int16_t *out, const Half *strips, float factor, size_t depth) {
    for (size_t k = 0; k < depth; k += 2, strips += (size_t)2 * STRIP) {
        UNROLL
        for (size_t c = 0; c < STRIP; c += LANES, out += (size_t)2 * LANES) {
            Ints even = OP(cvtps_epi32)(load_halves(strips + c) * splat(factor));
            Ints odd = OP(cvtps_epi32)(load_halves(strips + STRIP + c) * splat(factor));
            Ints pairs = (even & OP(set1_epi32)(0xFFFF)) | OP(slli_epi32)(odd, 16);
            memcpy(out, &pairs, sizeof pairs);
        }
    }
}

/* In assembly, for the reason of dot_bytes. */
INLINE Ints dot_words(Ints sum, Ints pairs, Ints pair) {
#ifdef VNNI_WORDS
    __asm__(VNNI_WORDS " %2, %1, %0" : "+v"(sum) : "v"(pairs), "v"(pair));
#else
    Ints products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+v"(sum), "=&v"(products)
            : "v"(pairs), "v"(pair));
#endif
    return sum;
}

enum { WORD_ROWS = REGISTERS == 16 ? 4 : 8 };

/* Two vectors of columns for `rows` rows from `first`, with all the sums in registers. */
INLINE void multiply_word_patch(const WordProduct *p, const int16_t *strips, size_t column,
                                size_t first, size_t rows) {
    Ints dots[WORD_ROWS][2] = {0};
    const int16_t *in = p->in + first * p->in_stride;
    const size_t stride = p->in_stride;
    strips += 2 * column;
#pragma GCC unroll 4
    for (const int16_t *end = in + p->depth; in < end; in += 2, strips += (size_t)2 * STRIP) {
        Ints left = load_ints(strips), right = load_ints(strips + (size_t)2 * LANES);
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Ints pair = splat_quad((const int8_t *)(in + r * stride));
            dots[r][0] = dot_words(dots[r][0], left, pair);
            dots[r][1] = dot_words(dots[r][1], right, pair);
        }
    }
    const WordProduct at = *p;
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++) {
        float *out = at.out + (first + i / 2) * at.out_stride + column + i % 2 * LANES;
        store(out, mul_add(OP(cvtepi32_ps)(dots[i / 2][i % 2]), splat(at.scales[first + i / 2]),
                           at.adds ? load(out) : splat(0)));
    }
}

KERNEL void multiply_words(const WordProduct *p, const int16_t *strips) {
    for (size_t column = 0; column < STRIP; column += (size_t)2 * LANES) {
        size_t r = 0;
        for (; r + WORD_ROWS <= p->rows; r += WORD_ROWS)
            multiply_word_patch(p, strips, column, r, WORD_ROWS);
        for (; r < p->rows; r++)
            multiply_word_patch(p, strips, column, r, 1);
    }
}
