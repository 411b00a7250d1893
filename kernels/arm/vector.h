/* NEON's vectors, under the names that the templates in kernels/cpu/ have from x86.
 * Floats and Ints take C's operators. */
#ifndef KERNELS_ARM_VECTOR_H
#define KERNELS_ARM_VECTOR_H

/* Only assembly uses the extensions, so one target serves both tables. */
#ifdef __clang__
#define KERNEL static __attribute__((target("dotprod,i8mm")))
#else
#pragma GCC target("arch=armv8.2-a+dotprod+i8mm")
#define KERNEL static
#endif

#include <arm_neon.h>
#include <string.h>

#include "kernels/cpu/kernels.h"

/* For bodies whose constant arguments select the code. */
#define INLINE static inline __attribute__((always_inline, unused))
#define UNROLL _Pragma("GCC unroll 16")

enum { LANES = 4, STRIP_VECTORS = STRIP / LANES, REGISTERS = 32, CACHE_LINE = 64 };

typedef float32x4_t Floats;
typedef int32x4_t Ints;

#define OP(name) neon_##name
#define neon_min_ps vminq_f32
#define neon_max_ps vmaxq_f32
#define neon_cvtps_epi32 vcvtnq_s32_f32
#define neon_cvtepi32_ps vcvtq_f32_s32
#define neon_add_epi32 vaddq_s32
#define neon_set1_epi32 vdupq_n_s32
#define neon_set1_epi8(byte) ((Ints)vdupq_n_u8((uint8_t)(byte)))
#define neon_slli_epi32(lanes, bits) ((Ints)((uint32x4_t)(lanes) << (bits)))
#define neon_slli_epi16(lanes, bits) ((Ints)((uint16x8_t)(lanes) << (uint16_t)(bits)))
#define neon_srli_epi16(lanes, bits) ((Ints)((uint16x8_t)(lanes) >> (uint16_t)(bits)))
#define neon_shuffle_epi8(table, bytes) ((Ints)vqtbl1q_u8((uint8x16_t)(table), (uint8x16_t)(bytes)))

INLINE Floats load(const float *floats) {
    return vld1q_f32(floats);
}

INLINE void store(float *floats, Floats value) {
    vst1q_f32(floats, value);
}

INLINE Floats splat(float value) {
    return vdupq_n_f32(value);
}

/* a * b + c */
INLINE Floats mul_add(Floats a, Floats b, Floats c) {
    return vfmaq_f32(c, a, b);
}

INLINE Ints load_ints(const void *bytes) {
    return (Ints)vld1q_u8(bytes);
}

INLINE Ints load_table(const void *bytes) {
    return load_ints(bytes);
}

INLINE Floats load_halves(const void *halves) {
    return vcvt_f32_f16((float16x4_t)vld1_u8(halves));
}

INLINE void store_halves(Half *out, Floats value) {
    Floats bounded = vminq_f32(vmaxq_f32(value, splat(-MAX_HALF)), splat(MAX_HALF));
    vst1_u16(out, (uint16x4_t)vcvt_f16_f32(bounded));
}

INLINE Ints widen_int8s(const void *bytes) {
    int32_t quad;
    memcpy(&quad, bytes, sizeof quad);
    return vmovl_s16(vget_low_s16(vmovl_s8((int8x8_t)vdup_n_s32(quad))));
}

INLINE Floats load_int8s(const void *bytes) {
    return vcvtq_f32_s32(widen_int8s(bytes));
}

/* The nibble at `shift` of LANES bytes. */
INLINE Floats load_nibbles(const void *bytes, int shift) {
    return vcvtq_f32_s32(widen_int8s(bytes) >> shift & 15);
}

/* `value`, but 0 in the lanes where x < limit. */
INLINE Floats zero_below(Floats value, Floats x, Floats limit) {
    return (Floats)vbicq_u32((uint32x4_t)value, vcltq_f32(x, limit));
}

INLINE float sum_lanes(Floats value) {
    return vaddvq_f32(value);
}

INLINE float max_lanes(Floats value) {
    return vmaxvq_f32(value);
}

#endif
