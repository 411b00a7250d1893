/* Products by integer dots, for a few tokens, or for a chip without matrix units.
 *
 * A team of threads takes up to a tile's rows. A thread takes four of them and every so many slabs.
 * In a gated product half of the team takes each matrix. */
typedef struct {
    global const uchar *tile;
    Share share;
    uint first, stride, slabs, columns;
    bool is_beside;
    global uchar *in[SEVERAL_TOKENS];
} Walk;

/* Of one token. */
typedef struct {
    float4 rows;
    float mean_square; /* see input.h */
} Dots;

INLINE InputSlab load_input_slab(Walk walk, uint token, uint slab) {
    return as_float4(load_chunk((global uint4 *)input_slabs(walk.in[token], walk.columns) + slab));
}

/* Floats take so many loads that threads walk them by half slabs. */
INLINE void dot_floats(Walk walk, uint tokens, bool has_codes, private Dots *sums) {
    NO_UNROLL for (uint part = walk.first; part < 2 * walk.slabs; part += walk.stride) {
        float4 weights[SLAB / 2];
        UNROLL
        for (uint i = 0; i < SLAB / 2; i++)
            weights[i] = float_column(walk.tile, part * (SLAB / 2) + i, walk.share);
        await_unless(walk.is_beside);
        UNROLL_LONG(t, tokens, {
            global const uint4 *halves = (global const uint4 *)walk.in[t] + 2 * part;
            uint8 bits = (uint8)(load_chunk(halves), load_chunk(halves + 1));
            float share = has_codes ? load_input_slab(walk, t, part / 2).w : 0;
            float4 sum = 0;
            UNROLL
            for (uint i = 0; i < SLAB / 2; i++)
                sum += weights[i] * (float)as_half2(bits[i / 2])[i % 2];
            sums[t].rows += sum * INPUT_UNIT;
            sums[t].mean_square += share / 2;
        })
    }
    await_unless(walk.is_beside);
}

/* Chunks 2 * pair and the next, of four rows, times one token's codes. */
INLINE int4 dot_pair(private const uint2 *levels, uint4 codes, int4 dots) {
    UNROLL
    for (uint r = 0; r < 4; r++) {
        UNROLL
        for (uint quad = 0; quad < 4; quad++)
            dots[r] = dot_bytes(levels[2 * r + quad / 2][quad % 2], codes[quad], dots[r]);
    }
    return dots;
}

/* A slab past the end counts for nothing. */
INLINE void dot_slab(Format format, Walk walk, Packed packed, uint slab, bool counts, uint tokens,
                     private Dots *sums) {
    int4 dots[SEVERAL_TOKENS] = {0};
    UNROLL_LONG(pair, 2, {
        uint2 levels[8];
        UNROLL
        for (uint i = 0; i < 8; i++)
            levels[i] = chunk_levels(format, packed, walk.share, i / 2, 2 * pair + i % 2);
        Line line = exact_line(format, packed, pair);
        UNROLL
        for (uint t = 0; t < tokens; t++)
            dots[t] = dot_pair(levels,
                               load_chunk(input_codes(walk.in[t], walk.columns) + 2 * slab + pair),
                               dots[t]);
        if (pair == 0 && format.groups != 2)
            continue;
        UNROLL
        for (uint t = 0; t < tokens; t++) {
            InputSlab x = load_input_slab(walk, t, slab);
            x = counts ? x : 0;
            sums[t].rows += line.scale * x.x * __builtin_convertvector(dots[t], float4);
            sums[t].rows += line.offset * (format.groups == 2 ? x[1 + pair] : x.y + x.z);
            sums[t].mean_square += pair == 1 ? x.w : 0;
            dots[t] = 0;
        }
    })
}

/* The first weights are fetched before the inputs are there. */
INLINE void dot_codes(Format format, Walk walk, uint tokens, uint batch, private Dots *sums) {
    uint first = walk.first;
    NO_UNROLL do {
        Packed packed[DOT_BATCH];
        UNROLL
        for (uint i = 0; i < batch; i++)
            packed[i] = fetch_share(format, walk.tile,
                                    least(first + i * walk.stride, walk.slabs - 1), walk.share);
        await_unless(walk.is_beside || first > walk.first);
        UNROLL
        for (uint i = 0; i < batch; i++) {
            uint slab = first + i * walk.stride;
            dot_slab(format, walk, packed[i], least(slab, walk.slabs - 1), slab < walk.slabs,
                     tokens, sums);
        }
    }
    while ((first += batch * walk.stride) < walk.slabs)
        ;
}

/* The sums of each sub-group, by token. */
typedef struct {
    local float4 (*rows)[OCTET];
    local float *mean_squares;
} TeamSums;

INLINE uint team_row(private const ProductArguments *a, Task task, uint team, uint row_lane) {
    return ((task.group * a->teams + team) * a->row_lanes + row_lane) * 4;
}

