/* The gated delta rule in its chunked form, on the matrix units (Yang, Kautz and Hatamizadeh,
 * "Gated Delta Networks"). With S the state before a chunk, and d(t, j) the decay after row j up to
 * row t:
 *
 *     change[t] = sum over j <= t of solved[t][j] * (v[j] - d(j, start) * S k[j])
 *     out[t]    = d(t, start) * S q[t] + sum over j <= t of scores[t][j] * change[j]
 *     next S    = d(end, start) * S + sum over j of d(end, j) * change[j] k[j]'
 *
 * `solved` and `scores` do not depend on the state, so prepare_chunks_matrix makes them for all
 * chunks at once. scan_chunks_matrix then takes a run's chunks in turn. The state stays in floats;
 * only the operands are halves.
 *
 * A sheet is 32 tokens by 32 columns, as four panels, ordered to meet strips that are made of sums.
 */
#define SHEET (4 * PANEL)
#define KEY_SLABS (CHUNK_HEAD_SIZE / SLAB)
#define HEAD_SHEETS (KEY_SLABS * SHEET)
#define VALUE_QUADS                                                                                \
    (CHUNK_HEAD_SIZE / 4 + 2) /* in a row; more, so that lanes read different banks */

typedef struct {
    uint4 keys[HEAD_SHEETS], queries[HEAD_SHEETS];
    uint4 transposed_keys[HEAD_SHEETS];
} KeyChunk;

typedef struct {
    uint4 solved[SHEET], scores[SHEET];
    uint4 decays_to_end[4];                /* halves, as one token of a sheet */
    float4 decays[SLAB / 4];               /* from the start */
    uint2 values[CHUNK_ROWS][VALUE_QUADS]; /* halves */
} ValueChunk;

_Static_assert(sizeof(KeyChunk) == KEY_CHUNK_BYTES, "as the host has it");
_Static_assert(sizeof(ValueChunk) == VALUE_CHUNK_BYTES, "as the host has it");

/* Among a token's 32 halves. */
INLINE uint sums_order(uint column) {
    const uint pairs = LANE_TOKENS / 2; /* that a lane has of a group */
    uint pair = column % TOKEN_GROUP / 2;
    return pair / pairs * 8 + (column / TOKEN_GROUP * pairs + pair % pairs) * 2 + column % 2;
}

INLINE uint sheet_half(uint token, uint column) {
    uint place = sums_order(column);
    return (token / TOKEN_GROUP * PANEL + panel_slot(token % TOKEN_GROUP, place / 8)) * 8 +
           place % 8;
}

/* The tokens of group g become a quarter of the strip's columns. */
INLINE Strip with_group(Strip strip, uint g, Sums sums) {
    UNROLL
    for (uint i = 0; i < 4; i++) {
        uint r = i % LANE_ROWS, pair = i / LANE_ROWS, word = g * (LANE_TOKENS / 2) + pair;
        strip.chunks[r * LANE_CHUNKS + word / 4][word % 4] =
            pair_of_halves(sums[2 * pair * LANE_ROWS + r], sums[(2 * pair + 1) * LANE_ROWS + r]);
    }
    return strip;
}

INLINE Strip strip_of_sums(private const Sums *sums) {
    Strip strip = {0};
    UNROLL_LONG(g, 4, { strip = with_group(strip, g, sums[g]); })
    return strip;
}

INLINE void multiply_sheet(Strip strip, local const uint4 *sheet, private Sums *sums) {
    UNROLL
    for (uint g = 0; g < 4; g++)
        sums[g] = multiply_strip(strip, load_tokens(sheet + g * PANEL), sums[g]);
}

INLINE global KeyChunk *key_chunk(private const DeltaArguments *a, uint chunk, uint head) {
    return AT(KeyChunk, a->key_chunks) + chunk * a->shape.key_heads + head;
}

