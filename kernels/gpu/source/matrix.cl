/* Products on the matrix units.
 *
 * A sub-group unpacks two strips of weights straight into registers: neighbours, or the same rows
 * of a gate and of what it scales. Only tokens pass through local memory, a stage of a few slabs at
 * a time, the next arriving while the last is used.
 *
 * A product too small to fill the device is cut along its columns into depths. Their sums are added
 * in a fixed order, by join_depths. */
#define MAX_GROUPS 8
#define MAX_COPIES 2
#define STAGE_CHUNKS(tokens, slabs) ((tokens) / TOKEN_GROUP * (slabs)*PANEL)

/* A sub-group's place in its work-group, and what it reads. */
typedef struct {
    uint rows[2]; /* this lane's first in each strip */
    global const uchar *tiles[2];
    global const uint4 *in[MAX_COPIES]; /* what this thread copies to the stages */
    uint first, end;                    /* slabs */
    bool idle;
} Place;

/* A stage is [slabs][groups][PANEL]. Threads go along chunks, then tokens, then slabs. */
INLINE void start_stage(Place place, uint tokens, local uint4 *stage, uint first) {
    uint threads = MATRIX_THREADS, slab_chunks = tokens * 4;
    UNROLL
    for (uint i = 0; i < STAGE_SLABS * slab_chunks / threads; i++) {
        uint index = i * threads + thread_id();
        uint slab = threads <= slab_chunks ? i * threads / slab_chunks : index / slab_chunks;
        uint source = threads < slab_chunks ? i % (slab_chunks / threads) : 0;
        if (first + slab < place.end)
            start_copy(stage + index / PANEL * PANEL +
                           panel_slot(index / 4 % TOKEN_GROUP, index % 4),
                       place.in[source] + (first + slab) * 4);
    }
}

INLINE Share lane_share(uint row) {
    return (Share){row % TILE_ROWS, LANE_ROWS, lane_chunk(), LANE_CHUNKS};
}

INLINE Packed fetch_strip(Format format, Place place, uint s, uint slab) {
    if (format.bits == FLOAT_BITS)
        return (Packed){0};
    return fetch_share(format, place.tiles[s], least(slab, place.end - 1),
                       lane_share(place.rows[s]));
}

/* With Debian 12's compiler, a choice between the two spills registers. So at its width, floats
 * replace a strip that was unpacked from zeros. */
INLINE Strip unpack_strip(Format format, global const uchar *tile, uint slab, Packed packed,
                          Share share) {
    if (SG > 8)
        return format.bits == FLOAT_BITS ? strip_of_floats(tile, slab, share)
                                         : strip_of_codes(format, packed, share);
    Strip strip = strip_of_codes(format, packed, share);
    if (format.bits == FLOAT_BITS)
        strip = strip_of_floats(tile, slab, share);
    return strip;
}

INLINE void fetch_stage_early(Format format, Place place, uint s, uint first) {
    uint end = slab_offsets(format, place.end - 1).y + slab_bytes(format);
    uint offset = slab_offsets(format, first).y + lane() * LINE_BYTES;
    if (offset < least(end, slab_offsets(format, first + STAGE_SLABS).y))
        fetch_early(place.tiles[s] + offset);
}

INLINE void multiply_slabs(Format first_format, Format second_format, Place place, uint tokens,
                           local uint4 *stages, private Sums (*sums)[MAX_GROUPS]) {
    Format formats[2] = {first_format, second_format};
    uint stage_chunks = STAGE_CHUNKS(tokens, STAGE_SLABS);
    uint groups = tokens / TOKEN_GROUP;
    Packed packed[2];
    start_stage(place, tokens, stages, place.first);
    UNROLL
    for (uint s = 0; s < 2; s++) {
        packed[s] = fetch_strip(formats[s], place, s, place.first);
        fetch_stage_early(formats[s], place, s, place.first);
        fetch_stage_early(formats[s], place, s, place.first + STAGE_SLABS);
    }

    NO_UNROLL
    for (uint first = place.first, now = 0; first < place.end; first += STAGE_SLABS, now ^= 1) {
        finish_copies();
        group_barrier();
        start_stage(place, tokens, stages + (now ^ 1) * stage_chunks, first + STAGE_SLABS);
        if (place.idle)
            continue;
        UNROLL
        for (uint s = 0; s < 2; s++)
            fetch_stage_early(formats[s], place, s, first + 2 * STAGE_SLABS);
        uint end = least(STAGE_SLABS, place.end - first);
        NO_UNROLL for (uint i = 0; i < end; i++) {
            Strip strips[2];
            UNROLL_LONG(s, 2, {
                Share share = lane_share(place.rows[s]);
                strips[s] = unpack_strip(formats[s], place.tiles[s], first + i, packed[s], share);
                packed[s] = fetch_strip(formats[s], place, s, first + i + 1);
            })
            local const uint4 *panels = stages + now * stage_chunks + STAGE_CHUNKS(tokens, i);
            UNROLL
            for (uint g = 0; g < groups; g++) {
                Tokens panel = load_tokens(panels + g * PANEL);
                UNROLL
                for (uint s = 0; s < 2; s++)
                    sums[s][g] = multiply_strip(strips[s], panel, sums[s][g]);
            }
        }
    }
}

