/* IEEE half precision in plain C. */
#ifndef KERNELS_HALF_H
#define KERNELS_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint16_t Half;

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00 };
#define MAX_HALF 65504.0F

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float half_to_float(Half half) {
    uint32_t sign = (uint32_t)(half & HALF_SIGN) << 16;
    uint32_t rest = half & (HALF_SIGN - 1);
    if (rest < 0x400) /* subnormal */
        return float_from_bits(sign | float_bits((float)rest * 0x1p-24F));
    uint32_t rebias = rest >= HALF_INFINITY ? 255 - 31 : 127 - 15;
    return float_from_bits(sign | ((rest << 13) + (rebias << 23)));
}

/* Rounds to nearest, ties to even. */
static inline Half half_from_float(float value) {
    uint32_t sign = float_bits(value) >> 16 & HALF_SIGN;
    float size = fabsf(value);
    if (!(size < 65520.0F))
        return (Half)(sign | HALF_INFINITY | (isnan(value) ? 0x200 : 0));
    if (size < 0x1p-14F) /* adding 0.5 leaves a subnormal's bits at the end of the mantissa */
        return (Half)(sign | (float_bits(size + 0.5F) - float_bits(0.5F)));
    uint32_t bits = float_bits(size) - ((127 - 15) << 23);
    return (Half)(sign | (bits + 0xFFF + (bits >> 13 & 1)) >> 13);
}

#endif
