/* Paged attention. Scores are in units of log 2.
 *
 * A work-group takes some queries of one KV head, numbered by row and then by head, through spans
 * of positions. For the scores each sub-group has a strip of the span's keys; for the sums, a strip
 * of the head's dimensions, or two of a wide head's. Queries and weights play the tokens of the
 * matrix primitive. */
#define MAX_QUERY_GROUPS 4
#define MAX_AHEAD (SG == 32 ? 4 : 1)
#define SPAN_PAGES (ATTEND_SPAN / PAGE_TOKENS)
#define LOWEST_SCORE -1e30f

typedef struct {
    uint groups; /* of queries: a constant, like the next three */
    uint strips; /* of dimensions, for each sub-group */
    bool on_matrix_units, byte_cache;
    local uint4 *queries, *weights; /* [slabs][groups][PANEL] */
    local float *tops;              /* [sub-groups][queries] */
    local float *largest, *factors; /* [queries] */
} Room;

typedef struct {
    AttentionShape shape;
    StepRun piece;
    uint kv_head, sharing; /* how many heads share it */
    uint first, count;     /* of the piece's queries */
    uint begin, end;       /* of the positions that any of them sees */
} Queries;

/* multiply_strip without matrix units. */
INLINE Sums multiply_strip_plainly(Strip strip, local const uint4 *panel, Sums sums) {
    UNROLL
    for (uint token = 0; token < TOKEN_GROUP; token++) {
        UNROLL
        for (uint r = 0; r < LANE_ROWS; r++) {
            float4 products = 0;
            UNROLL
            for (uint i = 0; i < LANE_CHUNKS; i++) {
                uint4 x = panel[panel_slot(token, lane_chunk() + i)];
                uint4 w = strip.chunks[r * LANE_CHUNKS + i];
                products +=
                    from_halves(x.lo) * from_halves(w.lo) + from_halves(x.hi) * from_halves(w.hi);
            }
            float sum = lanes_sum(sum4(products), 1, ROW_LANES);
            uint t = token % LANE_TOKENS;
            sums[t * LANE_ROWS + r] += lane_token(t) == token ? sum : 0;
        }
    }
    return sums;
}

INLINE void multiply_groups(Room room, Strip strip, local const uint4 *panels, private Sums *sums) {
    UNROLL
    for (uint g = 0; g < room.groups; g++) {
        local const uint4 *panel = panels + g * PANEL;
        sums[g] = room.on_matrix_units ? multiply_strip(strip, load_tokens(panel), sums[g])
                                       : multiply_strip_plainly(strip, panel, sums[g]);
    }
}

INLINE Strip load_cached(Room room, global const uint4 *square, bool are_keys) {
    return room.byte_cache ? load_byte_strip(square, are_keys) : load_strip(square);
}

/* Strips whose loads are under way. One group of queries leaves the registers for more. */
INLINE uint strips_ahead(Room room) {
    return room.groups == 1 && room.on_matrix_units ? MAX_AHEAD : 1;
}

/* Among all the step's heads. Queries past the end repeat the last. */
INLINE uint query_head(Queries q, uint query) {
    uint index = q.first + least(query, q.count - 1);
    return (q.piece.first_row + index / q.sharing) * q.shape.heads + q.kv_head * q.sharing +
           index % q.sharing;
}

INLINE void stage_queries(Room room, Queries q, global const uint4 *queries) {
    uint chunks = q.shape.head_size / 8, query = thread_id() / OCTET;
    if (query >= room.groups * TOKEN_GROUP)
        return;
    queries += (size_t)query_head(q, query) * chunks;
    for (uint chunk = thread_id() % OCTET; chunk < chunks; chunk += OCTET)
        start_copy(room.queries + (chunk / 4 * room.groups + query / TOKEN_GROUP) * PANEL +
                       panel_slot(query % TOKEN_GROUP, chunk % 4),
                   queries + chunk);
    room.largest[query] = LOWEST_SCORE;
}