INLINE float4 token_sums(Sums sums, uint t) {
    return LANE_ROWS == 4 ? (t ? sums.hi : sums.lo) : (float4)(sums[t]);
}

INLINE void store_lane_halves(global half *out, float4 values) {
    if (LANE_ROWS == 4)
        *(global uint2 *)out = input_halves(values);
    else
        *out = as_half4(input_halves(values)).x;
}

/* The rows between a lane's two strips, as `partial` has them. */
INLINE uint strip_distance(private const ProductArguments *a) {
    return a->mode == PRODUCT_GATED ? MATRIX_ROWS / 2 : SG;
}

INLINE uint group_rows(private const ProductArguments *a) {
    return a->mode == PRODUCT_GATED ? MATRIX_ROWS / 2 : MATRIX_ROWS;
}

INLINE global float *partial_sums(private const ProductArguments *a, uint group, uint depth,
                                  uint token) {
    return AT(float, a->partial) + ((group * a->depths + depth) * a->tokens + token) * MATRIX_ROWS;
}

INLINE void store_partial(private const ProductArguments *a, Block block, Place place, uint tokens,
                          private Sums (*sums)[MAX_GROUPS]) {
    global float *out = partial_sums(a, group_x() / a->band, group_y() % a->depths, block.first) +
                        (place.rows[0] & (group_rows(a) - 1));
    UNROLL
    for (uint i = 0; i < 2 * tokens / TOKEN_GROUP; i++) {
        UNROLL
        for (uint t = 0; t < LANE_TOKENS; t++) {
            uint index = i / 2 * TOKEN_GROUP + lane_token(t);
            global float *to = out + index * MATRIX_ROWS + i % 2 * strip_distance(a);
            float4 values = token_sums(sums[i % 2][i / 2], t);
            if (index >= block.count)
                continue;
            if (LANE_ROWS == 4)
                *(global float4 *)to = values;
            else
                *to = values.x;
        }
    }
}

INLINE void finish_sums(private const ProductArguments *a, Task task, Place place, uint tokens,
                        private Sums (*sums)[MAX_GROUPS]) {
    Part part = part_at(a, task.part);
    UNROLL_LONG(g, tokens / TOKEN_GROUP, {
        UNROLL
        for (uint t = 0; t < LANE_TOKENS; t++) {
            uint index = g * TOKEN_GROUP + lane_token(t);
            if (index >= task.block.count)
                continue;
            uint token = block_token(a, task.block, index);
            float4 first = token_sums(sums[0][g], t), second = token_sums(sums[1][g], t);
            if (a->mode == PRODUCT_GATED) {
                global half *out = (global half *)input_row(part.out, token, part.weights.rows);
                store_lane_halves(out + place.rows[0], gated(a, token, first, second));
            } else {
                store_sums(part, a->mode == PRODUCT_ADD, token, place.rows[0], first, LANE_ROWS);
                store_sums(part, a->mode == PRODUCT_ADD, token, place.rows[1], second, LANE_ROWS);
            }
        }
    })
}

INLINE Place find_place(private const ProductArguments *a, uint tokens, Task task,
                        private const Weights *weights) {
    uint strips = a->mode == PRODUCT_GATED ? 1 : 2;
    uint row = task.group * group_rows(a) + sub_group() * strips * SG;
    Place place = {.first = group_y() % a->depths * a->depth_slabs};
    place.end = least(place.first + a->depth_slabs, a->columns / SLAB);
    place.idle = row >= weights[0].rows;
    UNROLL
    for (uint s = 0; s < 2; s++) {
        uint strip_row = row + s * (strips - 1) * SG;
        place.rows[s] = strip_row + lane_row();
        place.tiles[s] = tile_of_row(weights[s], task.block.expert, strip_row);
    }
    UNROLL
    for (uint i = 0; i * MATRIX_THREADS < tokens * 4; i++) {
        uint token = (i * MATRIX_THREADS + thread_id()) / 4 % tokens;
        place.in[i] = (global const uint4 *)token_input(a, task.block, token) + thread_id() % 4;
    }
    return place;
}

