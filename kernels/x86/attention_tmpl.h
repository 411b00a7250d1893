/* Template: the WordKernels. It follows float_tmpl.h. */
#include "kernels/x86/words_tmpl.h"

KERNEL void round_keys(int16_t *out, float *scales, const Half *keys, size_t size) {
    Floats squares[STRIP_VECTORS] = {0}, factors[STRIP_VECTORS];
    for (size_t d = 0; d < size; d++) {
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            Floats key = load_halves(keys + d * STRIP + v * LANES);
            squares[v] = mul_add(key, key, squares[v]);
        }
    }
    UNROLL
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        Floats scale = OP(sqrt_ps)(squares[v] + splat(LEAST_SQUARES)) / splat(WORD_LENGTH);
        store(scales + v * LANES, scale);
        factors[v] = splat(1) / scale;
    }
    for (size_t d = 0; d < size; d += 2, keys += (size_t)2 * STRIP) {
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++, out += (size_t)2 * LANES) {
            Ints pairs =
                join_halves(OP(cvtps_epi32)(load_halves(keys + v * LANES) * factors[v]),
                            OP(cvtps_epi32)(load_halves(keys + STRIP + v * LANES) * factors[v]));
            memcpy(out, &pairs, sizeof pairs);
        }
    }
}

/* The largest size among a token's values. The sizes of halves are in the order of their bits. */
INLINE float largest_value(const Half *values, size_t size) {
    const __m256i sizes = _mm256_set1_epi16(INT16_MAX);
    __m256i largest = _mm256_setzero_si256();
    for (size_t d = 0; d < size; d += STRIP) {
        const __m256i *strip = (const void *)(values + d * STRIP);
        largest = _mm256_max_epi16(largest, _mm256_loadu_si256(strip) & sizes);
        largest = _mm256_max_epi16(largest, _mm256_loadu_si256(strip + 1) & sizes);
    }
    __m128i half =
        _mm_max_epi16(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
    return _mm_cvtph_ps(~_mm_minpos_epu16(~half))[0];
}

KERNEL void round_values(int16_t *out, size_t stride, float *scales, const Half *values,
                         size_t size) {
    float factors[STRIP];
    for (size_t t = 0; t < STRIP; t++)
        scales[t] = largest_value(values + t * STRIP, size);
    for (size_t t = 0; t < STRIP; t += LANES) {
        Floats scale = (load(scales + t) + splat(MIN_SLAB_SIZE)) / splat(TOP_WORD);
        store(scales + t, scale);
        store(factors + t, splat(1) / scale);
    }
    for (size_t d = 0; d < size; d += STRIP, out += stride) {
        for (size_t t = 0; t < STRIP; t += 2, values += (size_t)2 * STRIP) {
            Floats even = splat(factors[t]), odd = splat(factors[t + 1]);
            UNROLL
            for (size_t c = 0; c < STRIP; c += LANES) {
                Ints pairs = join_halves(OP(cvtps_epi32)(load_halves(values + c) * even),
                                         OP(cvtps_epi32)(load_halves(values + STRIP + c) * odd));
                memcpy(out + t * STRIP + 2 * c, &pairs, sizeof pairs);
            }
        }
    }
}

KERNEL Weighing weigh(int16_t *out, float *scores, const float *factors, float largest, size_t n) {
    Floats tops[2] = {splat(largest), splat(largest)}, totals = splat(0), squares = splat(0);
    for (size_t i = 0; i < n; i += (size_t)2 * LANES) {
        tops[0] = OP(max_ps)(load(scores + i), tops[0]);
        tops[1] = OP(max_ps)(load(scores + i + LANES), tops[1]);
    }
    largest = max_lanes(OP(max_ps)(tops[0], tops[1]));
    for (size_t i = 0; i < n; i += LANES) {
        Floats weights = exp_lanes(load(scores + i) - splat(largest));
        totals += weights;
        weights *= load(factors + i);
        squares = mul_add(weights, weights, squares);
        store(scores + i, weights);
    }
    return (Weighing){largest, sum_lanes(totals), round_by_squares(out, scores, squares, n)};
}

static const WordKernels WORD_KERNELS = {round_words, round_keys, round_values, weigh,
                                         multiply_words};