INLINE void score_span(Room room, Queries q, uint start, private Sums *scores) {
    uint slabs = q.shape.head_size / SLAB, first = start + sub_group() * SG;
    if (first >= q.end || first + SG <= q.begin)
        return;
    uint chunks = square_chunks(room.byte_cache);
    Address page = AT(Address, q.piece.pages)[first / PAGE_TOKENS];
    global const uint4 *keys = page_keys(q.shape, room.byte_cache, page, q.kv_head);
    const uint ahead = strips_ahead(room);
    Strip next[MAX_AHEAD];
    UNROLL
    for (uint i = 0; i < MAX_AHEAD && i < ahead; i++)
        next[i] = load_cached(room, keys + least(i, slabs - 1) * chunks, true);
    if (q.count <= TOKEN_GROUP && q.shape.splits > 2) { /* few others read them, or hide the wait */
        for (uint chunk = lane() * 8; chunk < 2 * slabs * chunks; chunk += SG * 8)
            fetch_early(keys + chunk);
    }
    NO_UNROLL for (uint slab = 0; slab < slabs; slab += ahead) {
        UNROLL
        for (uint i = 0; i < MAX_AHEAD && i < ahead; i++) {
            Strip strip = next[i];
            next[i] = load_cached(room, keys + least(slab + i + ahead, slabs - 1) * chunks, true);
            if (i == 0 || slab + i < slabs)
                multiply_groups(room, strip, room.queries + (slab + i) * room.groups * PANEL,
                                scores);
        }
    }
}

/* Hides the keys that have left each query's window. */
INLINE void hide_old_keys(Room room, Queries q, uint start, uint window, private Sums *scores) {
    uint key = start + sub_group() * SG + lane_row();
    UNROLL
    for (uint i = 0; i < room.groups * LANE_TOKENS; i++) {
        uint query = i / LANE_TOKENS * TOKEN_GROUP + lane_token(i % LANE_TOKENS);
        uint row = q.piece.is_level ? 0 : (q.first + least(query, q.count - 1)) / q.sharing;
        uint position = q.piece.position + row;
        UNROLL
        for (uint r = 0; r < LANE_ROWS; r++) {
            if (key + r + window <= position)
                scores[i / LANE_TOKENS][i % LANE_TOKENS * LANE_ROWS + r] = -INFINITY;
        }
    }
}

/* Hides the keys after each query, and brings `largest` and `factors` up to date. */
INLINE void find_largest(Room room, Queries q, uint start, private Sums *scores) {
    uint queries = room.groups * TOKEN_GROUP;
    /* A key is hidden from the queries before this one. */
    int first_seer = (int)(start + sub_group() * SG + lane_row() - q.piece.position);
    UNROLL
    for (uint g = 0; g < room.groups; g++) {
        UNROLL
        for (uint t = 0; t < LANE_TOKENS; t++) {
            uint query = g * TOKEN_GROUP + lane_token(t);
            int index = q.piece.is_level ? 0 : (int)(q.first + least(query, q.count - 1));
            float top = LOWEST_SCORE;
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++) {
                int rows_ahead = first_seer + (int)r;
                if (rows_ahead > 0 && rows_ahead * (int)q.sharing > index)
                    scores[g][t * LANE_ROWS + r] = -INFINITY;
                top = larger(top, scores[g][t * LANE_ROWS + r]);
            }
            top = lanes_max(top, ROW_LANES, SG);
            if (lane_row() == 0)
                room.tops[sub_group() * queries + query] = top;
        }
    }
    group_barrier();
    if (thread_id() < queries) {
        float before = room.largest[thread_id()], top = before;
        UNROLL
        for (uint i = 0; i < THREADS / SG; i++)
            top = larger(top, room.tops[i * queries + thread_id()]);
        room.largest[thread_id()] = top;
        room.factors[thread_id()] = power_of_two(before - top);
    }
    group_barrier();
}

