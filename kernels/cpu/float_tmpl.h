/* Template: the floating-point kernels. It follows the vector header of x86 or Arm, and uses only
 * what both define. */

/* e^x = 2^n e^r with |r| <= ln(2)/2, and e^r by its series to r^6. NaN stays NaN. */
INLINE Floats exp_lanes(Floats x) {
    const Floats lowest = splat(-87);
    Floats bounded = OP(min_ps)(splat(88), OP(max_ps)(lowest, x));
    Ints whole = OP(cvtps_epi32)(bounded * splat(1.44269504F));
    Floats n = OP(cvtepi32_ps)(whole);
    /* ln 2 in two parts, the first so short that its product is exact. */
    Floats r = mul_add(n, splat(2.12194440e-4F), mul_add(n, splat(-0.693359375F), bounded));
    const float terms[] = {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
    Floats series = splat(1.0F / 720);
    UNROLL
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        series = mul_add(series, r, splat(terms[i]));
    Floats power = (Floats)OP(slli_epi32)(OP(add_epi32)(whole, OP(set1_epi32)(127)), 23);
    return zero_below(series * power, x, lowest);
}

/* value * sigmoid(x) */
INLINE Floats gated(Floats value, Floats x) {
    return value / (splat(1) + exp_lanes(-x));
}

enum {
    MOST_PATCH_ROWS = REGISTERS == 16 ? 6 : 8,
    LEAST_PATCH_SUMS = 8, /* fewer would wait for one another */
};

/* `vectors` of columns for `rows` rows from `first`, with all the sums in registers. Rows past the
 * product's repeat its last. */
INLINE void multiply_patch(const StripProduct *p, const void *strips, bool halves, size_t column,
                           size_t vectors, size_t first, size_t rows) {
    Floats sums[MOST_PATCH_ROWS][STRIP_VECTORS];
    const float *in[MOST_PATCH_ROWS];
    float *out = p->out + first * p->out_stride + column;
    const size_t last = p->rows - 1 - first;
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        size_t own = r < last ? r : last;
        in[r] = p->in[first + own] + p->offset;
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[r][v] = load(out + own * p->out_stride + v * LANES);
    }
    const Half *next = p->next ? p->next : strips;
    for (size_t k = 0, depth = p->depth; k < depth; k++) {
        if (halves)
            __builtin_prefetch(next + k * STRIP, 0, 2);
        Floats weights[STRIP_VECTORS];
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            size_t at = k * STRIP + column + v * LANES;
            weights[v] =
                halves ? load_halves((const Half *)strips + at) : load((const float *)strips + at);
        }
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i / vectors][i % vectors] = mul_add(
                splat(in[i / vectors][k]), weights[i % vectors], sums[i / vectors][i % vectors]);
    }
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++)
        if (i / vectors <= last)
            store(out + i / vectors * p->out_stride + i % vectors * LANES,
                  sums[i / vectors][i % vectors]);
}

INLINE void multiply_strips(const StripProduct *p, const void *strips, bool halves) {
    enum { FEW = LEAST_PATCH_SUMS / STRIP_VECTORS, SOME = MOST_PATCH_ROWS - 2 };
    for (size_t r = 0; r < p->rows; r += MOST_PATCH_ROWS) {
        if (r + FEW >= p->rows) {
            multiply_patch(p, strips, halves, 0, STRIP_VECTORS, r, FEW);
            break;
        }
        for (size_t column = 0; column < STRIP; column += (size_t)2 * LANES) {
            if (r + SOME >= p->rows)
                multiply_patch(p, strips, halves, column, 2, r, SOME);
            else
                multiply_patch(p, strips, halves, column, 2, r, MOST_PATCH_ROWS);
        }
    }
}

KERNEL void multiply_floats(const StripProduct *product, const float *strips) {
    multiply_strips(product, strips, false);
}

KERNEL void multiply_halves(const StripProduct *product, const Half *strips) {
    multiply_strips(product, strips, true);
}