/* group_y() counts depths, then bands. */
INLINE void matrix_product(private const ProductArguments *a, uint tokens, local uint4 *stages) {
    Task task = product_task(a, group_y() / a->depths, tokens);
    if (task.block.count == 0)
        return;
    Weights weights[2] = {part_at(a, task.part).weights,
                          part_at(a, task.part + (a->mode == PRODUCT_GATED)).weights};
    Place place = find_place(a, tokens, task, weights);
    Sums sums[2][MAX_GROUPS];
    UNROLL
    for (uint g = 0; g < tokens / TOKEN_GROUP; g++)
        sums[0][g] = sums[1][g] = 0;

#define MULTIPLY(first, second)                                                                    \
    multiply_slabs(format_of(first, weights[0]), format_of(second, weights[1]), place, tokens,     \
                   stages, sums)
#define MULTIPLY_ALIKE(code) MULTIPLY(code, code)
#if SPECIALIZE_WIDELY
    SPECIALIZE(weights[0].format == weights[1].format ? weights[0].format : 0, MULTIPLY_ALIKE,
               MULTIPLY(weights[0].format, weights[1].format))
#else
    MULTIPLY(weights[0].format, weights[1].format);
#endif

    if (place.idle)
        return;
    UNROLL
    for (uint i = 0; i < 2 * tokens / TOKEN_GROUP; i++)
        sums[i % 2][i / 2] *= INPUT_UNIT;
    if (a->depths > 1)
        store_partial(a, task.block, place, tokens, sums);
    else
        finish_sums(a, task, place, tokens, sums);
}

/* For many tokens. */
KERNEL(MATRIX_THREADS) wide_matrix(ProductArguments a) {
    local uint4 stages[2 * STAGE_CHUNKS(WIDE_TOKENS(SG), STAGE_SLABS)];
    matrix_product(&a, WIDE_TOKENS(SG), stages);
}

/* For a few tokens, as when a batch is spread over the experts. */
KERNEL(MATRIX_THREADS) slim_matrix(ProductArguments a) {
    local uint4 stages[2 * STAGE_CHUNKS(SLIM_TOKENS, STAGE_SLABS)];
    matrix_product(&a, SLIM_TOKENS, stages);
}

#define JOIN_BATCH 8 /* loads that a thread has under way */

INLINE float4 add_depths(private const ProductArguments *a, uint token, uint row) {
    float4 sum = 0;
    for (uint first = 0; first < a->depths; first += JOIN_BATCH) {
        float4 parts[JOIN_BATCH];
        UNROLL
        for (uint i = 0; i < JOIN_BATCH; i++) {
            uint depth = least(first + i, a->depths - 1);
            parts[i] = *(global float4 *)(partial_sums(a, group_x(), depth, token) + row);
        }
        UNROLL
        for (uint i = 0; i < JOIN_BATCH; i++)
            sum += first + i < a->depths ? parts[i] : 0;
    }
    return sum;
}

/* A thread for four rows of a token; group_x() is the group of rows. */
KERNEL(THREADS) join_depths(ProductArguments a) {
    Task task = part_task(&a, group_x());
    Part part = part_at(&a, task.part);
    uint token = group_y() * JOIN_TOKENS + thread_id() / (MATRIX_ROWS / 4);
    uint own = thread_id() % (MATRIX_ROWS / 4) * 4, row = task.group * group_rows(&a) + own;
    if (token >= a.tokens || own >= group_rows(&a) || row >= part.weights.rows)
        return;
    float4 sums = add_depths(&a, token, own);
    if (a.mode == PRODUCT_GATED)
        ((global uint2 *)input_row(part.out, token, part.weights.rows))[row / 4] =
            input_halves(gated(&a, token, sums, add_depths(&a, token, own + MATRIX_ROWS / 2)));
    else
        store_sums(part, a.mode == PRODUCT_ADD, token, row, sums, 4);
}