INLINE global ValueChunk *value_chunk(private const DeltaArguments *a, uint chunk, uint head) {
    return AT(ValueChunk, a->value_chunks) + chunk * a->shape.value_heads + head;
}

/* A thread convolves four channels of a group of rows. Rows past the end give zeros. */
INLINE void convolve_group(private const DeltaArguments *a, StepRun chunk, uint first, uint channel,
                           bool exists, private float4 *out) {
    float4 taps[TOKEN_GROUP + CHUNK_TAPS - 1];
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP + CHUNK_TAPS - 1; i++) {
        int row = (int)least(first + i, chunk.rows + CHUNK_TAPS - 2) - (CHUNK_TAPS - 1);
        taps[i] =
            i < CHUNK_TAPS - 1
                ? load_tap(a, chunk, row, channel)
                : *(global const float4 *)(AT(float, a->in) +
                                           (size_t)(chunk.first_row + row) * a->shape.channels +
                                           channel);
        taps[i] = i + a->shape.conv_width < CHUNK_TAPS ? 0 : taps[i];
    }
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP; i++)
        out[i] = 0;
    UNROLL_LONG(back, CHUNK_TAPS, {
        float4 weights = tap_weights(a, back, channel);
        UNROLL
        for (uint i = 0; i < TOKEN_GROUP; i++)
            out[i] += taps[i + CHUNK_TAPS - 1 - back] * weights;
    })
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP; i++)
        out[i] = exists && first + i < chunk.rows ? silu4(out[i]) : 0;
}

/* A thread's share of a head. Half of the work-group takes each of two heads. */
typedef struct {
    uint second, slab, column, first_row; /* the column is in the slab */
} Patch;

INLINE Patch own_patch(void) {
    return (Patch){thread_id() / CHUNK_HEAD_SIZE, thread_id() / CHUNK_ROWS % KEY_SLABS,
                   thread_id() % OCTET * 4, thread_id() % CHUNK_ROWS / OCTET * TOKEN_GROUP};
}

/* squares: [q, k][rows], by slab */
INLINE void convolve_keys(private const DeltaArguments *a, StepRun chunk, private float4 *x,
                          local float (*squares)[KEY_SLABS]) {
    DeltaShape shape = a->shape;
    Patch patch = own_patch();
    bool exists = patch.slab * SLAB < shape.key_size;
    uint head = patch.second * shape.key_heads + group_x();
    convolve_group(a, chunk, patch.first_row,
                   head * shape.key_size + (exists ? patch.slab * SLAB : 0) + patch.column, exists,
                   x);
    float own = 0;
    uint first = patch.second * CHUNK_ROWS + patch.first_row;
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP; i++) {
        float sum = lanes_sum(sum4(x[i] * x[i]), 1, OCTET);
        own = i == thread_id() % OCTET ? sum : own;
    }
    squares[first + thread_id() % OCTET][patch.slab] = own;
}

INLINE void stage_keys(DeltaShape shape, private float4 *x, local float (*squares)[KEY_SLABS],
                       local KeyChunk *staged) {
    Patch patch = own_patch();
    uint first = patch.second * CHUNK_ROWS + patch.first_row;
    local uint *sheet =
        (local uint *)((patch.second ? staged->keys : staged->queries) + patch.slab * SHEET);
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP; i++) {
        local const float *row = squares[first + i];
        x[i] *= length_factor(shape, row[0] + row[1] + row[2] + row[3], !patch.second);
        sheet[sheet_half(patch.first_row + i, patch.column) / 2] = pair_of_halves(x[i].x, x[i].y);
        sheet[sheet_half(patch.first_row + i, patch.column + 2) / 2] =
            pair_of_halves(x[i].z, x[i].w);
    }
    if (!patch.second)
        return;
    sheet = (local uint *)(staged->transposed_keys + patch.slab * SHEET);
    UNROLL
    for (uint i = 0; i < 2 * TOKEN_GROUP; i++) {
        uint row = i / 4 * 2, column = i % 4;
        sheet[sheet_half(patch.column + column, patch.first_row + row) / 2] =
            pair_of_halves(x[row][column], x[row + 1][column]);
    }
}

