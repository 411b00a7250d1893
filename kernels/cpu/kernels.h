/* The single-threaded inner loops of the CPU back end: one table for each instruction set. */
#ifndef KERNELS_CPU_KERNELS_H
#define KERNELS_CPU_KERNELS_H

#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/float_math.h"
#include "kernels/activation.h"
#include "kernels/tile.h"

/* Kernels work on strips of 32 floats, and every count `n` below is a multiple of that. */
enum { STRIP = TILE_ROWS };

/* A slab whose largest magnitude is no more gets codes of zero: 127 over it could overflow. */
#define MIN_SLAB_SIZE 1e-30F

/* 32 activations: value = scale * code. The sums correct for the weights' zero points and minimums.
 */
typedef struct {
    int8_t codes[SLAB]; /* never -128 */
    float scale;
    float sum; /* of the codes */
    union {
        float half_sums[2];
        int32_t chain_starts[2]; /* from quantize_narrow, which sets only these, codes and scale */
    };
    int32_t start; /* for weights whose zero is 128: FLOAT_OF_ZERO - 128 * sum */
} QuantSlab;

/* The bits of the float 1.5 * 2^23. Adding a small integer to them adds it to the float. */
enum { FLOAT_OF_ZERO = 0x4B400000 };

/* A prompt's rows may use a faster product, with one scale for every 256 columns on either side. */
typedef struct {
    alignas(64) int8_t codes[MAX_BLOCK];
    float scale;
    int32_t start; /* -128 * the sum of the codes */
} QuantBlock;

/* 256 columns of a tile, rounded again: weight = scale * (code - 128). */
typedef struct {
    alignas(64) uint8_t codes[MAX_BLOCK / 4][TILE_ROWS][4];
    float scales[TILE_ROWS];
} Panel;

/* A product for prompts that keeps 256 columns of a row, or the fewer that end it, in a form of its
 * own. A row's bits do not depend on the other rows. */
typedef struct {
    size_t bytes; /* of such a block; at most MAX_BLOCK_BYTES */
    /* Block b of the row goes to place b * stride of `out`, which is aligned to 64 bytes. */
    void (*quantize)(void *out, size_t stride, const float *in, size_t n);
    /* out [rows][TILE_ROWS] += those columns of one tile times in [rows]. Meanwhile it prefetches
     * as many bytes as the block has from `next`. */
    void (*multiply)(float *out, const Matrix *block, const void *in, size_t rows,
                     const uint8_t *next);
} BlockProduct;
enum { MAX_BLOCK_BYTES = 576 };

/* out[r][c] += sum over k of in[r][offset + k] * strips[k][c], for c below STRIP, in order of k. */
typedef struct {
    float *out;
    size_t out_stride;
    const float *const *in;
    size_t offset, rows, depth;
    const void *next; /* with halves, `depth` strips to prefetch meanwhile; may be NULL */
} StripProduct;

/* out[r][c] = scales[r] * the sum over k of in[r][k] * strips[k / 2][c][k % 2], which fits 32 bits.
 */
typedef struct {
    float *out;
    size_t out_stride;
    const int16_t *in;
    size_t in_stride;
    const float *scales;
    size_t rows, depth;
    bool adds;                  /* to what `out` holds */
    const float *column_scales; /* [STRIP], a further factor; NULL for none */
} WordProduct;

/* Sums of words fit 32 bits since the product of the two sides' Euclidean lengths does. */
enum {
    MAX_WORD_DEPTH = 256,
    TOP_WORD = 4095,     /* that many have a length below 2^16 */
    WORD_LENGTH = 32750, /* which rounding cannot raise to 2^15 */
};
/* Is added to a sum of squares, in place of those that are too small for a float. */
#define LEAST_SQUARES 1e-35F

typedef struct {
    float largest, total, scale;
} Weighing;

/* For attention in 16-bit integers: value = scale * word. */
typedef struct {
    /* To words of WORD_LENGTH; returns their scale. */
    float (*round)(int16_t *out, const float *in, size_t n);
    /* Each column of keys [size][STRIP] likewise, as the strips of a WordProduct. */
    void (*round_keys)(int16_t *out, float *scales, const Half *keys, size_t size);
    /* Each row of values [size / STRIP][STRIP][STRIP] to words of up to TOP_WORD. Each square
     * becomes the strips of a WordProduct, `stride` after the one before. */
    void (*round_values)(int16_t *out, size_t stride, float *scales, const Half *values,
                         size_t size);
    /* Raises `largest` to that of the scores, totals exp(score - largest), and rounds those terms
     * times the factors as `round` does. Overwrites the scores. */
    Weighing (*weigh)(int16_t *out, float *scores, const float *factors, float largest, size_t n);
    void (*multiply)(const WordProduct *product, const int16_t *strips);
} WordKernels;

/* 32 strips of bytes, with a scale for each strip or for each column. */
typedef struct {
    int8_t codes[STRIP][STRIP];
    Half scales[STRIP];
} ByteSquare;

/* Rows of the delta rule that change its state together. */
enum { DELTA_CHUNK = 8 };

/* state[i][c] = decay * state[i][c] + the sum over j of keys[j][i] * weights[j] * values[j][c] */
typedef struct {
    const float *keys; /* [DELTA_CHUNK][key_size] */
    size_t key_size, value_stride;
    float decay, weights[DELTA_CHUNK];
} StateUpdate;