KERNEL void expand(float *out, const ByteSquare *square, bool by_column) {
    float scales[STRIP];
    for (size_t c = 0; c < STRIP; c += LANES)
        store(scales + c, load_halves(square->scales + c));
    for (size_t k = 0; k < STRIP; k++)
        for (size_t c = 0; c < STRIP; c += LANES, out += LANES)
            store(out, load_int8s(&square->codes[k][c]) *
                           (by_column ? load(scales + c) : splat(scales[k])));
}

KERNEL void to_halves(Half *out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        store_halves(out + i, load(in + i));
}

KERNEL float sum_squares(const float *in, size_t n) {
    Floats sum = splat(0);
    for (size_t i = 0; i < n; i += LANES)
        sum = mul_add(load(in + i), load(in + i), sum);
    return sum_lanes(sum);
}

KERNEL void scale(float *out, const float *in, float factor, const float *weight, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        Floats scaled = load(in + i) * splat(factor);
        store(out + i, weight ? scaled * load(weight + i) : scaled);
    }
}

KERNEL float max(const float *in, size_t n) {
    Floats largest = splat(-INFINITY);
    for (size_t i = 0; i < n; i += LANES)
        largest = OP(max_ps)(load(in + i), largest);
    return max_lanes(largest);
}

KERNEL float exp_sum(float *out, const float *in, float shift, size_t n) {
    Floats sum = splat(0);
    for (size_t i = 0; i < n; i += LANES) {
        Floats value = exp_lanes(load(in + i) - splat(shift));
        store(out + i, value);
        sum += value;
    }
    return sum_lanes(sum);
}

INLINE void gate_by_gelu(float *value, const float *gates, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        Floats x = load(gates + i);
        Floats argument = x * mul_add(x * x, splat(GELU_CUBIC), splat(GELU_LINEAR));
        store(value + i, gated(load(value + i) * x, argument));
    }
}

KERNEL void gate(float *value, const float *gates, Activation activation, size_t n) {
    if (activation == ACTIVATION_GELU) {
        gate_by_gelu(value, gates, n);
        return;
    }
    bool silu = activation == ACTIVATION_SILU;
    for (size_t i = 0; i < n; i += LANES) {
        Floats x = load(gates + i);
        store(value + i, gated(silu ? load(value + i) * x : load(value + i), x));
    }
}

KERNEL void squared_relu(float *out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        Floats x = load(in + i);
        store(out + i, zero_below(x * x, x, splat(0)));
    }
}

KERNEL void convolve(float *out, const float *const *taps, size_t width, const float *weights,
                     size_t stride, const float *bias, size_t n) {
    for (size_t i = 0; i < n; i += STRIP) {
        Floats sums[STRIP_VECTORS];
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            sums[v] = bias ? load(bias + i + v * LANES) : splat(0);
        for (size_t j = 0; j < width; j++) {
            UNROLL
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                sums[v] = mul_add(load(taps[j] + i + v * LANES),
                                  load(weights + j * stride + i + v * LANES), sums[v]);
        }
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++)
            store(out + i + v * LANES, sums[v]);
    }
    /* In a loop of its own, more of these long chains of instructions overlap. */
    for (size_t i = 0; i < n; i += LANES)
        store(out + i, gated(load(out + i), load(out + i)));
}

KERNEL void dots(float *out, const float *in, const float *rows, size_t count, size_t n) {
    for (size_t j = 0; j < count; j++, rows += n) {
        Floats sums[2] = {0};
        for (size_t i = 0; i < n; i += STRIP) {
            UNROLL
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                sums[v % 2] =
                    mul_add(load(in + i + v * LANES), load(rows + i + v * LANES), sums[v % 2]);
        }
        out[j] = sum_lanes(sums[0] + sums[1]);
    }
}