/* Turns the scores into weights, and rescales the sums to match. */
INLINE void weigh_span(Room room, private const Sums *scores, private Sums *sums) {
    uint key = sub_group() * SG + lane_row();
    UNROLL
    for (uint g = 0; g < room.groups; g++) {
        UNROLL
        for (uint t = 0; t < LANE_TOKENS; t++) {
            uint query = g * TOKEN_GROUP + lane_token(t);
            float4 weights = 0;
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++) {
                weights[r] = power_of_two(scores[g][t * LANE_ROWS + r] - room.largest[query]);
                UNROLL
                for (uint s = 0; s < room.strips; s++)
                    sums[s * room.groups + g][t * LANE_ROWS + r] *= room.factors[query];
            }
            local uint4 *chunk = room.weights + (key / SLAB * room.groups + g) * PANEL +
                                 panel_slot(lane_token(t), key % SLAB / 8);
            if (LANE_ROWS == 4)
                ((local uint2 *)chunk)[key / 4 % 2] = to_halves(weights);
            else
                ((local half *)chunk)[key % 8] = (half)weights.x;
        }
    }
    group_barrier();
}

/* Each query has an octet, whose threads keep a part of its total weight each. */
INLINE float add_weights(Room room, float total) {
    uint query = thread_id() / OCTET % (room.groups * TOKEN_GROUP);
    float4 sum = 0;
    UNROLL
    for (uint i = 0; i < ATTEND_SPAN / 8 / OCTET; i++) {
        uint chunk = i * OCTET + thread_id() % OCTET;
        uint4 weights = room.weights[(chunk / 4 * room.groups + query / TOKEN_GROUP) * PANEL +
                                     panel_slot(query % TOKEN_GROUP, chunk % 4)];
        sum += from_halves(weights.lo) + from_halves(weights.hi);
    }
    return total * room.factors[query] + sum4(sum);
}

INLINE Strip load_values(Room room, Queries q, Address page, uint square) {
    return load_cached(room, page_values(q.shape, room.byte_cache, page, q.kv_head) + square,
                       false);
}

/* `dimension` is the first of the sub-group's strip. */
INLINE void add_values(Room room, Queries q, uint start, uint dimension, private Sums *sums) {
    if (dimension >= q.shape.head_size)
        return;
    global const Address *pages = AT(Address, q.piece.pages) + start / PAGE_TOKENS;
    uint first = q.begin > start ? (q.begin - start) / PAGE_TOKENS : 0;
    uint count = least(SPAN_PAGES, (q.end - start + PAGE_TOKENS - 1) / PAGE_TOKENS);
    uint square = dimension / SLAB * square_chunks(room.byte_cache);
    const uint ahead = strips_ahead(room);
    Strip next[MAX_AHEAD];
    Address later[MAX_AHEAD];
    UNROLL
    for (uint i = 0; i < MAX_AHEAD && i < ahead; i++) {
        later[i] = pages[least(first + i + ahead, count - 1)];
        next[i] = load_values(room, q, pages[least(first + i, count - 1)], square);
    }
    NO_UNROLL for (uint page = first; page < count; page += ahead) {
        UNROLL
        for (uint i = 0; i < MAX_AHEAD && i < ahead; i++) {
            Strip strip = next[i];
            next[i] = load_values(room, q, later[i], square);
            later[i] = pages[least(page + i + 2 * ahead, count - 1)];
            if (i == 0 || page + i < count)
                multiply_groups(room, strip, room.weights + (page + i) * room.groups * PANEL, sums);
        }
    }
}

/* A lane's sums are numbered by strip, then by group, then by its tokens. */
INLINE uint sum_dimension(Room room, uint i) {
    return i / LANE_TOKENS / room.groups * THREADS + sub_group() * SG + lane_row();
}

INLINE uint sum_query(Room room, uint i) {
    return i / LANE_TOKENS % room.groups * TOKEN_GROUP + lane_token(i % LANE_TOKENS);
}

INLINE void store_split(private const AttendArguments *a, Room room, Queries q, uint split,
                        private const Sums *sums, float total) {
    size_t first = (size_t)split * q.shape.rows * q.shape.heads;
    uint query = thread_id() / OCTET;
    total = lanes_sum(total, 1, OCTET);
    if (query < q.count && thread_id() % OCTET == 0)
        AT(float2, a->softmax)[first + query_head(q, query)] = (float2)(room.largest[query], total);
    UNROLL
    for (uint i = 0; i < room.strips * room.groups * LANE_TOKENS; i++) {
        uint dimension = sum_dimension(room, i);
        query = sum_query(room, i);
        if (query >= q.count || dimension >= q.shape.head_size)
            continue;
        global float *out =
            AT(float, a->sums) + (first + query_head(q, query)) * q.shape.head_size + dimension;
        store_lane_floats(out, token_sums(sums[i / LANE_TOKENS], i % LANE_TOKENS));
    }
}

