/* Products on the matrix units in 8 bits, which run twice as fast as in halves.
 *
 * Tokens and rows of weights are both rounded to bytes, with one scale for each stage. So a stage's
 * dots stay integers, and only their sum is scaled. That rounding is small beside that of weights
 * of up to BYTE_WEIGHT_BITS, and no others come here.
 *
 * A sub-group widens one strip of weights in registers, for many tokens. In a gated product, half
 * of its lanes take the gate and the others what it scales. */
#define STAGE_COLUMNS (STAGE_SLABS * SLAB)
#define BYTE_GROUPS (BYTE_TOKENS(SG) / TOKEN_GROUP)
#define BYTE_BATCH 4 /* groups of tokens that are multiplied or skipped together */
/* Integers below 2^22 can be added to this float's bits. */
#define MAGIC 12582912.0f

/* A stage of a group of tokens. */
typedef struct {
    uint4 panels[2 * PANEL];
    float4 scales[TOKEN_GROUP / 2]; /* of each token: its scale, and that times -MAGIC */
} Rounded;

_Static_assert(sizeof(Rounded) == ROUNDED_BYTES, "as the host has it");

/* For the 16 columns from 16 * `unit` on. Each lane's weights are whole slabs. */
INLINE uint unit_slot(uint token, uint unit) {
    uint own = unit % (2 * LANE_CHUNKS), chunk = unit / (2 * LANE_CHUNKS) + own % LANE_CHUNKS;
    return own / LANE_CHUNKS * PANEL + panel_slot(token, chunk);
}

INLINE uint block_groups(Block block) {
    return (block.count + TOKEN_GROUP - 1) / TOKEN_GROUP;
}

INLINE global Rounded *rounded_block(private const ProductArguments *a, uint index) {
    return AT(Rounded, a->rounded) + index * BYTE_GROUPS * (a->columns / STAGE_COLUMNS);
}

INLINE float largest4(float4 x) {
    return larger(larger(magnitude(x.x), magnitude(x.y)), larger(magnitude(x.z), magnitude(x.w)));
}

/* An octet rounds a stage of a token. */
INLINE void round_stage(global const uint4 *halves, global Rounded *out, uint token) {
    uint unit = thread_id() % OCTET;
    halves += 2 * unit;
    uint4 first = load_chunk(halves), second = load_chunk(halves + 1), codes = 0;
    float4 x[4] = {from_halves(first.lo), from_halves(first.hi), from_halves(second.lo),
                   from_halves(second.hi)};
    float top =
        larger(larger(largest4(x[0]), largest4(x[1])), larger(largest4(x[2]), largest4(x[3])));
    top = lanes_max(top, 1, OCTET);
    float inverse = top > 0 ? 127 * reciprocal(top) : 0;
    float nan_carrier = 0 * lanes_sum(sum4(x[0] + x[1] + x[2] + x[3]), 1, OCTET);
    UNROLL
    for (uint i = 0; i < 16; i++)
        codes[i / 4] |= (as_uint(x[i / 4][i % 4] * inverse + MAGIC) & 255) << i % 4 * 8;
    out->panels[unit_slot(token, unit)] = codes;
    if (unit == 0)
        ((global float2 *)out->scales)[token] =
            (top * (INPUT_UNIT / 127) + nan_carrier) * (float2)(1, -MAGIC);
}

/* Lays the tokens out as local memory will have them. group_x() counts the blocks' groups of
 * tokens, and group_y() the `depths` work-groups that share the stages of one. */
KERNEL(THREADS) round_input(ProductArguments a) {
    const uint threads = OCTET * TOKEN_GROUP; /* for a stage */
    uint index = group_x() / BYTE_GROUPS, group = group_x() % BYTE_GROUPS,
         token = thread_id() % threads / OCTET;
    Block block = find_block(&a, index, BYTE_TOKENS(SG));
    if (group >= block_groups(block))
        return;
    global const uint4 *halves =
        (global const uint4 *)token_input(&a, block, group * TOKEN_GROUP + token);
    for (uint stage = (group_y() * THREADS + sub_group() * SG) / threads;
         stage < a.columns / STAGE_COLUMNS; stage += a.depths * THREADS / threads)
        round_stage(halves + stage * (STAGE_COLUMNS / 8),
                    rounded_block(&a, index) + stage * block_groups(block) + group, token);
}

/* A stage of a sub-group's weights: weight = scale * byte. */
typedef struct {
    Strip strips[2];
    float4 scales; /* of the lane's rows */
} Widened;

/* New bytes are the high ones of level * factor + addend, two at a time in 16 bits. */
typedef struct {
    uint factor, addend;
} Stretch;

/* The addend makes up for the factor's rounding at the middle level. */
INLINE Stretch stretch_of(float scale, float offset, float inverse, float middle) {
    float factor = scale * inverse + MAGIC;
    float addend = (scale * middle + offset) * inverse + 128 - (factor - MAGIC) * middle;
    return (Stretch){as_uint(factor) - as_uint(MAGIC),
                     (as_uint(addend + MAGIC) - as_uint(MAGIC)) * 0x10001};
}