INLINE void convolve_values(private const DeltaArguments *a, StepRun chunk, uint head) {
    DeltaShape shape = a->shape;
    Patch patch = own_patch();
    uint column = patch.slab * SLAB + patch.column;
    if (column >= shape.value_size)
        return;
    float4 x[TOKEN_GROUP];
    convolve_group(a, chunk, patch.first_row, value_channel(shape, head) + column, true, x);
    UNROLL
    for (uint i = 0; i < TOKEN_GROUP; i++)
        value_chunk(a, group_y(), head)->values[patch.first_row + i][column / 4] = to_halves(x[i]);
}

/* dots: [k, then q of each row][k of each row]. A sub-group takes a strip of keys and a group. */
INLINE void dot_keys(local const KeyChunk *staged, local float (*dots)[CHUNK_ROWS]) {
    uint row = sub_group() * SG % CHUNK_ROWS + lane_row(), group = sub_group() * SG / CHUNK_ROWS;
    local const uint4 *panel = (group < 4 ? staged->keys : staged->queries) + group % 4 * PANEL;
    Sums sums = 0;
    NO_UNROLL for (uint slab = 0; slab < KEY_SLABS; slab++) {
        Strip strip;
        UNROLL
        for (uint i = 0; i < 4; i++) {
            uint own = row + i / LANE_CHUNKS;
            strip.chunks[i] =
                staged->keys[slab * SHEET + own / TOKEN_GROUP * PANEL +
                             panel_slot(own % TOKEN_GROUP, lane_chunk() + i % LANE_CHUNKS)];
        }
        sums = multiply_strip(strip, load_tokens(panel + slab * SHEET), sums);
    }
    UNROLL
    for (uint i = 0; i < 8; i++)
        dots[group * TOKEN_GROUP + lane_token(i / LANE_ROWS)][row + i % LANE_ROWS] = sums[i];
}

/* Column j, by forward substitution. The decays factor out of it. gates: as row_gates gives them.
 */
INLINE void solve_column(local const float (*dots)[CHUNK_ROWS], local const float2 *gates, uint j,
                         global ValueChunk *out) {
    float4 column[CHUNK_ROWS / 4] = {0};
    float before = 0, since = 0;
    UNROLL_LONG(sixteen, 2, {UNROLL_LONG(four, 4, {
                    const uint quad = sixteen * 4 + four;
                    UNROLL
                    for (uint i = 0; i < 4; i++) {
                        uint t = quad * 4 + i;
                        float4 products = 0;
                        UNROLL
                        for (uint earlier = 0; earlier <= quad; earlier++)
                            products += ((local const float4 *)dots[t])[earlier] * column[earlier];
                        column[quad][i] = gates[t].y * ((t == j ? 1 : 0) - sum4(products));
                        before += t <= j ? gates[t].x : 0;
                        since += t > j ? gates[t].x : 0;
                        float decay = t >= j ? power_of_two(since) : 0;
                        ((global half *)out->solved)[sheet_half(t, j)] =
                            (half)(column[quad][i] * decay);
                        ((global half *)out->scores)[sheet_half(t, j)] =
                            (half)(dots[CHUNK_ROWS + t][j] * decay);
                    }
                })})
    ((global half *)out->decays_to_end)[sums_order(j)] = (half)power_of_two(since);
    ((global float *)out->decays)[j] = power_of_two(before);
}

/* group_x() is the key head and group_y() the chunk. In the end, half of the work-group convolves
 * the values, while the other solves with a thread for each row of each value head. */