/* In place of store_split and attend_finish. All gates are loaded before anything is stored. */
INLINE void store_whole(private const AttendArguments *a, Room room, Queries q, private Sums *sums,
                        float total) {
    local uint *heads = (local uint *)room.largest;
    uint query = thread_id() / OCTET, size = q.shape.head_size;
    total = lanes_sum(total, 1, OCTET);
    if (query < room.groups * TOKEN_GROUP && thread_id() % OCTET == 0) {
        room.tops[query] = reciprocal(total);
        heads[query] = query_head(q, query);
    }
    group_barrier();
    if (a->gates) {
        UNROLL
        for (uint i = 0; i < room.strips * room.groups * LANE_TOKENS; i++) {
            global const float *gate = AT(float, a->gates) +
                                       (size_t)heads[sum_query(room, i)] * q.shape.q_stride +
                                       least(sum_dimension(room, i), size - LANE_ROWS);
            float4 factors =
                sigmoid4(LANE_ROWS == 4 ? *(global const float4 *)gate : (float4)(*gate));
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++)
                sums[i / LANE_TOKENS][i % LANE_TOKENS * LANE_ROWS + r] *= factors[r];
        }
    }
    UNROLL
    for (uint i = 0; i < room.strips * room.groups * LANE_TOKENS; i++) {
        uint dimension = sum_dimension(room, i);
        query = sum_query(room, i);
        if (query >= q.count || dimension >= size)
            continue;
        uint row = heads[query] / q.shape.heads, head = heads[query] - row * q.shape.heads;
        store_lane_halves(
            (global half *)input_row(a->out, row, q.shape.heads * size) + head * size + dimension,
            input_halves(token_sums(sums[i / LANE_TOKENS], i % LANE_TOKENS) * room.tops[query]));
    }
}

/* The last pieces see the most positions, so they start first. group_y() is the split. */
INLINE void attend(private const AttendArguments *a, Room room) {
    Queries q = {a->shape};
    uint queries = room.groups * TOKEN_GROUP, group = group_x() / q.shape.kv_heads;
    q.piece = AT(StepRun, a->pieces)[a->piece_count - 1 - group / a->groups_per_piece];
    q.kv_head = group_x() % q.shape.kv_heads;
    q.sharing = q.shape.heads / q.shape.kv_heads;
    q.first = group % a->groups_per_piece * queries;
    if (q.first >= q.piece.rows * q.sharing)
        return;
    q.count = least(queries, q.piece.rows * q.sharing - q.first);
    q.end = q.piece.position + (q.piece.is_level ? 0 : (q.first + q.count - 1) / q.sharing) + 1;
    uint first_end = q.piece.position + (q.piece.is_level ? 0 : q.first / q.sharing) + 1;
    q.begin = a->window && first_end > a->window ? first_end - a->window : 0;
    stage_queries(room, q, AT(uint4, a->queries));
    finish_copies();
    group_barrier();

    Sums sums[MAX_QUERY_GROUPS] = {0};
    float total = 0;
    for (uint start = (q.begin / ATTEND_SPAN + group_y()) * ATTEND_SPAN; start < q.end;
         start += q.shape.splits * ATTEND_SPAN) {
        Sums scores[MAX_QUERY_GROUPS] = {0};
        score_span(room, q, start, scores);
        if (a->window && start + a->window < q.end)
            hide_old_keys(room, q, start, a->window, scores);
        find_largest(room, q, start, scores);
        weigh_span(room, scores, sums);
        total = add_weights(room, total);
#if SG == 8 /* Debian 12's driver does not unroll the loop, and then keeps `sums` in memory */
        add_values(room, q, start, sub_group() * SG, sums);
        if (room.strips == 2)
            add_values(room, q, start, THREADS + sub_group() * SG, sums + room.groups);
#else
        UNROLL
        for (uint s = 0; s < room.strips; s++)
            add_values(room, q, start, s * THREADS + sub_group() * SG, sums + s * room.groups);
#endif
    }
    if (room.on_matrix_units && a->is_whole)
        store_whole(a, room, q, sums, total);
    else
        store_split(a, room, q, group_y(), sums, total);
}

