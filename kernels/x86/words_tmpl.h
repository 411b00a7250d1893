/* Template: the kernels on 16-bit integers. VNNI_WORDS, where defined, is the target's dot product
 * of two. */
#ifndef KERNELS_X86_WORDS_TMPL_H
#define KERNELS_X86_WORDS_TMPL_H

#include "kernels/x86/vector_tmpl.h"

INLINE void to_words(int16_t *out, const float *in, float factor, size_t n) {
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

/* `squares` add up to those of `in`. */
INLINE float round_by_squares(int16_t *out, const float *in, Floats squares, size_t n) {
    float scale = _mm_sqrt_ss(_mm_set_ss(sum_lanes(squares) + LEAST_SQUARES))[0] / WORD_LENGTH;
    to_words(out, in, 1 / scale, n);
    return scale;
}

OUTLINE float round_words(int16_t *out, const float *in, size_t n) {
    Floats squares[2] = {0};
    for (size_t i = 0; i < n; i += (size_t)2 * LANES) {
        squares[0] = mul_add(load(in + i), load(in + i), squares[0]);
        squares[1] = mul_add(load(in + i + LANES), load(in + i + LANES), squares[1]);
    }
    return round_by_squares(out, in, squares[0] + squares[1], n);
}

enum { WORD_ROWS = REGISTERS == 16 ? 6 : 8 };

/* Two vectors of columns for `rows` rows from `first`, with all the sums in registers. */
INLINE void multiply_word_patch(const WordProduct *p, const int16_t *strips, size_t column,
                                size_t first, size_t rows) {
    Ints dots[WORD_ROWS][2] = {0};
    const int16_t *in = p->in + first * p->in_stride;
    const size_t stride = p->in_stride;
    /* The next patch's rows, in the order in which they lie, if they lie close. */
    const int16_t *next = in + rows * stride + column / LANES * (rows * stride / STRIP_VECTORS);
    UNROLL
    for (size_t r = 0; r < rows; r++)
        prefetch_sums(p->out + (first + r) * p->out_stride + column);
    strips += 2 * column;
    for (const int16_t *end = in + p->depth; in < end; next += 16 * WORD_ROWS / STRIP_VECTORS) {
        _mm_prefetch((const char *)next, _MM_HINT_T0);
        if (STRIP_VECTORS == 2)
            _mm_prefetch((const char *)next + CACHE_LINE, _MM_HINT_T0);
        UNROLL
        for (size_t k = 0; k < 4; k++, in += 2, strips += (size_t)2 * STRIP) {
            Ints left = load_ints(strips), right = load_ints(strips + (size_t)2 * LANES);
            UNROLL
            for (size_t r = 0; r < rows; r++) {
                Ints pair = splat_quad((const int8_t *)(in + r * stride));
                dots[r][0] = dot_words(dots[r][0], left, pair);
                dots[r][1] = dot_words(dots[r][1], right, pair);
            }
        }
    }
    const WordProduct at = *p;
    Floats scales[2] = {splat(1), splat(1)};
    if (at.column_scales)
        for (size_t v = 0; v < 2; v++)
            scales[v] = load(at.column_scales + column + v * LANES);
    static const float ZEROS[2 * LANES];
    float *out = at.out + first * at.out_stride + column;
    UNROLL
    for (size_t r = 0; r < rows; r++, out += at.out_stride) {
        const float *earlier = at.adds ? out : ZEROS;
        Floats scale = splat(at.scales[first + r]);
        UNROLL
        for (size_t v = 0; v < 2; v++)
            store(out + v * LANES,
                  mul_add(sum_to_floats(dots[r][v]), scales[v] * scale, load(earlier + v * LANES)));
    }
}

OUTLINE void multiply_words(const WordProduct *p, const int16_t *strips) {
    for (size_t r = 0, taken; r < p->rows; r += taken) {
        taken = r + WORD_ROWS <= p->rows ? WORD_ROWS : 1;
        for (size_t column = 0; column < STRIP; column += (size_t)2 * LANES) {
            if (taken == WORD_ROWS)
                multiply_word_patch(p, strips, column, r, WORD_ROWS);
            else
                multiply_word_patch(p, strips, column, r, 1);
        }
    }
}

#endif
