/* Where the sums of products on the matrix units go.
 *
 * A product too small to fill the device is cut along its columns into depths. Their sums are added
 * in a fixed order, by join_depths. */

INLINE float4 token_sums(Sums sums, uint t) {
    return LANE_ROWS == 4 ? (t ? sums.hi : sums.lo) : (float4)(sums[t]);
}

INLINE void store_lane_floats(global float *out, float4 values) {
    if (LANE_ROWS == 4)
        *(global float4 *)out = values;
    else
        *out = values.x;
}

INLINE void store_lane_halves(global half *out, uint2 halves) {
    if (LANE_ROWS == 4)
        *(global uint2 *)out = halves;
    else
        *out = as_half4(halves).x;
}

/* For the lane's rows. */
INLINE void store_gated(private const ProductArguments *a, Token token, uint row, float4 gate,
                        float4 up) {
    global uchar *out = input_row(a->parts[0].out, token.number, a->parts[0].weights.rows);
    store_lane_halves((global half *)out + row, input_halves(gated(a, token, gate, up)));
}

INLINE void finish_halves(private const ProductArguments *a, local const Token *tokens, uint count,
                          uint row, uint groups, private const Sums *sums) {
    uint rows = a->parts[0].weights.rows;
    UNROLL_LONG(g, groups, {
        UNROLL
        for (uint t = 0; t < LANE_TOKENS; t++) {
            uint index = g * TOKEN_GROUP + lane_token(t);
            if (index < count && row < rows)
                store_lane_halves(AT(half, a->parts[0].out) + (size_t)tokens[index].number * rows +
                                      row,
                                  input_halves(token_sums(sums[g], t)));
        }
    })
}

/* A part's output, or its share of one depth. */
typedef struct {
    global float *out;
    uint rows, stride;
} Target;

INLINE Target find_target(private const ProductArguments *a, Part part, bool is_up) {
    if (a->depths == 1)
        return (Target){AT(float, part.out), part.weights.rows, part.weights.rows};
    uint first = group_y() % a->depths * a->tokens * a->all_rows +
                 (is_up ? a->all_rows / 2 : part.first_row);
    return (Target){AT(float, a->partial) + first, part.weights.rows, a->all_rows};
}

/* Adds what the target holds to a group's sums, or stores them. */
INLINE Sums move_group(Target target, local const Token *tokens, uint count, uint row, uint g,
                       Sums sums, bool in_quads, bool store) {
    UNROLL
    for (uint t = 0; t < LANE_TOKENS; t++) {
        uint index = g * TOKEN_GROUP + lane_token(t);
        global float *out = target.out + (size_t)tokens[index].number * target.stride + row;
        float4 held = 0;
        if (in_quads && !store)
            held = *(global float4 *)out;
        if (in_quads && store && index < count)
            *(global float4 *)out = token_sums(sums, t);
        UNROLL
        for (uint r = 0; r < LANE_ROWS; r++) {
            if (!in_quads && !store)
                held[r] = out[r > 0 && row + r < target.rows ? r : 0];
            if (!in_quads && store && index < count && (r == 0 || row + r < target.rows))
                out[r] = sums[t * LANE_ROWS + r];
            if (!store)
                sums[t * LANE_ROWS + r] += held[r];
        }
    }
    return sums;
}

INLINE void move_strip(Target target, local const Token *tokens, uint count, uint row, uint groups,
                       private Sums *sums, bool in_quads, bool store){
    UNROLL_LONG(four, (groups + 3) / 4,
                {
                    if (four * 4 * TOKEN_GROUP >= count)
                        continue;
                    UNROLL_LONG(i, least(groups, 4), {
                        uint g = 4 * four + i;
                        sums[g] =
                            move_group(target, tokens, count, row, g, sums[g], in_quads, store);
                    })
                })}

/* All loads come before the stores, so that they are under way together. */
INLINE
    void finish_strip(private const ProductArguments *a, Target target, local const Token *tokens,
                      uint count, uint row, uint groups, private Sums *sums) {
    bool adds = a->mode == PRODUCT_ADD && a->depths == 1;
    if (row >= target.rows)
        return;
    if (LANE_ROWS == 4 && target.stride % 4 == 0) {
        if (adds)
            move_strip(target, tokens, count, row, groups, sums, true, false);
        move_strip(target, tokens, count, row, groups, sums, true, true);
    } else {
        if (adds)
            move_strip(target, tokens, count, row, groups, sums, false, false);
        move_strip(target, tokens, count, row, groups, sums, false, true);
    }
}

#define JOIN_BATCH 8 /* loads that a thread has under way */

/* Of JOIN_BATCH depths. `stride` is in quads, from one to the next. */
INLINE float4 add_depths(global const float4 *partial, uint stride, uint first, uint depths) {
    float4 parts[JOIN_BATCH], sum = 0;
    UNROLL
    for (uint i = 0; i < JOIN_BATCH; i++)
        parts[i] = partial[least(first + i, depths - 1) * stride];
    UNROLL
    for (uint i = 0; i < JOIN_BATCH; i++)
        sum += first + i < depths ? parts[i] : 0;
    return sum;
}

/* A thread for four rows; group_y() is the token. */
KERNEL(THREADS) join_depths(ProductArguments a) {
    uint row = (group_x() * THREADS + thread_id()) * 4, token = group_y();
    Part part = a.parts[0];
    UNROLL
    for (uint i = 1; i < MAX_PROJECTIONS; i++) {
        if (i < a.part_count && row >= a.parts[i].first_row)
            part = a.parts[i];
    }
    if (row - part.first_row >= part.weights.rows)
        return;
    global const float4 *partial = AT(float4, a.partial) + (token * a.all_rows + row) / 4;
    uint stride = a.tokens * a.all_rows / 4;
    float4 sums = 0, up = 0;
    if (a.mode != PRODUCT_GATED) {
        NO_UNROLL for (uint first = 0; first < a.depths; first += JOIN_BATCH) sums +=
            add_depths(partial, stride, first, a.depths);
        store_sums(part, a.mode == PRODUCT_ADD, token, row - part.first_row, sums);
        return;
    }
    Token own = find_token(&a, (Block){0, token, 1}, 0);
    NO_UNROLL for (uint first = 0; first < a.depths; first += JOIN_BATCH) {
        sums += add_depths(partial, stride, first, a.depths);
        up += add_depths(partial + a.all_rows / 8, stride, first, a.depths);
    }
    ((global uint2 *)input_row(part.out, token, part.weights.rows))[row / 4] =
        input_halves(gated(&a, own, sums, up));
}
