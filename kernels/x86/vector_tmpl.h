/* Template: vectors of VECTOR_BITS for the instruction sets in TARGET.
 * Floats and Ints take C's operators; OP(name) is the intrinsic of that width. */
#ifndef KERNELS_X86_VECTOR_TMPL_H
#define KERNELS_X86_VECTOR_TMPL_H

#include <immintrin.h>
#include <string.h>

#include "kernels/cpu/kernels.h"

#define KERNEL static __attribute__((target(TARGET)))
/* For a large body that several kernels share. */
#define OUTLINE static __attribute__((target(TARGET), noinline))
/* For bodies whose constant arguments select the code. */
#define INLINE static inline __attribute__((target(TARGET), always_inline))
#define UNROLL _Pragma("GCC unroll 16")

enum { LANES = VECTOR_BITS / 32, STRIP_VECTORS = STRIP / LANES, CACHE_LINE = 64 };

typedef float Floats __attribute__((vector_size(VECTOR_BITS / 8)));
typedef long long Ints __attribute__((vector_size(VECTOR_BITS / 8)));

#if VECTOR_BITS == 512

#define OP(name) _mm512_##name
enum { REGISTERS = 32 };

INLINE Floats load_halves(const void *halves) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(halves));
}

INLINE Floats load_int8s(const void *bytes) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(bytes)));
}

INLINE Ints load_table(const void *bytes) {
    return _mm512_broadcast_i32x4(_mm_loadu_si128(bytes));
}

/* `value`, but 0 in the lanes where x < limit. */
INLINE Floats zero_below(Floats value, Floats x, Floats limit) {
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, limit, _CMP_NLT_UQ), value);
}

#else

#define OP(name) _mm256_##name
enum { REGISTERS = 16 };

INLINE Floats load_halves(const void *halves) {
    return _mm256_cvtph_ps(_mm_loadu_si128(halves));
}

INLINE Floats load_int8s(const void *bytes) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(bytes)));
}

INLINE Ints load_table(const void *bytes) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(bytes));
}

INLINE Floats zero_below(Floats value, Floats x, Floats limit) {
    return _mm256_and_ps(_mm256_cmp_ps(x, limit, _CMP_NLT_UQ), value);
}

#endif

INLINE Floats load(const float *floats) {
    return OP(loadu_ps)(floats);
}

INLINE void store(float *floats, Floats value) {
    OP(storeu_ps)(floats, value);
}

INLINE Floats splat(float value) {
    return OP(set1_ps)(value);
}

/* a * b + c */
INLINE Floats mul_add(Floats a, Floats b, Floats c) {
    return OP(fmadd_ps)(a, b, c);
}

INLINE Ints load_ints(const void *bytes) {
    typedef Ints Unaligned __attribute__((aligned(1), may_alias));
    return *(const Unaligned *)bytes;
}

/* The nibble at `shift` of LANES bytes. Reads 16. */
INLINE Floats load_nibbles(const void *bytes, int shift) {
    __m128i nibbles = _mm_srli_epi16(_mm_loadu_si128(bytes), shift) & _mm_set1_epi8(15);
    return load_int8s(&nibbles);
}

/* A NaN passes through min and max as their second operand. */
INLINE void store_halves(Half *out, Floats value) {
    Floats bounded = OP(min_ps)(splat(MAX_HALF), OP(max_ps)(splat(-MAX_HALF), value));
    __auto_type halves = OP(cvtps_ph)(bounded, _MM_FROUND_TO_NEAREST_INT);
    memcpy(out, &halves, sizeof halves);
}

INLINE Ints splat_quad(const int8_t *bytes) {
    int32_t quad;
    memcpy(&quad, bytes, sizeof quad);
    return OP(set1_epi32)(quad);
}

#ifdef VNNI_DOT
/* Adds the products of four unsigned and four signed bytes to each lane. In assembly, because
 * GCC 12 copies the sum to another register around each use of the intrinsic. */
INLINE Ints dot_bytes(Ints sum, Ints codes, Ints quad) {
    __asm__(VNNI_DOT " %2, %1, %0" : "+v"(sum) : "v"(codes), "v"(quad));
    return sum;
}
#endif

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

/* The products of unsigned and signed bytes, added in pairs. Volatile, like the next, or GCC 12
 * makes many products ahead of their additions, and spills them. */
INLINE Ints first_pairs(Ints unsigned_bytes, Ints signed_bytes) {
    Ints sum;
    __asm__ volatile("vpmaddubsw %2, %1, %0" : "=v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}

/* Adds them to 16-bit sums, which wrap around. */
INLINE Ints add_pairs(Ints sum, Ints unsigned_bytes, Ints signed_bytes) {
    Ints products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                     : "+v"(sum), "=&v"(products)
                     : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}

/* Two vectors that a patch will add to. */
INLINE void prefetch_sums(const float *sums) {
    _mm_prefetch((const char *)sums, _MM_HINT_T0);
    if (2 * sizeof(Floats) > CACHE_LINE)
        _mm_prefetch((const char *)sums + CACHE_LINE, _MM_HINT_T0);
}

/* A sum that leaves a loop. Without the empty statement, GCC 12 keeps a second copy of it in there.
 */
INLINE Floats sum_to_floats(Ints sum) {
    __asm__("" : "+v"(sum));
    return OP(cvtepi32_ps)(sum);
}

INLINE Floats size_of(Floats value) {
    return (Floats)((Ints)value & OP(set1_epi32)(INT32_MAX));
}

/* The low halves of two lanes in one. */
INLINE Ints join_halves(Ints low, Ints high) {
    return OP(slli_epi32)(high, 16) | (low & OP(set1_epi32)(0xFFFF));
}

INLINE Ints both_halves(Ints lanes) {
    return join_halves(lanes, lanes);
}

INLINE float sum_lanes(Floats value) {
    __m128 quarters[LANES / 4];
    memcpy(quarters, &value, sizeof value);
    __m128 sum = quarters[0];
    UNROLL
    for (size_t i = 1; i < LANES / 4; i++)
        sum += quarters[i];
    sum += _mm_movehl_ps(sum, sum);
    return sum[0] + sum[1];
}

INLINE float max_lanes(Floats value) {
    __m128 quarters[LANES / 4];
    memcpy(quarters, &value, sizeof value);
    __m128 largest = quarters[0];
    UNROLL
    for (size_t i = 1; i < LANES / 4; i++)
        largest = _mm_max_ps(largest, quarters[i]);
    largest = _mm_max_ps(largest, _mm_movehl_ps(largest, largest));
    return _mm_max_ps(largest, _mm_movehdup_ps(largest))[0];
}

#endif