KERNEL(THREADS) prepare_chunks_matrix(DeltaArguments a) {
    local KeyChunk staged;
    local float4 dots[2 * CHUNK_ROWS * CHUNK_ROWS / 4];
    local float squares[2 * CHUNK_ROWS][KEY_SLABS];
    local float2 gates[CHUNK_SHARING * CHUNK_ROWS];
    StepRun chunk = AT(StepRun, a.runs)[group_y()];
    uint sharing = a.shape.value_heads / a.shape.key_heads, row = thread_id() % CHUNK_ROWS;
    uint head = value_head_of(a.shape, group_x(), least(thread_id() / CHUNK_ROWS, sharing - 1));
    bool solves = thread_id() < sharing * CHUNK_ROWS;
    float2 own_gates = row_gates(&a, chunk.first_row + least(row, chunk.rows - 1), head);
    float4 x[TOKEN_GROUP];
    convolve_keys(&a, chunk, x, squares);
    if (solves) {
        gates[thread_id()] = row < chunk.rows ? own_gates : 0;
        global const float *values =
            AT(float, a.in) +
            (size_t)(chunk.first_row + least(row, chunk.rows - 1)) * a.shape.channels +
            value_channel(a.shape, head);
        for (uint column = 0; column < a.shape.value_size; column += SLAB)
            fetch_early(values + column);
    }
    group_barrier();
    stage_keys(a.shape, x, squares, &staged);
    group_barrier();
    dot_keys(&staged, (local float(*)[CHUNK_ROWS])dots);
    global uint4 *kept = (global uint4 *)key_chunk(&a, group_y(), group_x());
    UNROLL
    for (uint i = 0; i < 3 * HEAD_SHEETS; i += THREADS)
        kept[i + thread_id()] = ((local const uint4 *)&staged)[i + thread_id()];
    group_barrier();
    if (solves)
        solve_column((local const float(*)[CHUNK_ROWS])dots, gates + thread_id() - row, row,
                     value_chunk(&a, group_y(), head));
    NO_UNROLL for (uint i = 0; own_patch().second && i < sharing; i++)
        convolve_values(&a, chunk, value_head_of(a.shape, group_x(), i));
}

typedef struct {
    StepRun run;
    uint head, key_head;
    uint column; /* this lane's first, of the head's values */
    bool idle;   /* its columns are past the last, and what it computes is not stored */
} Scan;

INLINE void start_copies(local uint4 *to, global const uint4 *from, uint count) {
    UNROLL
    for (uint i = 0; i < count; i += CHUNK_HEAD_SIZE) {
        if (i + CHUNK_HEAD_SIZE <= count || i + thread_id() < count)
            start_copy(to + i + thread_id(), from + i + thread_id());
    }
}

/* With the queries. */
INLINE void start_keys(private const DeltaArguments *a, Scan scan, uint chunk, local KeyChunk *to) {
    start_copies((local uint4 *)to, (global uint4 *)key_chunk(a, chunk, scan.key_head),
                 2 * HEAD_SHEETS);
}

INLINE void fetch_range_early(global const void *start, uint bytes) {
    UNROLL
    for (uint first = 0; first < bytes; first += CHUNK_HEAD_SIZE * LINE_BYTES) {
        if (first + thread_id() * LINE_BYTES < bytes)
            fetch_early((global const uchar *)start + first + thread_id() * LINE_BYTES);
    }
}

/* Rows past the end repeat the last. */
INLINE global const float *gate_row(private const DeltaArguments *a, Scan scan, uint row) {
    return AT(float, a->gate) +
           head_offset(a->shape, scan.run.first_row + least(row, scan.run.rows - 1), scan.head);
}

