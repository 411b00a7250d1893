/* Functions of floats that give the same bits with every C library.
 *
 * The libraries' own expf, sinf and the rest differ in the last bit for many arguments, which is
 * enough to change an answer. These round the double's result, whose last bit shows in a float
 * about once in 2^28 calls. */
#ifndef BASE_FLOAT_MATH_H
#define BASE_FLOAT_MATH_H

#include <math.h>

static inline float float_exp(float x) {
    return (float)exp((double)x);
}

static inline float float_log(float x) {
    return (float)log((double)x);
}

static inline float float_log1p(float x) {
    return (float)log1p((double)x);
}

static inline float float_log10(float x) {
    return (float)log10((double)x);
}

static inline float float_sin(float x) {
    return (float)sin((double)x);
}

static inline float float_cos(float x) {
    return (float)cos((double)x);
}

static inline float float_tanh(float x) {
    return (float)tanh((double)x);
}

static inline float float_erf(float x) {
    return (float)erf((double)x);
}

static inline float float_pow(float x, float y) {
    return (float)pow((double)x, (double)y);
}

#endif
