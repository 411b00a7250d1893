/* Products on the matrix units.
 *
 * A sub-group unpacks two strips of weights straight into registers: neighbours, or the same rows
 * of a gate and of what it scales. Only tokens pass through local memory, a stage of a few slabs at
 * a time, the next arriving while the last is used.
 */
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
    uint threads = MATRIX_THREADS, slab_chunks = tokens * 4, own = thread_id();
    stage += own / PANEL * PANEL + panel_slot(own / 4 % TOKEN_GROUP, own % 4);
    first += threads > slab_chunks ? own / slab_chunks : 0;
    UNROLL
    for (uint i = 0; i < STAGE_SLABS * slab_chunks / threads; i++) {
        uint slab = i * threads / slab_chunks;
        uint source = threads < slab_chunks ? i % (slab_chunks / threads) : 0;
        start_copy_if(first + slab < place.end, stage + i * threads,
                      place.in[source] + first * 4 + slab * 4);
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
    UNROLL
    for (uint s = 0; s < 2; s++) {
        packed[s] = fetch_strip(formats[s], place, s, place.first);
        fetch_stage_early(formats[s], place, s, place.first);
        fetch_stage_early(formats[s], place, s, place.first + STAGE_SLABS);
    }
    await_inputs();
    start_stage(place, tokens, stages, place.first);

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

INLINE uint group_rows(private const ProductArguments *a) {
    return a->mode == PRODUCT_GATED ? MATRIX_ROWS / 2 : MATRIX_ROWS;
}

INLINE void finish_gated(private const ProductArguments *a, local const Token *tokens, uint count,
                         uint row, uint groups, private Sums (*sums)[MAX_GROUPS]){
    UNROLL_LONG(g, groups,
                {
                    UNROLL
                    for (uint t = 0; t < LANE_TOKENS; t++) {
                        uint index = g * TOKEN_GROUP + lane_token(t);
                        if (index < count)
                            store_gated(a, tokens[index], row, token_sums(sums[0][g], t),
                                        token_sums(sums[1][g], t));
                    }
                })}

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
INLINE void matrix_product(private const ProductArguments *a, uint tokens, local uint4 *stages,
                           local Token *found) {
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
    uint format = weights[0].format == weights[1].format ? weights[0].format : 0;
    if (format == FLOAT_BITS)
        MULTIPLY_ALIKE(FLOAT_BITS);
    else
        SPECIALIZE(format, MULTIPLY_ALIKE, MULTIPLY(weights[0].format, weights[1].format))
#else
    MULTIPLY(weights[0].format, weights[1].format);
#endif

    if (thread_id() < tokens)
        found[thread_id()] = find_token(a, task.block, thread_id());
    group_barrier();
    if (place.idle)
        return;
    UNROLL
    for (uint i = 0; i < 2 * tokens / TOKEN_GROUP; i++)
        sums[i % 2][i / 2] *= INPUT_UNIT;
    bool is_gated = a->mode == PRODUCT_GATED;
    if (is_gated && a->depths == 1) {
        finish_gated(a, found, task.block.count, place.rows[0], tokens / TOKEN_GROUP, sums);
        return;
    }
    UNROLL_LONG(s, 2, {
        if (a->mode == PRODUCT_HALVES)
            finish_halves(a, found, task.block.count, place.rows[s], tokens / TOKEN_GROUP, sums[s]);
        else
            finish_strip(a, find_target(a, part_at(a, task.part), is_gated && s), found,
                         task.block.count, place.rows[s], tokens / TOKEN_GROUP, sums[s]);
    })
}

/* For many tokens. */
KERNEL(MATRIX_THREADS) wide_matrix(ProductArguments a) {
    local uint4 stages[2 * STAGE_CHUNKS(WIDE_TOKENS(SG), STAGE_SLABS)];
    local Token tokens[WIDE_TOKENS(SG)];
    matrix_product(&a, WIDE_TOKENS(SG), stages, tokens);
}

/* For a few tokens, as when a batch is spread over the experts. */
KERNEL(MATRIX_THREADS) slim_matrix(ProductArguments a) {
    local uint4 stages[2 * STAGE_CHUNKS(SLIM_TOKENS, STAGE_SLABS)];
    local Token tokens[SLIM_TOKENS];
    matrix_product(&a, SLIM_TOKENS, stages, tokens);
}