typedef struct {
    const float *x;     /* [STRIP] */
    const float *b, *c; /* [key_size] */
    const float *gates; /* [STRIP / SCAN_UNIT][the step, the decay] */
} ScanToken;

typedef struct {
    const char *name;

    /* Slab s of the row goes to out[s * stride]. */
    void (*quantize)(QuantSlab *out, size_t stride, const float *in, size_t n);
    /* out [rows][TILE_ROWS] += one tile of a quantised matrix times in [slabs][rows]. */
    void (*multiply_tile)(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                          size_t rows);
    void (*multiply_floats)(const StripProduct *product, const float *strips);
    void (*multiply_halves)(const StripProduct *product, const Half *strips);
    const WordKernels *words; /* NULL where words are no faster than floats */

    /* Values past the range of halves become the largest finite one, and a NaN stays one. */
    void (*to_halves)(Half *out, const float *in, size_t n);
    /* out: [STRIP][STRIP] */
    void (*expand)(float *out, const ByteSquare *square, bool by_column);
    float (*sum_squares)(const float *in, size_t n);
    /* in * factor * weight, where weight may be NULL. */
    void (*scale)(float *out, const float *in, float factor, const float *weight, size_t n);
    float (*max)(const float *in, size_t n);
    /* out = exp(in - shift), exactly 0 for minus infinity; returns their sum. */
    float (*exp_sum)(float *out, const float *in, float shift, size_t n);
    /* value *= activation(gate) */
    void (*gate)(float *value, const float *gate, Activation activation, size_t n);
    /* silu of the sum over j of taps[j][i] * weights[j * stride + i], plus any bias[i]. */
    void (*convolve)(float *out, const float *const *taps, size_t width, const float *weights,
                     size_t stride, const float *bias, size_t n);
    /* out[j] = the dot product of `in` and row j of rows [count][n]. */
    void (*dots)(float *out, const float *in, const float *rows, size_t count, size_t n);
    /* The sum over j of weights[j] * terms[j], one of which `out` may be. */
    void (*combine)(float *out, const float *const *terms, const float *weights, size_t count,
                    size_t n);
    /* Of a strip of value columns: state [key_size][STRIP], which `out` may be. */
    void (*update_state)(float *out, const float *state, const float *values,
                         const StateUpdate *update);
    /* One token of Mamba-2, for such a strip: state = decay * state + step * b x', and out [STRIP]
     * = c' state. */
    void (*scan_step)(float *out, float *state, size_t key_size, const ScanToken *token);
    /* max(in, 0) squared, where NaN stays NaN. */
    void (*squared_relu)(float *out, const float *in, size_t n);

    /* Does 8-bit multiply-adds in registers as fast as it can, and returns how many. */
    double (*spin_int8)(size_t rounds);

    /* For a matrix unit: both sides of a product, rotated across their slabs and rounded to bytes.
     * The first writes QuantBlocks, and the second takes 256 columns of fewer than 8 bits. */
    void (*quantize_blocks)(void *out, size_t stride, const float *in, size_t n);
    void (*widen)(Panel *panel, const Matrix *block);

    /* The faster product for prompts. It, or what it returns, may be NULL. */
    const BlockProduct *(*block_product)(const TileFormat *format);

    /* The faster product for a vision tower's 8-bit matrices, or NULL likewise. The weights stay
     * exact, and the activations' scale is up to 4.05 times that of `quantize`. */
    void (*quantize_narrow)(QuantSlab *out, size_t stride, const float *in, size_t n);
    void (*multiply_narrow)(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                            size_t rows);

    /* For plain_block (lattice.h), which has one in plain C where this is NULL. */
    void (*expand_lattice)(uint8_t *out, const TileFormat *format, const uint8_t *block);
    /* One row of a lattice format, with the bits of multiply_tile; NULL where expanding is as fast.
     */
    void (*multiply_lattice_row)(float *out, const Matrix *matrix, size_t tile,
                                 const QuantSlab *in);

    /* Roughly the operations a second of multiply_tile on one core, with weights of under 8 bits
     * and of 8; or 0. */
    double exact_rates[2];

    const struct MatrixUnit *matrix_unit; /* for prompts' products and attention, or NULL */
} CpuKernels;

/* The entries of a file that defines each kernel under its field's name. */
#define ROW_KERNELS                                                                                \
    .quantize = quantize, .multiply_floats = multiply_floats, .multiply_halves = multiply_halves,  \
    .to_halves = to_halves, .expand = expand, .sum_squares = sum_squares, .scale = scale,          \
    .max = max, .exp_sum = exp_sum, .gate = gate, .convolve = convolve, .dots = dots,              \
    .combine = combine, .update_state = update_state, .scan_step = scan_step,                      \
    .squared_relu = squared_relu
#define COMMON_KERNELS ROW_KERNELS, .multiply_tile = multiply_tile, .spin_int8 = spin_int8
#define PANEL_KERNELS .quantize_blocks = quantize_rotated, .widen = widen
#define NARROW_KERNELS .quantize_narrow = quantize_narrow, .multiply_narrow = multiply_narrow

static inline float sigmoid(float x) {
    return 1 / (1 + float_exp(-x));
}

static inline float softplus(float x) {
    return x > 20 ? x : float_log1p(float_exp(x));
}

extern const CpuKernels reference_kernels;

#endif
