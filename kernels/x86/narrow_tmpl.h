/* Template: the product of a vision tower's rows and 8-bit weights, for targets without VNNI.
 *
 * There the exact product takes each weight as two nibbles, so that its sums fit 16 bits. This one
 * keeps the weights whole, and rounds the activations to codes so small that the sums fit anyway.
 * A chain is the four quads of half a slab, and has a 16-bit sum for each of a quad's two pairs. */
#include "kernels/x86/codes_tmpl.h"

enum { CHAIN_QUADS = SLAB_QUADS / 2 };

INLINE __m256 sizes_of(__m256 values) {
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), values);
}

/* What becomes the code 127. Once rounded, a pair of codes adds up to at most 128, since a product
 * with 255 must not saturate; and the sizes of the eight codes of a sum to at most 255. */
INLINE float narrow_largest(const float *in) {
    __m256 pairs[2], totals[2];
    UNROLL
    for (size_t chain = 0; chain < 2; chain++) {
        __m256 first = _mm256_loadu_ps(in + 16 * chain),
               second = _mm256_loadu_ps(in + 16 * chain + 8);
        pairs[chain] = sizes_of(_mm256_hadd_ps(first, second));
        totals[chain] = sizes_of(first) + sizes_of(second);
    }
    __m256 sums = _mm256_hadd_ps(totals[0], totals[1]);
    sums = (sums + _mm256_permute2f128_ps(sums, sums, 1)) * _mm256_set1_ps(127.0F / 251);
    __m256 most = _mm256_max_ps(_mm256_max_ps(pairs[0], pairs[1]), sums);
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(most), _mm256_extractf128_ps(most, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    float bound = _mm_max_ps(half, _mm_movehdup_ps(half))[0], largest = largest_size(in, SLAB);
    return bound > largest ? bound : largest;
}

KERNEL void quantize_narrow(QuantSlab *out, size_t stride, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB, out += stride) {
        float largest = narrow_largest(in);
        round_slab(out->codes, in, largest);
        out->scale = largest / 127;
        __m256i sums = _mm256_maddubs_epi16(_mm256_set1_epi8(-128),
                                            _mm256_loadu_si256((const void *)out->codes));
        sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0x4E));
        sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0xB1));
        sums = _mm256_sub_epi16(_mm256_setzero_si256(), sums);
        out->chain_starts[0] = _mm256_extract_epi32(sums, 0);
        out->chain_starts[1] = _mm256_extract_epi32(sums, 4);
    }
}

/* LANES of the slab's rows, from `first`, stay in registers while all activations stream past. */
INLINE void multiply_narrow_lanes(float *out, Packed packed, size_t first, const QuantSlab *in,
                                  size_t rows) {
    const Ints ones = OP(set1_epi16)(1);
    Floats scales = load_halves(packed.block_scales + first * sizeof(Half));
    Ints codes[SLAB_QUADS];
    UNROLL
    for (size_t q = 0; q < SLAB_QUADS; q++)
        codes[q] = load_ints(packed.planes + q * PLANE_BYTES + 4 * first);
#pragma GCC unroll 2
    for (size_t r = 0; r < rows; r++) {
        Ints sums[2] = {OP(set1_epi32)(in[r].chain_starts[0]),
                        OP(set1_epi32)(in[r].chain_starts[1])};
        UNROLL
        for (size_t i = 0; i < SLAB_QUADS; i++) {
            size_t q = i % 2 * CHAIN_QUADS + i / 2;
            sums[i % 2] = add_pairs(sums[i % 2], codes[q], splat_quad(in[r].codes + 4 * q));
        }
        Ints dot = OP(add_epi32)(OP(madd_epi16)(sums[0], ones), OP(madd_epi16)(sums[1], ones));
        float *sum = out + r * TILE_ROWS + first;
        store(sum, mul_add(OP(cvtepi32_ps)(dot) * scales, splat(in[r].scale), load(sum)));
    }
}

KERNEL void multiply_narrow(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                            size_t rows) {
    const uint8_t *at = matrix->tiles + tile * tile_bytes(matrix);
    Packed packed = {0};
    for (size_t s = 0; s < matrix->columns / SLAB; s++, in += rows) {
        next_slab((Variant){8, false, 1}, &(TileFormat){.bits = 8}, s, &at, &packed);
        for (size_t first = 0; first < TILE_ROWS; first += LANES)
            multiply_narrow_lanes(out, packed, first, in, rows);
    }
}
