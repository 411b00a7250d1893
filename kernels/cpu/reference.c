/* The kernels in plain C: what the fast ones are checked against, and what other CPUs run. */
#include <math.h>

#include "base/float_math.h"
#include "kernels/cpu/kernels.h"

static void quantize(QuantSlab *out, size_t stride, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB, out += stride) {
        float largest = fabsf(in[0]);
        for (size_t i = 1; i < SLAB; i++)
            largest = fabsf(in[i]) > largest || isnan(in[i]) ? fabsf(in[i]) : largest;
        float inverse = largest > MIN_SLAB_SIZE ? 127 / largest : 0;
        *out = (QuantSlab){.scale = largest / 127};
        for (size_t i = 0; i < SLAB; i++) {
            out->codes[i] = (int8_t)lrintf(in[i] * inverse);
            out->half_sums[i / (SLAB / 2)] += (float)out->codes[i];
        }
        out->sum = out->half_sums[0] + out->half_sums[1];
        out->start = FLOAT_OF_ZERO - 128 * (int32_t)out->sum;
    }
}

static float dot_slab(const float *weights, const QuantSlab *slab) {
    float sum = 0;
    for (size_t i = 0; i < SLAB; i++)
        sum += weights[i] * (float)slab->codes[i];
    return sum * slab->scale;
}

static void multiply_tile(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                          size_t rows) {
    const TileFormat *format = &matrix->format;
    const uint8_t *packed = matrix->tiles + tile * tile_bytes(matrix);
    size_t slabs = tile_block_columns(format) / SLAB;
    TileBlock block = {0};
    float weights[MAX_BLOCK];
    for (size_t first = 0; first < matrix->columns / SLAB; first += slabs) {
        for (size_t w = 0; w < TILE_ROWS; w++) {
            tile_unpack_block(format, packed, w, &block);
            tile_block_values(format, &block, weights);
            for (size_t s = 0; s < slabs; s++)
                for (size_t r = 0; r < rows; r++)
                    out[r * TILE_ROWS + w] +=
                        dot_slab(weights + s * SLAB, &in[(first + s) * rows + r]);
        }
        packed += tile_block_bytes(format);
    }
}

static void add_strip(const StripProduct *p, size_t k, const float *strip) {
    for (size_t r = 0; r < p->rows; r++)
        for (size_t c = 0; c < STRIP; c++)
            p->out[r * p->out_stride + c] += p->in[r][p->offset + k] * strip[c];
}

static void multiply_floats(const StripProduct *product, const float *strips) {
    for (size_t k = 0; k < product->depth; k++)
        add_strip(product, k, strips + k * STRIP);
}

static void multiply_halves(const StripProduct *product, const Half *strips) {
    for (size_t k = 0; k < product->depth; k++) {
        float strip[STRIP];
        for (size_t c = 0; c < STRIP; c++)
            strip[c] = half_to_float(strips[k * STRIP + c]);
        add_strip(product, k, strip);
    }
}

static size_t word_place(size_t k, size_t column) {
    return (k / 2 * STRIP + column) * 2 + k % 2;
}

static void multiply_words(const WordProduct *p, const int16_t *strips) {
    for (size_t r = 0; r < p->rows; r++) {
        uint32_t dots[STRIP] = {0};
        for (size_t k = 0; k < p->depth; k++)
            for (size_t c = 0; c < STRIP; c++)
                dots[c] += (uint32_t)(p->in[r * p->in_stride + k] * strips[word_place(k, c)]);
        float *out = p->out + r * p->out_stride;
        for (size_t c = 0; c < STRIP; c++) {
            float factor = p->scales[r] * (p->column_scales ? p->column_scales[c] : 1);
            out[c] = (float)(int32_t)dots[c] * factor + (p->adds ? out[c] : 0);
        }
    }
}

static float round_words(int16_t *out, const float *in, size_t n) {
    double squares = LEAST_SQUARES;
    for (size_t i = 0; i < n; i++)
        squares += (double)in[i] * in[i];
    float scale = (float)sqrt(squares) / WORD_LENGTH;
    for (size_t i = 0; i < n; i++)
        out[i] = (int16_t)lrintf(in[i] / scale);
    return scale;
}

static void round_keys(int16_t *out, float *scales, const Half *keys, size_t size) {
    for (size_t t = 0; t < STRIP; t++) {
        float key[MAX_WORD_DEPTH] = {0};
        int16_t words[MAX_WORD_DEPTH];
        for (size_t d = 0; d < size; d++)
            key[d] = half_to_float(keys[d * STRIP + t]);
        scales[t] = round_words(words, key, size);
        for (size_t d = 0; d < size; d++)
            out[word_place(d, t)] = words[d];
    }
}