INLINE uint stretched(uint levels, Stretch stretch) {
    return high_bytes((levels & 0x00FF00FF) * stretch.factor + stretch.addend,
                      (levels >> 8 & 0x00FF00FF) * stretch.factor + stretch.addend);
}

/* As `larger` of a size and a magnitude, but NaN is the largest. */
INLINE float larger_size(float size, float x) {
    uint bits = as_uint(x) & 0x7FFFFFFF;
    return bits > as_uint(size) ? as_float(bits) : size;
}

INLINE Share stage_share(uint row) {
    return (Share){row % TILE_ROWS, LANE_ROWS, 0, 4};
}

/* packed: [LANE_CHUNKS] slabs. `top` is the highest level. */
INLINE Widened widen(Format format, private const Packed *packed, uint row, float top) {
    Widened widened = {.scales = 0};
    float4 inverses = 0;
    UNROLL_LONG(i, LANE_CHUNKS, {
        UNROLL
        for (uint pair = 0; pair < 2; pair++) {
            if (pair > 0 && format.groups < 2)
                continue;
            Line line = exact_line(format, packed[i], pair);
            float4 ends = line.scale * top + line.offset;
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++)
                widened.scales[r] =
                    larger_size(larger_size(widened.scales[r], line.offset[r]), ends[r]);
        }
    })
    UNROLL
    for (uint r = 0; r < LANE_ROWS; r++) {
        float size = widened.scales[r];
        UNROLL
        for (uint mask = 1; mask < ROW_LANES; mask *= 2)
            size = larger_size(size, from_lane_xor(size, mask));
        inverses[r] = 127 * 256 * reciprocal(larger(size, 1e-30f));
        widened.scales[r] = size * (1.0f / 127);
    }
    UNROLL_LONG(i, LANE_CHUNKS, {
        Line line = exact_line(format, packed[i], 0);
        UNROLL_LONG(pair, 2, {
            if (pair > 0 && format.groups == 2)
                line = exact_line(format, packed[i], 1);
            uint unit = 2 * i + pair;
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++) {
                Stretch stretch = stretch_of(line.scale[r], line.offset[r], inverses[r], top / 2);
                uint4 levels =
                    (uint4)(chunk_levels(format, packed[i], stage_share(row), r, 2 * pair),
                            chunk_levels(format, packed[i], stage_share(row), r, 2 * pair + 1));
                widened.strips[unit / LANE_CHUNKS].chunks[r * LANE_CHUNKS + unit % LANE_CHUNKS] =
                    (uint4)(stretched(levels.x, stretch), stretched(levels.y, stretch),
                            stretched(levels.z, stretch), stretched(levels.w, stretch));
            }
        })
    })
    return widened;
}

typedef struct {
    global const uchar *tile;
    global const Rounded *in;
    uint row, tokens, groups;
    uint first, end; /* stages */
    float top;
} BytePlace;

/* stages: [2][BYTE_GROUPS] */
INLINE void start_byte_stage(local Rounded *stages, BytePlace place, uint stage) {
    const uint chunks = sizeof(Rounded) / sizeof(uint4);
    local uint4 *to = (local uint4 *)(stages + stage % 2 * BYTE_GROUPS) + thread_id();
    global const uint4 *from =
        (global const uint4 *)(place.in + stage * place.groups) + thread_id();
    int left = (int)(place.groups * chunks - thread_id());
    UNROLL
    for (int i = 0; i < BYTE_GROUPS * chunks; i += BYTE_THREADS(SG))
        start_copy_if(i < left, to + i, from + i);
}

INLINE void fetch_stage(Format format, BytePlace place, uint stage, private Packed *packed){
    UNROLL_LONG(i, LANE_CHUNKS,
                {
                    packed[i] =
                        fetch_share(format, place.tile, stage * STAGE_SLABS + lane_chunk() + i,
                                    stage_share(place.row));
                })}

INLINE Sums add_stage(Sums sums, Widened weights, local const Rounded *tokens) {
    int8 dots = as_int(MAGIC);
    dots = multiply_bytes(weights.strips[0], load_tokens(tokens->panels), dots);
    dots = multiply_bytes(weights.strips[1], load_tokens(tokens->panels + PANEL), dots);
    UNROLL
    for (uint t = 0; t < LANE_TOKENS; t++) {
        float4 both = tokens->scales[lane_token(t & ~1) / 2];
        float2 scale = t % 2 ? both.hi : both.lo;
        UNROLL
        for (uint r = 0; r < LANE_ROWS; r++) {
            uint i = t * LANE_ROWS + r;
            sums[i] = multiply_add(multiply_add(as_float(dots[i]), scale.x, scale.y),
                                   weights.scales[r], sums[i]);
        }
    }
    return sums;
}

