/* Template: the product of prompt rows and panels, for targets without VNNI. It serves weights with
 * levels, which are too wide for chains and too coarse for a panel's rounding to show.
 *
 * There the quickest step multiplies pairs of bytes and adds them to 16 bits. A span of 64
 * columns takes 16 such steps, and has one sum for the first two columns of its quads and one for
 * the last two. Each fits because the Euclidean lengths of its two sides are bounded. Weights have
 * 7 bits, so that no pair saturates; the sums start from what undoes their raise, and may wrap
 * around on the way. */
#include <assert.h>

#include "kernels/x86/panel_tmpl.h"

enum {
    SPAN_QUADS = 16,
    SPANS = MAX_BLOCK / 4 / SPAN_QUADS,
    TOP_WEIGHT = 63,
    WEIGHT_RAISE = 64,
    WEIGHT_LENGTH = 145,
    INPUT_LENGTH = 218,
    ROUNDING_LENGTH = 3, /* of 32 halves */
};
static_assert((WEIGHT_LENGTH + ROUNDING_LENGTH) * (INPUT_LENGTH + ROUNDING_LENGTH) <= INT16_MAX,
              "the largest sum");

/* value = scale * code */
typedef struct {
    alignas(64) int8_t codes[MAX_BLOCK];
    int16_t starts[SPANS][2];
    float scale;
} BoundedBlock;

/* The greatest length among the inputs of a sum, in units of `unit`. */
INLINE float longest_input(const float *in, float unit) {
    const __m256 inverse = _mm256_set1_ps(1 / unit);
    __m128 longest = _mm_setzero_ps();
    for (size_t span = 0; span < SPANS; span++) {
        __m256 squares = _mm256_setzero_ps();
        UNROLL
        for (size_t i = 0; i < SPAN_QUADS / 2; i++, in += 8) {
            __m256 values = _mm256_loadu_ps(in) * inverse;
            squares = _mm256_fmadd_ps(values, values, squares);
        }
        __m128 quad = _mm256_castps256_ps128(squares) + _mm256_extractf128_ps(squares, 1);
        longest = _mm_max_ps(longest, quad + _mm_movehdup_ps(quad));
    }
    return _mm_sqrt_ss(_mm_max_ps(longest, _mm_movehl_ps(longest, longest)))[0];
}

KERNEL void quantize_bounded(void *blocks, size_t stride, const float *in, size_t n) {
    BoundedBlock *out = blocks;
    for (size_t c = 0; c < n; c += MAX_BLOCK, out += stride) {
        alignas(64) float rotated[MAX_BLOCK];
        rotate_columns(rotated, in + c, n - c);
        float largest = largest_size(rotated, MAX_BLOCK);
        float unit = largest > MIN_SLAB_SIZE ? largest : MIN_SLAB_SIZE;
        float excess = longest_input(rotated, unit) * (127.0F / INPUT_LENGTH);
        largest *= excess <= 1 ? 1 : excess;
        out->scale = largest / 127;
        for (size_t i = 0; i < MAX_BLOCK; i += SLAB)
            round_slab(out->codes + i, rotated + i, largest);
        const __m256i raise = _mm256_set1_epi8(WEIGHT_RAISE), *codes = (const void *)out->codes;
        for (size_t span = 0; span < SPANS; span++, codes += 2) {
            __m256i sums = _mm256_add_epi16(_mm256_maddubs_epi16(raise, codes[0]),
                                            _mm256_maddubs_epi16(raise, codes[1]));
            __m128i sum =
                _mm_add_epi16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
            sum = _mm_add_epi16(sum, _mm_shuffle_epi32(sum, 0x4E));
            sum = _mm_add_epi16(sum, _mm_shuffle_epi32(sum, 0xB1));
            _mm_storeu_si32(out->starts[span], _mm_sub_epi16(_mm_setzero_si128(), sum));
        }
    }
}

/* A little more than the greatest length among the words of a sum. */
INLINE Floats longest_weights(const Rotated *rotated) {
    Ints longest = {0};
    for (size_t s = 0; s < BLOCK_SLABS; s += 2) {
        Ints lows = {0}, highs = {0};
        UNROLL
        for (size_t q = 0; q < SLAB_QUADS; q++) {
            Ints squares = {0}; /* each over 2^16, and rounded down */
            UNROLL
            for (size_t i = 0; i < 4; i++) {
                Ints words = rotated->words[q][i / 2][s + i % 2];
                squares = OP(add_epi16)(squares, OP(mulhi_epi16)(words, words));
            }
            lows = OP(add_epi32)(lows, squares & OP(set1_epi32)(0xFFFF));
            highs = OP(add_epi32)(highs, OP(srli_epi32)(squares, 16));
        }
        longest = OP(max_epi32)(longest, OP(max_epi32)(lows, highs));
    }
    return OP(sqrt_ps)(OP(cvtepi32_ps)(longest) + splat(2 * SPAN_QUADS)) * splat(256);
}