/* Each token of each team ends in one octet. */
INLINE void finish_dots(private const ProductArguments *a, Task task, uint tokens, TeamSums all) {
    uint octets = a->teams * tokens, octet = thread_id() / OCTET;
    if (sub_group() * SG >= octets * OCTET)
        return;
    uint team = least(octet, octets - 1) / tokens, t = octet % tokens,
         row_lane = thread_id() % OCTET;
    bool is_gated = a->mode == PRODUCT_GATED;
    uint count = a->team / SG >> is_gated, first = team * (a->team / SG);
    float4 sums = 0, up = 0;
    float mean_square = 0;
    NO_UNROLL for (uint i = first; i < first + count; i++) {
        sums += all.rows[i * tokens + t][row_lane];
        up += all.rows[(is_gated ? i + count : i) * tokens + t][row_lane];
        mean_square += all.mean_squares[i * tokens + t];
    }
    float factor = mean_square == 0 ? 1 : inverse_root(mean_square) + 0 * mean_square;
    Token token = find_token(a, task.block, t);
    Part part = part_at(a, task.part);
    uint row = team_row(a, task, team, row_lane), rows = part.weights.rows;
    bool valid = octet < octets && t < task.block.count && row_lane < a->row_lanes && row < rows;
    if (is_gated) {
        store_input(input_row(part.out, token.number, rows), rows, row,
                    gated(a, token, sums * factor, up * factor), true, valid);
        return;
    }
    float4 weight = a->norm.out && valid ? AT(float4, a->norm.weight)[row / 4] : 0;
    if (valid)
        sums = store_sums(part, a->mode == PRODUCT_ADD, token.number, row, sums * factor);
    if (a->norm.out)
        store_normed(a->norm, token.number, rows, row, sums, weight, valid);
}

INLINE void multiply_by_dots(private const ProductArguments *a, Task task, uint tokens,
                             TeamSums all) {
    uint threads = a->mode == PRODUCT_GATED ? a->team / 2 : a->team; /* for a matrix */
    uint shift = a->row_lanes / 4 + 1;                               /* its logarithm */
    uint row_lane = thread_id() & (a->row_lanes - 1), own = thread_id() & (threads - 1);
    uint row = team_row(a, task, sub_group() * SG / a->team, row_lane);
    Weights weights =
        part_at(a, task.part + ((sub_group() * SG & (a->team - 1)) >= threads)).weights;
    Walk walk = {tile_of_row(weights, task.block.expert, row),
                 {least(row, weights.rows - 1) % TILE_ROWS / 4 * 4, 4, 0, 4},
                 own >> shift,
                 threads >> shift,
                 a->columns / SLAB,
                 a->columns,
                 a->is_beside};
    Dots sums[SEVERAL_TOKENS] = {0};
    UNROLL
    for (uint t = 0; t < tokens; t++)
        walk.in[t] = token_input(a, task.block, t);
    if (a->norm.out && row < weights.rows)
        fetch_early(AT(float, a->norm.weight) + row);

        /* Most experts of a batch have one or two tokens. */
#define DOT_CODES(code)                                                                            \
    if (tokens > 2 && (task.block.count > 2 || !SPECIALIZE_WIDELY))                                \
        dot_codes(format_of(code, weights), walk, tokens, 1, sums);                                \
    else                                                                                           \
        dot_codes(format_of(code, weights), walk, least(tokens, 2), DOT_BATCH, sums)
    if (weights.format == FLOAT_BITS)
        dot_floats(walk, tokens, a->has_codes, sums);
    else
        SPECIALIZE(weights.format, DOT_CODES,
                   dot_codes(format_of(weights.format, weights), walk, tokens, 1, sums))

    NO_UNROLL for (uint mask = a->row_lanes; mask < SG; mask *= 2) {
        UNROLL
        for (uint t = 0; t < tokens; t++) {
            UNROLL
            for (uint r = 0; r < 4; r++)
                sums[t].rows[r] += from_lane_xor(sums[t].rows[r], mask);
            sums[t].mean_square += from_lane_xor(sums[t].mean_square, mask);
        }
    }
    UNROLL
    for (uint t = 0; t < tokens; t++) {
        if (lane() < OCTET)
            all.rows[sub_group() * tokens + t][lane()] = sums[t].rows;
        if (lane() == 0)
            all.mean_squares[sub_group() * tokens + t] = sums[t].mean_square;
    }
    group_barrier();
    if (a->row_gate)
        await_inputs();
    finish_dots(a, task, tokens, all);
}

#define DOT_KERNEL(name, tokens)                                                                   \
    KERNEL(THREADS) name(ProductArguments a) {                                                     \
        local float4 rows[THREADS / SG * tokens][OCTET];                                           \
        local float mean_squares[THREADS / SG * tokens];                                           \
        start_beside(a.is_beside);                                                                 \
        Task task = product_task(&a, group_y(), tokens);                                           \
        if (task.block.count > 0)                                                                  \
            multiply_by_dots(&a, task, tokens, (TeamSums){rows, mean_squares});                    \
        end_after_last();                                                                          \
    }

DOT_KERNEL(single_dot, 1)
DOT_KERNEL(several_dot, SEVERAL_TOKENS)
