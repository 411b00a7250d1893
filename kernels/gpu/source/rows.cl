/* Operations on each row by itself: the embedding, norms, gates, the soft cap, and keeping the
 * outputs. */

/* A work-group for each row, and a thread for each chunk. */
KERNEL(THREADS) embed(EmbedArguments a) {
    uint token = AT(StepRow, a.step_rows)[group_x()].token;
    Format format = format_of(a.weights.format, a.weights);
    global const uchar *tile = tile_of_row(a.weights, 0, token);
    global float *out = AT(float, a.out) + (size_t)group_x() * a.columns;
    for (uint chunk = thread_id(); chunk < a.columns / 8; chunk += THREADS) {
        Share share = {token % TILE_ROWS, 1, chunk % 4, 1};
        float8 values;
        if (format.bits == FLOAT_BITS) {
            UNROLL
            for (uint i = 0; i < 8; i++)
                values[i] = float_column(tile, chunk * 8 + i, share).x;
        } else {
            Packed packed = fetch_share(format, tile, chunk / 4, share);
            Line line = exact_line(format, packed, 0);
            uint2 levels = chunk_levels(format, packed, share, 0, 0);
            UNROLL
            for (uint i = 0; i < 8; i++)
                values[i] =
                    line.scale.x * (float)(levels[i / 4] >> i % 4 * 8 & 255) + line.offset.x;
        }
        ((global float8 *)out)[chunk] = values * a.scale;
    }
}

#define MIX_BATCH 8 /* loads that a thread has under way */

INLINE float4 add_experts(Mixture mixture, bool in_halves, float4 sum, uint row, uint quads,
                          uint quad) {
    NO_UNROLL for (uint first = 0; first < mixture.used; first += MIX_BATCH) {
        UNROLL
        for (uint i = 0; i < MIX_BATCH; i++) {
            size_t pair = row * mixture.used + least(first + i, mixture.used - 1);
            float4 part =
                in_halves
                    ? from_halves(AT(uint2, mixture.pair_out)[pair * quads + quad]) * INPUT_UNIT
                    : AT(float4, mixture.pair_out)[pair * quads + quad];
            part *= AT(Route, mixture.routes)[pair].weight;
            sum += first + i < mixture.used ? part : 0;
        }
    }
    return sum;
}

/* Four columns of a row, with its experts' outputs added. */
INLINE float4 mixed(Mixture mixture, global const float4 *sums, uint row, uint quads, uint quad) {
    if (row == 0 && quad == 0)
        *AT(uint, mixture.block_count) = 0;
    float4 sum = mixture.replaces ? (float4)0 : sums[quad];
    return mixture.in_halves ? add_experts(mixture, true, sum, row, quads, quad)
                             : add_experts(mixture, false, sum, row, quads, quad);
}

#define NORM_BATCH 4 /* loads that a thread has under way */

/* What scales the row to unit size. */
INLINE float norm_factor(global const float4 *in, Address weight, uint width, float epsilon,
                         local float *shared) {
    uint quads = width / 4;
    float4 squares = 0;
    for (uint first = thread_id(); first < quads; first += NORM_BATCH * THREADS) {
        UNROLL
        for (uint i = 0; i < NORM_BATCH; i++) {
            uint quad = least(first + i * THREADS, quads - 1);
            float4 x = in[quad];
            if (group_x() == 0) /* requests for one line queue up */
                fetch_early(AT(float4, weight) + quad);
            squares += first + i * THREADS < quads ? x * x : 0;
        }
    }
    return inverse_root(group_sum(sum4(squares), shared) * reciprocal((float)width) + epsilon);
}

/* A work-group for each row. */
KERNEL(THREADS) norm(NormArguments a) {
    local float shared[THREADS / SG];
    uint quads = a.width / 4;
    global float4 *in = AT(float4, a.in) + (size_t)group_x() * quads;
    if (a.mixture.used > 0) {
        NO_UNROLL for (uint quad = thread_id(); quad < quads; quad += THREADS) in[quad] =
            mixed(a.mixture, in, group_x(), quads, quad);
        global_barrier();
    }
    float factor = norm_factor(in, a.weight, a.width, a.epsilon, shared);
    for (uint first = 0; first < quads; first += NORM_BATCH * THREADS) {
        float4 x[NORM_BATCH];
        UNROLL
        for (uint i = 0; i < NORM_BATCH; i++) {
            uint quad = least(first + i * THREADS + thread_id(), quads - 1);
            x[i] = in[quad] * factor * AT(float4, a.weight)[quad];
        }
        UNROLL
        for (uint i = 0; i < NORM_BATCH; i++) {
            uint quad = first + i * THREADS + thread_id();
            if (a.as_floats && quad < quads)
                AT(float4, a.out)[(size_t)group_x() * quads + quad] = x[i];
            if (!a.as_floats && first + i * THREADS < quads)
                store_input(input_row(a.out, group_x(), a.width), a.width, quad * 4, x[i],
                            a.with_codes, quad < quads);
        }
    }
}

/* A work-group for each row. */
KERNEL(THREADS) norm_add(NormAddArguments a) {
    local float shared[THREADS / SG];
    uint quads = a.width / 4;
    global const float4 *in = AT(float4, a.in) + (size_t)group_x() * quads;
    global float4 *sum = AT(float4, a.sum) + (size_t)group_x() * quads;
    float factor = norm_factor(in, a.weight, a.width, a.epsilon, shared);
    for (uint quad = thread_id(); quad < quads; quad += THREADS)
        sum[quad] = (sum[quad] + in[quad] * factor * AT(float4, a.weight)[quad]) * a.scale;
}

/* A thread for four columns; group_y() is the row. */
KERNEL(THREADS) to_input(InputArguments a) {
    uint quad = group_x() * THREADS + thread_id(), quads = a.width / 4;
    size_t index = (size_t)group_y() * quads + least(quad, quads - 1);
    float4 x = AT(float4, a.in)[index];
    if (a.gate)
        x *= gelu4(AT(float4, a.gate)[index]);
    store_input(input_row(a.out, group_y(), a.width), a.width, quad * 4, x, a.with_codes,
                quad < quads);
}

/* A thread for four columns; group_x() is the row, or the pair. NaN stays NaN. */
KERNEL(THREADS) squared_relu(InputArguments a) {
    uint quad = group_y() * THREADS + thread_id(), quads = a.width / 4;
    float4 x = AT(float4, a.in)[(size_t)group_x() * quads + least(quad, quads - 1)];
    UNROLL
    for (uint i = 0; i < 4; i++)
        x[i] = x[i] < 0 ? 0 : x[i] * x[i];
    store_input(input_row(a.out, group_x(), a.width), a.width, quad * 4, x, a.with_codes,
                quad < quads);
}

/* A thread for each logit; group_y() is the row. An infinite one becomes NaN, so that it still
 * shows. */
KERNEL(THREADS) soft_cap(CapArguments a) {
    uint token = group_x() * THREADS + thread_id();
    if (token >= a.vocabulary)
        return;
    global float *logit = AT(float, a.logits) + (size_t)group_y() * a.vocabulary + token;
    *logit = a.cap * (2 * sigmoid(*logit * 2 * reciprocal(a.cap)) - 1) + 0 * *logit;
}

/* A thread for each column, since the rows must move in order. */
KERNEL(THREADS) keep_outputs(KeepArguments a) {
    uint column = group_x() * THREADS + thread_id();
    global float *x = AT(float, a.x) + column;
    for (uint row = 0; column < a.width && row < a.outputs; row++)
        x[(size_t)row * a.width] = x[(size_t)AT(StepRow, a.step_rows)[row].output * a.width];
}