/* With `is_early`, a stage's weights are fetched while the last is multiplied. */
INLINE void multiply_stages(Format format, bool is_early, local Rounded *stages, BytePlace place,
                            private Sums *sums) {
    format.bits = least(format.bits, BYTE_WEIGHT_BITS); /* spares the registers for wider ones */
    Packed packed[LANE_CHUNKS];
    if (is_early)
        fetch_stage(format, place, place.first, packed);
    start_byte_stage(stages, place, place.first);
    uint stage = place.first;
    NO_UNROLL do {
        if (!is_early)
            fetch_stage(format, place, stage, packed);
        Widened weights = widen(format, packed, place.row, place.top);
        finish_copies();
        group_barrier();
        uint next = least(stage + 1, place.end - 1);
        if (is_early)
            fetch_stage(format, place, next, packed);
        if (next > stage)
            start_byte_stage(stages, place, next);
        UNROLL_LONG(batch, BYTE_GROUPS / BYTE_BATCH, {
            if (batch > 0 && batch * BYTE_BATCH * TOKEN_GROUP >= place.tokens)
                continue;
            UNROLL
            for (uint g = batch * BYTE_BATCH; g < (batch + 1) * BYTE_BATCH; g++)
                sums[g] = add_stage(sums[g], weights, stages + stage % 2 * BYTE_GROUPS + g);
        })
    }
    while (++stage < place.end)
        ;
}

/* Of each pair of tokens, a gate's lane finishes the first and its partner the second. */
INLINE void finish_gated_bytes(private const ProductArguments *a, BytePlace place, bool is_up,
                               local const Token *tokens, private const Sums *sums){
    UNROLL_LONG(batch, BYTE_GROUPS / BYTE_BATCH,
                {
                    if (batch * BYTE_BATCH * TOKEN_GROUP >= place.tokens)
                        continue;
                    UNROLL_LONG(i, BYTE_BATCH, {
                        uint g = batch * BYTE_BATCH + i;
                        UNROLL
                        for (uint t = 0; t < LANE_TOKENS; t += 2) {
                            float4 first = token_sums(sums[g], t),
                                   second = token_sums(sums[g], t + 1);
                            float4 other = is_up ? first : second;
                            UNROLL
                            for (uint r = 0; r < LANE_ROWS; r++)
                                other[r] = from_lane_xor(other[r], SG / 2);
                            uint index = g * TOKEN_GROUP + lane_token(t) + is_up;
                            if (index < place.tokens)
                                store_gated(a, tokens[index], place.row, is_up ? other : first,
                                            is_up ? second : other);
                        }
                    })
                })}

/* group_y() counts depths, then bands. */
KERNEL(BYTE_THREADS(SG)) bytes_matrix(ProductArguments arguments) {
    local Rounded stages[2 * BYTE_GROUPS];
    local Token tokens[BYTE_TOKENS(SG)];
  private
    const ProductArguments *a = &arguments;
    Task task = product_task(a, group_y() / a->depths, BYTE_TOKENS(SG));
    if (task.block.count == 0)
        return;
    bool is_gated = a->mode == PRODUCT_GATED, is_up = is_gated && lane() >= SG / 2;
    Part part = part_at(a, task.part);
    Weights weights = part.weights;
    uint row = (task.group * BYTE_THREADS(SG) + sub_group() * SG) >> is_gated;
    BytePlace place = {.row = row + (lane_row() & ((SG >> is_gated) - 1)),
                       .tokens = task.block.count,
                       .first = group_y() % a->depths * a->depth_slabs / STAGE_SLABS,
                       .groups = block_groups(task.block),
                       .in = rounded_block(a, task.index)};
    place.end = least(place.first + a->depth_slabs / STAGE_SLABS, a->columns / STAGE_COLUMNS);
    weights.tiles = is_up ? a->parts[1].weights.tiles : weights.tiles;
    place.tile = tile_of_row(weights, task.block.expert, row);
    place.top = part.top_level;
    if (thread_id() < BYTE_TOKENS(SG))
        tokens[thread_id()] = find_token(a, task.block, thread_id());

    Sums sums[BYTE_GROUPS] = {0};
    /* At the narrowest width, Debian 12's compiler lacks the registers for any format early. */
#define MULTIPLY_STAGES(code, is_early)                                                            \
    if (((code)&255) <= BYTE_WEIGHT_BITS)                                                          \
    multiply_stages(format_of(code, weights), is_early, stages, place, sums)
#define MULTIPLY_COMMON(code) MULTIPLY_STAGES(code, true)
    SPECIALIZE(weights.format, MULTIPLY_COMMON, MULTIPLY_STAGES(weights.format, SG > 8))

    if (row >= weights.rows)
        return;
    if (is_gated && a->depths == 1)
        finish_gated_bytes(a, place, is_up, tokens, sums);
    else
        finish_strip(a, find_target(a, part, is_up), tokens, place.tokens, place.row, BYTE_GROUPS,
                     sums);
}