OUTLINE void widen_bounded(Panel *panel, const Matrix *block) {
    Slab slabs[BLOCK_SLABS];
    unpack_block(slabs, block);
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        Rotated rotated;
        rotate_rows(&rotated, slabs, &block->format, v);
        Floats factors = OP(min_ps)(splat(TOP_WEIGHT << 15) / rotated.largest,
                                    splat(WEIGHT_LENGTH << 15) / longest_weights(&rotated));
        round_rows(panel, &rotated, v, factors, WEIGHT_RAISE);
    }
}

enum { BOUNDED_ROWS = 6 }; /* their sums with two vectors, and the operands, fill 16 registers */

INLINE void sum_span(Ints sums[][2], const Panel *panel, size_t first, size_t span,
                     const BoundedBlock *in, size_t rows) {
    UNROLL
    for (size_t i = 0; i < SPAN_QUADS; i++) {
        const size_t q = span * SPAN_QUADS + i;
        Ints left = load_ints(panel->codes[q][first]);
        Ints right = load_ints(panel->codes[q][first + LANES]);
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            if (i == 0)
                sums[r][0] = sums[r][1] = splat_quad((const int8_t *)in[r].starts[span]);
            Ints quad = splat_quad(in[r].codes + 4 * q);
            sums[r][0] = add_pairs(sums[r][0], left, quad);
            sums[r][1] = add_pairs(sums[r][1], right, quad);
        }
    }
}

/* Two vectors of the panel's rows, from `first`. */
INLINE void multiply_bounded_patch(float *restrict out, const Panel *panel, size_t first,
                                   const BoundedBlock *in, size_t rows) {
    Ints kept[BOUNDED_ROWS][2], (*dots)[2] = kept;
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        dots[r][0] = dots[r][1] = (Ints){0};
        prefetch_sums(out + r * TILE_ROWS + first);
    }
    /* The next patch's rows, in the order in which they lie. */
    const size_t lines = 16 / STRIP_VECTORS;
    const char *next = (const char *)(in + rows) + first / LANES / 2 * SPANS * lines * CACHE_LINE;
#pragma GCC unroll 1
    for (size_t span = 0; span < SPANS; span++) {
        UNROLL
        for (size_t i = 0; i < lines; i++, next += CACHE_LINE)
            _mm_prefetch(next, _MM_HINT_T0);
        Ints sums[BOUNDED_ROWS][2];
        __asm__ volatile("" : "+r"(dots) : : "memory"); /* they stay in memory */
        sum_span(sums, panel, first, span, in, rows);
        UNROLL
        for (size_t i = 0; i < 2 * rows; i++)
            dots[i / 2][i % 2] = OP(add_epi32)(
                dots[i / 2][i % 2], OP(madd_epi16)(sums[i / 2][i % 2], OP(set1_epi16)(1)));
    }
    __asm__ volatile("" : "+r"(dots) : : "memory");
    const Floats scales[2] = {load(panel->scales + first), load(panel->scales + first + LANES)};
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++) {
        float *sum = out + i / 2 * TILE_ROWS + first + i % 2 * LANES;
        store(sum, mul_add(OP(cvtepi32_ps)(dots[i / 2][i % 2]),
                           scales[i % 2] * splat(in[i / 2].scale), load(sum)));
    }
}

KERNEL void multiply_bounded(float *out, const Matrix *block, const void *blocks, size_t rows,
                             const uint8_t *next) {
    const BoundedBlock *in = blocks;
    Panel panel;
    widen_bounded(&panel, block);
    Prefetch prefetch = plan_prefetch(next, block, rows, BOUNDED_ROWS);
    for (size_t r = 0, taken; r < rows; r += taken, out += taken * TILE_ROWS) {
        taken = r + BOUNDED_ROWS <= rows ? BOUNDED_ROWS : 1;
        if (r % BOUNDED_ROWS == 0)
            prefetch_more(&prefetch);
#pragma GCC unroll 1
        for (size_t first = 0; first < TILE_ROWS; first += (size_t)2 * LANES) {
            if (taken == BOUNDED_ROWS)
                multiply_bounded_patch(out, &panel, first, in + r, BOUNDED_ROWS);
            else
                multiply_bounded_patch(out, &panel, first, in + r, 1);
        }
    }
}