INLINE void combine_vectors(float *out, const float *const *terms, const float *weights,
                            size_t count, size_t at, size_t vectors) {
    Floats sums[8];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        sums[v] = splat(0);
    for (size_t j = 0; j < count; j++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = mul_add(load(terms[j] + at + v * LANES), splat(weights[j]), sums[v]);
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        store(out + at + v * LANES, sums[v]);
}

KERNEL void combine(float *out, const float *const *terms, const float *weights, size_t count,
                    size_t n) {
    size_t i = 0;
    for (; i + (size_t)8 * LANES <= n; i += (size_t)8 * LANES)
        combine_vectors(out, terms, weights, count, i, 8);
    for (; i < n; i += STRIP)
        combine_vectors(out, terms, weights, count, i, STRIP_VECTORS);
}

/* Two vectors of columns in REGISTERS / 4 rows of the state. */
INLINE void update_patch(float *out, const float *state, const float *keys, const float *values,
                         const StateUpdate *update) {
    Floats sums[REGISTERS / 2];
    UNROLL
    for (size_t i = 0; i < REGISTERS / 2; i++)
        sums[i] = load(state + i / 2 * STRIP + i % 2 * LANES) * splat(update->decay);
    for (size_t j = 0; j < DELTA_CHUNK; j++, keys += update->key_size, values += STRIP) {
        UNROLL
        for (size_t i = 0; i < REGISTERS / 2; i++)
            sums[i] = mul_add(splat(keys[i / 2]), load(values + i % 2 * LANES), sums[i]);
    }
    UNROLL
    for (size_t i = 0; i < REGISTERS / 2; i++)
        store(out + i / 2 * STRIP + i % 2 * LANES, sums[i]);
}

KERNEL void update_state(float *out, const float *state, const float *values,
                         const StateUpdate *update) {
    alignas(64) float weighted[DELTA_CHUNK * STRIP];
    for (size_t j = 0; j < DELTA_CHUNK; j++)
        scale(weighted + j * STRIP, values + j * update->value_stride, update->weights[j], NULL,
              STRIP);
    for (size_t i = 0; i < update->key_size; i += REGISTERS / 4)
        for (size_t c = 0; c < STRIP; c += (size_t)2 * LANES)
            update_patch(out + i * STRIP + c, state + i * STRIP + c, update->keys + i, weighted + c,
                         update);
}

/* Eight sums run side by side, over several keys at once, to hide the latency of each. */
enum { SCAN_SUMS = 8, SCAN_KEYS = SCAN_SUMS / STRIP_VECTORS };

KERNEL void scan_step(float *out, float *state, size_t key_size, const ScanToken *token) {
    const float *b = token->b, *c = token->c;
    Floats added[STRIP_VECTORS], decays[STRIP / SCAN_UNIT], read[SCAN_SUMS] = {0};
    UNROLL
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        size_t unit = v * LANES / SCAN_UNIT;
        added[v] = load(token->x + v * LANES) * splat(token->gates[2 * unit]);
        decays[unit] = splat(token->gates[2 * unit + 1]);
    }
    for (size_t i = 0; i < key_size; i += SCAN_KEYS) {
        UNROLL
        for (size_t k = 0; k < SCAN_KEYS; k++) {
            Floats written = splat(b[i + k]), asked = splat(c[i + k]);
            UNROLL
            for (size_t v = 0; v < STRIP_VECTORS; v++) {
                float *cell = state + (i + k) * STRIP + v * LANES;
                Floats updated =
                    mul_add(written, added[v], decays[v * LANES / SCAN_UNIT] * load(cell));
                store(cell, updated);
                read[k * STRIP_VECTORS + v] = mul_add(asked, updated, read[k * STRIP_VECTORS + v]);
            }
        }
    }
    UNROLL
    for (size_t i = STRIP_VECTORS; i < SCAN_SUMS; i++)
        read[i % STRIP_VECTORS] += read[i];
    UNROLL
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        store(out + v * LANES, read[v]);
}