#define ATTEND_KERNEL(name, count, head_size, on_matrix_units, byte_cache)                         \
    KERNEL(THREADS) name(AttendArguments a) {                                                      \
        local uint4 queries[count * head_size / 8], weights[count * ATTEND_SPAN / 8];              \
        local float tops[THREADS / SG * count], largest[count], factors[count];                    \
        attend(&a, (Room){count / TOKEN_GROUP, head_size / THREADS, on_matrix_units, byte_cache,   \
                          queries, weights, tops, largest, factors});                              \
    }

ATTEND_KERNEL(attend_plain, PLAIN_QUERIES, MAX_HEAD_SIZE, false, false)
ATTEND_KERNEL(attend_matrix, MATRIX_QUERIES(SG), MAX_HEAD_SIZE, true, false)
ATTEND_KERNEL(attend_few_matrix, TOKEN_GROUP, MAX_HEAD_SIZE, true, false)
ATTEND_KERNEL(attend_bytes_plain, PLAIN_QUERIES, MAX_HEAD_SIZE, false, true)
ATTEND_KERNEL(attend_bytes_matrix, MATRIX_QUERIES(SG), MAX_HEAD_SIZE, true, true)
ATTEND_KERNEL(attend_wide_plain, PLAIN_QUERIES, MAX_WIDE_HEAD_SIZE, false, false)
ATTEND_KERNEL(attend_wide_matrix, WIDE_HEAD_QUERIES(SG), MAX_WIDE_HEAD_SIZE, true, false)
ATTEND_KERNEL(attend_wide_bytes_plain, PLAIN_QUERIES, MAX_WIDE_HEAD_SIZE, false, true)
ATTEND_KERNEL(attend_wide_bytes_matrix, WIDE_HEAD_QUERIES(SG), MAX_WIDE_HEAD_SIZE, true, true)

#define FINISH_BATCH 8 /* splits whose loads are under way together */

typedef struct {
    float4 sum;
    float largest, total;
} Joined;

INLINE Joined join_splits(private const AttendArguments *a, Joined joined, uint head, uint column,
                          uint first, uint count) {
    float2 softmax[FINISH_BATCH];
    float4 sums[FINISH_BATCH];
    float top = joined.largest;
    UNROLL
    for (uint i = 0; i < count; i++) {
        size_t index = (size_t)(first + i) * a->shape.rows * a->shape.heads + head;
        softmax[i] = AT(float2, a->softmax)[index];
        sums[i] = AT(float4, a->sums)[(index * a->shape.head_size + column) / 4];
        top = larger(top, softmax[i].x);
    }
    float before = power_of_two(joined.largest - top);
    joined = (Joined){joined.sum * before, top, joined.total * before};
    UNROLL
    for (uint i = 0; i < count; i++) {
        float now = power_of_two(softmax[i].x - top);
        joined.sum += sums[i] * now;
        joined.total += softmax[i].y * now;
    }
    return joined;
}

/* Joins the splits and applies the gate: an octet for each slab of each head. */
KERNEL(HEAD_THREADS) attend_finish(AttendArguments a) {
    AttentionShape shape = a.shape;
    uint slabs = shape.head_size / SLAB, columns = shape.heads * shape.head_size;
    HeadItem item = head_item(shape.rows, shape.heads * slabs);
    uint head = item.row * shape.heads + item.head / slabs;
    uint column = item.head % slabs * SLAB + item.column;
    float4 gate = 1;
    if (a.gates)
        gate = sigmoid4(AT(float4, a.gates)[((size_t)head * shape.q_stride + column) / 4]);
    Joined joined = {0, LOWEST_SCORE, 0};
    uint split = 0;
    for (; split + FINISH_BATCH <= shape.splits; split += FINISH_BATCH)
        joined = join_splits(&a, joined, head, column, split, FINISH_BATCH);
    for (; split < shape.splits; split++)
        joined = join_splits(&a, joined, head, column, split, 1);
    store_input(input_row(a.out, item.row, columns), columns, item.head * SLAB + item.column,
                joined.sum * reciprocal(joined.total) * gate, a.with_codes, item.valid);
}
