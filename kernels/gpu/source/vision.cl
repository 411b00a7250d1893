/* The operations that only vision towers need: LayerNorm, an ungated GELU, and sums. */

/* A work-group for each row; group_y() is its part. */
KERNEL(THREADS) layer_norm(LayerNormArguments a) {
    local float shared[2][THREADS / SG];
    uint quads = a.width / 4, columns = a.parts * a.width;
    global const float4 *in = AT(float4, a.in) + ((size_t)group_x() * a.parts + group_y()) * quads;
    float4 sums = 0, squares = 0;
    for (uint quad = thread_id(); quad < quads; quad += THREADS)
        sums += in[quad];
    float share = reciprocal((float)a.width), mean = group_sum(sum4(sums), shared[0]) * share;
    for (uint quad = thread_id(); quad < quads; quad += THREADS)
        squares += (in[quad] - mean) * (in[quad] - mean);
    float factor = inverse_root(group_sum(sum4(squares), shared[1]) * share + a.epsilon);
    for (uint first = 0; first < quads; first += THREADS) {
        uint quad = least(first + thread_id(), quads - 1);
        float4 x =
            (in[quad] - mean) * factor * AT(float4, a.weight)[quad] + AT(float4, a.bias)[quad];
        store_input(input_row(a.out, group_x(), columns), columns, group_y() * a.width + quad * 4,
                    x, a.with_codes, first + thread_id() < quads);
    }
}

/* (1 + erf(x / sqrt(2))) / 2, by Abramowitz and Stegun 7.1.26: within 1e-7. */
INLINE float normal_share(float x) {
    float z = magnitude(x) * 0.707106781f, t = reciprocal(1 + 0.3275911f * z);
    float series = 0.254829592f + t * (-0.284496736f +
                                       t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    float tail = 0.5f * t * series * exponential(-z * z);
    return x < 0 ? tail : 1 - tail;
}

/* A thread for each quad; group_x() is the row. */
KERNEL(THREADS) gelu_rows(GeluArguments a) {
    uint quads = a.width / 4, index = group_y() * THREADS + thread_id();
    uint quad = least(index, quads - 1);
    float4 x = AT(float4, a.in)[(size_t)group_x() * quads + quad];
    x += AT(float4, a.bias)[quad];
    if (a.is_exact)
        x *= (float4)(normal_share(x.x), normal_share(x.y), normal_share(x.z), normal_share(x.w));
    else
        x = gelu4(x);
    store_input(input_row(a.out, group_x(), a.width), a.width, quad * 4, x, a.with_codes,
                index < quads);
}

/* Likewise. */
KERNEL(THREADS) add_rows(AddArguments a) {
    uint quad = group_y() * THREADS + thread_id();
    global float4 *sum = AT(float4, a.sum) + (size_t)group_x() * (a.width / 4);
    if (quad < a.width / 4)
        sum[quad] += AT(float4, a.in)[(size_t)group_x() * (a.stride / 4) + quad];
}
