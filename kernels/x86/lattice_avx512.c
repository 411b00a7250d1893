/* Expands lattice blocks with AVX-512, where one permutation looks up 32 indices among 64 points.
 */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,avx512f,avx512bw,avx512vl")))
#define EXPAND_LATTICE static TARGET void expand_by_permuting
#define INLINE static inline TARGET __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define OWN_LOOK_UP

typedef uint32_t Words __attribute__((vector_size(64)));

INLINE Words widen_bytes(const uint8_t *bytes) {
    return (Words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
}

enum { MAX_POINTS = 1024, VECTOR_POINTS = 32, SIDE_BY_SIDE = 4 };

/* Each in 16 bits: its last two nibbles lie above the first two. */
typedef struct {
    __m512i vectors[MAX_POINTS / VECTOR_POINTS];
    size_t count;
} Points;

INLINE void prepare_points(Points *points, const uint32_t *lattice, size_t size) {
    const __m512i evens =
        _mm512_set_epi16(62, 60, 58, 56, 54, 52, 50, 48, 46, 44, 42, 40, 38, 36, 34, 32, 30, 28, 26,
                         24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    points->count = size / VECTOR_POINTS;
    for (size_t i = 0; i < size / VECTOR_POINTS; i++, lattice += VECTOR_POINTS) {
        __m512i first = _mm512_loadu_si512(lattice), second = _mm512_loadu_si512(lattice + 16);
        points->vectors[i] = _mm512_permutex2var_epi16(first | _mm512_srli_epi32(first, 12), evens,
                                                       second | _mm512_srli_epi32(second, 12));
    }
}

/* By the low bytes of the indices. */
INLINE __m512i among_256(const __m512i *points, __m512i indices) {
    __mmask32 odd = _mm512_test_epi16_mask(indices, _mm512_set1_epi16(64));
    __m512i halves[2];
    UNROLL
    for (size_t h = 0; h < 2; h++, points += 4)
        halves[h] =
            _mm512_mask_blend_epi16(odd, _mm512_permutex2var_epi16(points[0], indices, points[1]),
                                    _mm512_permutex2var_epi16(points[2], indices, points[3]));
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(indices, _mm512_set1_epi16(128)),
                                   halves[0], halves[1]);
}

INLINE void look_up_pairs(uint8_t *out, const Words *pairs, size_t planes, const Points *points) {
    for (size_t p = 0; p < planes; p += SIDE_BY_SIDE / 2, pairs += SIDE_BY_SIDE) {
        __m512i found[SIDE_BY_SIDE];
        UNROLL
        for (size_t v = 0; v < SIDE_BY_SIDE; v++)
            found[v] = among_256(points->vectors, (__m512i)pairs[v]);
        for (size_t i = 256 / VECTOR_POINTS; i < points->count; i += 256 / VECTOR_POINTS) {
            const __m512i first = _mm512_set1_epi16((short)(i * VECTOR_POINTS));
            UNROLL
            for (size_t v = 0; v < SIDE_BY_SIDE; v++)
                found[v] = _mm512_mask_blend_epi16(
                    _mm512_cmpge_epu16_mask((__m512i)pairs[v], first), found[v],
                    among_256(points->vectors + i, (__m512i)pairs[v]));
        }
        /* The nibbles of a lane's two points go into turns. */
        UNROLL
        for (size_t v = 0; v < SIDE_BY_SIDE; v++, out += sizeof(Words)) {
            Words words = (Words)found[v], swapped = (words ^ words >> 12) & 0xF0F0;
            _mm512_storeu_si512(out, (__m512i)(words ^ swapped ^ swapped << 12));
        }
    }
}

#include "kernels/cpu/lattice_tmpl.h"

/* Past MAX_POINTS, loads are faster. */
void expand_lattice_avx512(uint8_t *out, const TileFormat *format, const uint8_t *in) {
    bool fits = lattice_size(format->index_bits) <= MAX_POINTS;
    (fits ? expand_by_permuting : expand_lattice_avx2)(out, format, in);
}
#endif