/* The keys are the tokens of `state`. */
INLINE void move_scanned_state(DeltaShape shape, Scan scan, private Sums *state, bool store) {
    uint column = scan.head * shape.value_size + scan.column;
    global float *kept =
        AT(float, scan.run.slot + shape.state_offset) + column * shape.key_size + lane_token(0);
    UNROLL_LONG(slab, KEY_SLABS, {
        if (scan.idle || slab * SLAB >= shape.key_size || (!store && scan.run.position == 0))
            continue;
        UNROLL
        for (uint i = 0; i < 16; i++) {
            uint g = slab * 4 + i / 4, r = i % LANE_ROWS, t = i % 4 / LANE_ROWS * 2;
            global float2 *pair =
                (global float2 *)(kept + r * shape.key_size + g * TOKEN_GROUP + t);
            if (store) {
                *pair = (float2)(state[g][t * LANE_ROWS + r], state[g][(t + 1) * LANE_ROWS + r]);
            } else {
                float2 both = *pair;
                state[g][t * LANE_ROWS + r] = both.x;
                state[g][(t + 1) * LANE_ROWS + r] = both.y;
            }
        }
    })
}

/* From S k and S q to what the state has wrong of each value, and its share of each output. */
INLINE void compare_values(Scan scan, local const ValueChunk *chunk, private Sums *recalled,
                           private Sums *out){
    UNROLL_LONG(g, 4,
                {
                    UNROLL
                    for (uint t = 0; t < LANE_TOKENS; t++) {
                        uint row = g * TOKEN_GROUP + lane_token(t);
                        float decay = ((local const float *)chunk->decays)[row];
                        local const half *own =
                            (local const half *)chunk->values[row] + scan.column;
                        float4 value = LANE_ROWS == 4 ? from_halves(*(local const uint2 *)own)
                                                      : (float4)((float)*own);
                        UNROLL
                        for (uint r = 0; r < LANE_ROWS; r++) {
                            recalled[g][t * LANE_ROWS + r] =
                                value[r] - decay * recalled[g][t * LANE_ROWS + r];
                            out[g][t * LANE_ROWS + r] *= decay;
                        }
                    }
                })}

/* They take the place of the values. */
INLINE void stage_outputs(Scan scan, local ValueChunk *chunk, private const Sums *out){
    UNROLL_LONG(g, 4,
                {
                    UNROLL
                    for (uint t = 0; t < LANE_TOKENS; t++) {
                        local half *own =
                            (local half *)chunk->values[g * TOKEN_GROUP + lane_token(t)] +
                            scan.column;
                        uint2 halves = to_halves(token_sums(out[g], t));
                        if (LANE_ROWS == 4)
                            *(local uint2 *)own = halves;
                        else
                            *own = as_half4(halves).x;
                    }
                })}

/* The gated norm: an octet for each row. */
INLINE void finish_chunk(private const DeltaArguments *a, Scan scan, uint first,
                         local const ValueChunk *chunk) {
    uint slabs = a->shape.value_size / SLAB, own = thread_id() % OCTET;
    NO_UNROLL for (uint row = thread_id() / OCTET; row < CHUNK_ROWS;
                   row += CHUNK_HEAD_SIZE / OCTET) {
        float4 x[KEY_SLABS], gates[KEY_SLABS], squares = 0;
        UNROLL
        for (uint i = 0; i < KEY_SLABS; i++) {
            uint quad = least(i, slabs - 1) * OCTET + own;
            gates[i] = ((global const float4 *)gate_row(a, scan, first + row))[quad];
            x[i] = from_halves(chunk->values[row][quad]);
            squares += i < slabs ? x[i] * x[i] : 0;
        }
        float sum = lanes_sum(sum4(squares), 1, OCTET);
        UNROLL
        for (uint i = 0; i < KEY_SLABS; i++) {
            uint quad = least(i, slabs - 1) * OCTET + own;
            store_gated_norm(a, scan.run.first_row + first + row, scan.head, quad * 4, x[i],
                             AT(float4, a->norm)[quad], gates[i], sum, false,
                             i < slabs && first + row < scan.run.rows);
        }
    }
}

INLINE Strip decayed_to_end(Strip strip, local const ValueChunk *chunk) {
    UNROLL
    for (uint i = 0; i < 4; i++)
        strip.chunks[i] = as_uint4(as_half8(strip.chunks[i]) *
                                   as_half8(chunk->decays_to_end[lane_chunk() + i % LANE_CHUNKS]));
    return strip;
}

