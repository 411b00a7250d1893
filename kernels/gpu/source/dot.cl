/* Products by integer dots, for a few tokens, or for a chip without matrix units.
 *
 * A work-group takes up to a tile's rows. A thread takes four of them and every so many slabs. In a
 * gated product half of the threads take each matrix. */
#define DOT_AHEAD 2 /* rounds between asking for weights and using them */

typedef struct {
    global const uchar *tile;
    Share share;
    uint first, stride, slabs, columns;
    global uchar *in[SEVERAL_TOKENS];
} Walk;

INLINE void dot_floats(Walk walk, uint tokens, private float4 *sums) {
    for (uint slab = walk.first; slab < walk.slabs; slab += walk.stride) {
        UNROLL
        for (uint quad = 0; quad < SLAB / 4; quad++) {
            uint column = slab * SLAB + quad * 4;
            UNROLL
            for (uint t = 0; t < tokens; t++) {
                float4 x = from_halves(((global const uint2 *)walk.in[t])[column / 4]) * INPUT_UNIT;
                UNROLL
                for (uint i = 0; i < 4; i++)
                    sums[t] += float_column(walk.tile, column + i, walk.share) * x[i];
            }
        }
    }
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

INLINE void dot_slab(Format format, Walk walk, uint slab, uint tokens, private float4 *sums) {
    Packed packed = fetch_share(format, walk.tile, slab, walk.share);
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
            InputSlab x =
                as_float4(load_chunk((global uint4 *)input_slabs(walk.in[t], walk.columns) + slab));
            sums[t] += line.scale * x.x * __builtin_convertvector(dots[t], float4);
            sums[t] += line.offset * (format.groups == 2 ? x[1 + pair] : x.w);
            dots[t] = 0;
        }
    })
}

INLINE void fetch_slab_early(Format format, Walk walk, uint slab) {
    uint line = walk.share.row / 4 * LINE_BYTES;
    if (slab < walk.slabs && line < slab_bytes(format))
        fetch_early(walk.tile + slab_offsets(format, slab).y + line);
}

INLINE void dot_codes(Format format, Walk walk, uint tokens, private float4 *sums) {
    UNROLL
    for (uint i = 1; i < DOT_AHEAD; i++)
        fetch_slab_early(format, walk, walk.first + i * walk.stride);
    NO_UNROLL for (uint slab = walk.first; slab < walk.slabs; slab += walk.stride) {
        fetch_slab_early(format, walk, slab + DOT_AHEAD * walk.stride);
        dot_slab(format, walk, slab, tokens, sums);
    }
}

/* partial: [sub-groups][tokens][OCTET]. Each token's sums end in one octet. */
INLINE void finish_dots(private const ProductArguments *a, Task task, uint tokens,
                        local const float4 *partial) {
    if (sub_group() * SG >= tokens * OCTET)
        return;
    uint index = thread_id() % (tokens * OCTET);
    bool valid = thread_id() / OCTET < task.block.count && index % OCTET < a->row_lanes;
    float4 halves[2] = {0};
    UNROLL
    for (uint i = 0; i < THREADS / SG; i++)
        halves[i / (THREADS / SG / 2)] += partial[i * tokens * OCTET + index];
    uint token = block_token(a, task.block, index / OCTET);
    uint row = (task.group * a->row_lanes + index % OCTET) * 4;
    Part part = part_at(a, task.part);
    if (a->mode == PRODUCT_GATED)
        store_input(input_row(part.out, token, part.weights.rows), part.weights.rows, row,
                    gated(a, token, halves[0], halves[1]), true, valid);
    else if (valid)
        store_sums(part, a->mode == PRODUCT_ADD, token, row, halves[0] + halves[1], 4);
}

INLINE void dot_product(private const ProductArguments *a, uint tokens, local float4 *partial) {
    Task task = product_task(a, group_y(), tokens);
    if (task.block.count == 0)
        return;
    uint threads = a->mode == PRODUCT_GATED ? THREADS / 2 : THREADS;
    uint shift = a->row_lanes / 4 + 1; /* its logarithm */
    uint row_lane = thread_id() & (a->row_lanes - 1);
    uint row = (task.group * a->row_lanes + row_lane) * 4;
    Weights weights = part_at(a, task.part + (sub_group() * SG >= threads)).weights;
    Walk walk = {tile_of_row(weights, task.block.expert, row),
                 {row % TILE_ROWS, 4, 0, 4},
                 (thread_id() & (threads - 1)) >> shift,
                 threads >> shift,
                 a->columns / SLAB,
                 a->columns};
    float4 sums[SEVERAL_TOKENS] = {0};
    UNROLL
    for (uint t = 0; t < tokens; t++)
        walk.in[t] = token_input(a, task.block, t);

#define DOT_CODES(code) dot_codes(format_of(code, weights), walk, tokens, sums)
    if (weights.format == FLOAT_BITS)
        dot_floats(walk, tokens, sums);
    else
        SPECIALIZE(weights.format, DOT_CODES, DOT_CODES(weights.format))

    UNROLL
    for (uint t = 0; t < tokens; t++) {
        UNROLL
        for (uint mask = 2; mask < SG; mask *= 2) {
            UNROLL
            for (uint r = 0; r < 4; r++) {
                float other = from_lane_xor(sums[t][r], mask);
                sums[t][r] += mask >= a->row_lanes ? other : 0;
            }
        }
        if (lane() < OCTET)
            partial[(sub_group() * tokens + t) * OCTET + lane()] = sums[t];
    }
    group_barrier();
    finish_dots(a, task, tokens, partial);
}

KERNEL(THREADS) single_dot(ProductArguments a) {
    local float4 partial[THREADS / SG * OCTET];
    dot_product(&a, 1, partial);
}

KERNEL(THREADS) several_dot(ProductArguments a) {
    local float4 partial[THREADS / SG * SEVERAL_TOKENS * OCTET];
    dot_product(&a, SEVERAL_TOKENS, partial);
}