static void round_values(int16_t *out, size_t stride, float *scales, const Half *values,
                         size_t size) {
    for (size_t t = 0; t < STRIP; t++) {
        float value[MAX_WORD_DEPTH], largest = 0;
        for (size_t d = 0; d < size; d++) {
            value[d] = half_to_float(values[(d / STRIP * STRIP + t) * STRIP + d % STRIP]);
            largest = fmaxf(largest, fabsf(value[d]));
        }
        scales[t] = (largest + MIN_SLAB_SIZE) / TOP_WORD;
        for (size_t d = 0; d < size; d++)
            out[d / STRIP * stride + word_place(t, d % STRIP)] =
                (int16_t)lrintf(value[d] / scales[t]);
    }
}

static void to_halves(Half *out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = half_from_float(fabsf(in[i]) > MAX_HALF ? copysignf(MAX_HALF, in[i]) : in[i]);
}

static void expand(float *out, const ByteSquare *square, bool by_column) {
    for (size_t k = 0; k < STRIP; k++)
        for (size_t c = 0; c < STRIP; c++)
            *out++ = (float)square->codes[k][c] * half_to_float(square->scales[by_column ? c : k]);
}

static float sum_squares(const float *in, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (double)in[i] * in[i];
    return (float)sum;
}

static void scale(float *out, const float *in, float factor, const float *weight, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = in[i] * factor * (weight ? weight[i] : 1);
}

static float max(const float *in, size_t n) {
    float largest = -INFINITY;
    for (size_t i = 0; i < n; i++)
        largest = fmaxf(largest, in[i]);
    return largest;
}

static float exp_sum(float *out, const float *in, float shift, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        out[i] = float_exp(in[i] - shift);
        sum += out[i];
    }
    return (float)sum;
}

static Weighing weigh(int16_t *out, float *scores, const float *factors, float largest, size_t n) {
    largest = fmaxf(largest, max(scores, n));
    float total = exp_sum(scores, scores, largest, n);
    scale(scores, scores, 1, factors, n);
    return (Weighing){largest, total, round_words(out, scores, n)};
}

static void gate(float *value, const float *gates, Activation activation, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float x = gates[i];
        if (activation == ACTIVATION_GELU)
            value[i] *=
                x / 2 * (1 + float_tanh(sqrtf(2 / (float)M_PI) * (x + 0.044715F * x * x * x)));
        else
            value[i] *= sigmoid(x) * (activation == ACTIVATION_SILU ? x : 1);
    }
}

static void convolve(float *out, const float *const *taps, size_t width, const float *weights,
                     size_t stride, const float *bias, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float sum = bias ? bias[i] : 0;
        for (size_t j = 0; j < width; j++)
            sum += taps[j][i] * weights[j * stride + i];
        out[i] = sum * sigmoid(sum);
    }
}

static void dots(float *out, const float *in, const float *rows, size_t count, size_t n) {
    for (size_t j = 0; j < count; j++) {
        out[j] = 0;
        for (size_t i = 0; i < n; i++)
            out[j] += in[i] * rows[j * n + i];
    }
}

static void combine(float *out, const float *const *terms, const float *weights, size_t count,
                    size_t n) {
    for (size_t i = 0; i < n; i++) {
        float sum = 0;
        for (size_t j = 0; j < count; j++)
            sum += weights[j] * terms[j][i];
        out[i] = sum;
    }
}

static void update_state(float *out, const float *state, const float *values,
                         const StateUpdate *update) {
    for (size_t i = 0; i < update->key_size * STRIP; i++) {
        out[i] = update->decay * state[i];
        for (size_t j = 0; j < DELTA_CHUNK; j++)
            out[i] += update->keys[j * update->key_size + i / STRIP] * update->weights[j] *
                      values[j * update->value_stride + i % STRIP];
    }
}

static void scan_step(float *out, float *state, size_t key_size, const ScanToken *token) {
    for (size_t c = 0; c < STRIP; c++) {
        const float *gates = token->gates + c / SCAN_UNIT * 2;
        out[c] = 0;
        for (size_t i = 0; i < key_size; i++) {
            float *cell = &state[i * STRIP + c];
            *cell = gates[1] * *cell + gates[0] * token->x[c] * token->b[i];
            out[c] += *cell * token->c[i];
        }
    }
}

static void squared_relu(float *out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = in[i] < 0 ? 0 : in[i] * in[i];
}

static double spin_int8(size_t rounds) {
    volatile uint8_t operand = 3;
    unsigned sum = 0;
    for (size_t i = 0; i < rounds; i++)
        sum += (unsigned)operand * operand;
    operand = (uint8_t)sum;
    return (double)rounds;
}

static const WordKernels WORD_KERNELS = {round_words, round_keys, round_values, weigh,
                                         multiply_words};

const CpuKernels reference_kernels = {"reference", COMMON_KERNELS, .words = &WORD_KERNELS};