INLINE void apply_changes(Scan scan, local const KeyChunk *keys, local ValueChunk *chunk,
                          private Sums *recalled, private Sums *out, private Sums *state) {
    compare_values(scan, chunk, recalled, out);
    Strip errors = strip_of_sums(recalled), strip = {0};
    UNROLL_LONG(g, 4, {
        strip =
            with_group(strip, g, multiply_strip(errors, load_tokens(chunk->solved + g * PANEL), 0));
    })
    multiply_sheet(strip, chunk->scores, out);
    stage_outputs(scan, chunk, out);
    strip = decayed_to_end(strip, chunk);
    float decay = chunk->decays[SLAB / 4 - 1].w;
    UNROLL_LONG(slab, KEY_SLABS, {
        UNROLL
        for (uint g = 0; g < 4; g++)
            state[4 * slab + g] *= decay;
        multiply_sheet(strip, keys->transposed_keys + slab * SHEET, state + 4 * slab);
    })
}

/* A thread for each value column; group_x() is the value head and group_y() the run. The keys and
 * queries of the next chunk arrive while the rest of this one is used, and the other way round. */
KERNEL(CHUNK_HEAD_SIZE) scan_chunks_matrix(DeltaArguments a) {
    local KeyChunk keys;
    local ValueChunk values;
    Scan scan = {AT(StepRun, a.runs)[group_y()], group_x(), key_head_of(a.shape, group_x()),
                 sub_group() * SG + lane_row(), sub_group() * SG >= a.shape.value_size};
    start_keys(&a, scan, scan.run.first_chunk, &keys);
    if (thread_id() == 0)
        *deferred_mark(a.shape, scan.run.slot, scan.head) = 0;
    Sums state[KEY_SLABS * 4] = {0};
    move_scanned_state(a.shape, scan, state, false);

    NO_UNROLL for (uint first = 0; first < scan.run.rows; first += CHUNK_ROWS) {
        uint chunk = scan.run.first_chunk + first / CHUNK_ROWS;
        bool has_next = first + CHUNK_ROWS < scan.run.rows;
        finish_copies();
        group_barrier();
        start_copies(keys.transposed_keys, key_chunk(&a, chunk, scan.key_head)->transposed_keys,
                     HEAD_SHEETS);
        start_copies((local uint4 *)&values, (global uint4 *)value_chunk(&a, chunk, scan.head),
                     sizeof values / sizeof(uint4));
        if (thread_id() % 4 * SLAB < a.shape.value_size)
            fetch_early(gate_row(&a, scan, first + thread_id() / 4) + thread_id() % 4 * SLAB);
        if (has_next) {
            fetch_range_early(key_chunk(&a, chunk + 1, scan.key_head)->transposed_keys,
                              sizeof keys.transposed_keys);
            fetch_range_early(value_chunk(&a, chunk + 1, scan.head), sizeof values);
        }
        Sums recalled[4] = {0}, out[4] = {0};
        UNROLL_LONG(slab, KEY_SLABS, {
            Strip strip = strip_of_sums(state + 4 * slab);
            multiply_sheet(strip, keys.keys + slab * SHEET, recalled);
            multiply_sheet(strip, keys.queries + slab * SHEET, out);
        })

        finish_copies();
        group_barrier();
        if (has_next && COPIES_OVERLAP)
            start_keys(&a, scan, chunk + 1, &keys);
        if (SG == 8 || !scan.idle) /* at that width the branch costs registers */
            apply_changes(scan, &keys, &values, recalled, out, state);
        group_barrier();
        finish_chunk(&a, scan, first, &values);
        if (has_next && !COPIES_OVERLAP)
            start_keys(&a, scan, chunk + 1, &keys);
    }
    move_scanned_state(a.shape, scan, state, true);
}
