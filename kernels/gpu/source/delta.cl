/* The gated delta rule, a row at a time. A work-group does all for one value head of one run: the
 * convolution, the recurrence and the gated norm. The state is
 * float[value_heads][value_size][key_size], and stays in registers for the whole run: an octet
 * holds two or four value columns.
 *
 * A slot keeps the last run's drafts as float[MAX_DRAFTS][value_heads][key, then value], and then
 * their gates. A work-group takes the accepted ones of those and then its run's rows, as one list
 * of turns, a batch at a time. */
#define TURN_BATCH 8
#define RECUR_OCTETS (THREADS / OCTET)
#define MAX_COLUMNS 4
/* A turn in local memory, in units of four floats: q, k, the values, and Gates. */
#define TURN_QUADS(slabs) (2 * (slabs)*OCTET + RECUR_OCTETS + 1)

/* The decay and beta, and what scales q and k to their lengths. */
typedef float4 Gates;

typedef struct {
    uint slabs, columns; /* constants: of keys at most, and of values for an octet */
    StepRun run;
    uint head, key_head;
    uint first_column; /* a large head takes several passes */
    bool is_last_pass;
} Recurrence;

INLINE uint key_head_of(DeltaShape shape, uint head) {
    return shape.heads_cycle ? head % shape.key_heads
                             : head / (shape.value_heads / shape.key_heads);
}

/* The `index`th value head of a key head. */
INLINE uint value_head_of(DeltaShape shape, uint key_head, uint index) {
    return shape.heads_cycle ? index * shape.key_heads + key_head
                             : key_head * (shape.value_heads / shape.key_heads) + index;
}

INLINE uint value_channel(DeltaShape shape, uint head) {
    return 2 * shape.key_heads * shape.key_size + head * shape.value_size;
}

INLINE float softplus(float x) {
    float e = exponential(x);
    return x > 20 ? x : e < 0.02f ? e * (1 - e * (0.5f - e * (1.0f / 3))) : logarithm(1 + e);
}

/* The binary logarithm of the decay, and beta. */
INLINE float2 row_gates(private const DeltaArguments *a, uint row, uint head) {
    uint index = row * a->shape.value_heads + head;
    float rate = softplus(AT(float, a->alpha)[index] + AT(float, a->dt_bias)[head]);
    return (float2)(LOG2_E * AT(float, a->decay)[head] * rate, sigmoid(AT(float, a->beta)[index]));
}

/* What scales a key, or a query, with this sum of squares. */
INLINE float length_factor(DeltaShape shape, float squares, bool is_query) {
    return inverse_root((squares + 1e-6f) * (is_query ? (float)shape.key_size : 1));
}

/* An octet's share of the gated norm. `x` is four outputs of a head with this sum of squares. */
INLINE void store_gated_norm(private const DeltaArguments *a, uint row, uint head, uint column,
                             float4 x, float4 gate, float squares, bool with_codes, bool valid) {
    uint size = a->shape.value_size, columns = a->shape.value_heads * size;
    float factor = inverse_root(squares * reciprocal((float)size) + a->epsilon);
    store_input(input_row(a->out, row, columns), columns, head * size + column,
                x * factor * AT(float4, a->norm)[column / 4] * silu4(gate), with_codes, valid);
}

INLINE size_t head_offset(DeltaShape shape, uint row, uint head) {
    return ((size_t)row * shape.value_heads + head) * shape.value_size;
}

INLINE global float *kept_draft(DeltaShape shape, Recurrence r, uint draft) {
    return AT(float, r.run.slot + shape.drafts_offset) +
           (draft * shape.value_heads + r.head) * (shape.key_size + shape.value_size);
}

INLINE global float2 *kept_gates(DeltaShape shape, Recurrence r, uint draft) {
    uint floats = MAX_DRAFTS * shape.value_heads * (shape.key_size + shape.value_size);
    return (global float2 *)(AT(float, r.run.slot + shape.drafts_offset) + floats) +
           draft * shape.value_heads + r.head;
}

/* What a quad of a turn holds. */
typedef struct {
    bool exists, is_query, is_value;
    uint channel, in_draft;
} TurnQuad;

INLINE TurnQuad turn_quad(DeltaShape shape, Recurrence r, uint quad) {
    uint quads = r.slabs * OCTET, keys = shape.key_heads * shape.key_size;
    if (quad < 2 * quads) {
        uint column = quad % quads * 4;
        return (TurnQuad){column < shape.key_size, quad < quads, false,
                          quad / quads * keys + r.key_head * shape.key_size + column, column};
    }
    uint own = (quad - 2 * quads) * 4, column = r.first_column + own;
    return (TurnQuad){own < r.columns * RECUR_OCTETS && column < shape.value_size, false, true,
                      value_channel(shape, r.head) + column, shape.key_size + column};
}

INLINE void stage_turns(private const DeltaArguments *a, Recurrence r, local float4 *turns,
                        uint first, uint count) {
    DeltaShape shape = a->shape;
    const uint quads = TURN_QUADS(r.slabs) - 1;
    bool owns_keys = r.is_last_pass && r.head == value_head_of(shape, r.key_head, 0);
    NO_UNROLL for (uint i = thread_id(); i < count * quads; i += THREADS) {
        uint turn = first + i / quads;
        TurnQuad quad = turn_quad(shape, r, i % quads);
        float4 x = 0;
        if (quad.exists && turn >= r.run.accepted)
            x = convolve(a, r.run, turn - r.run.accepted, quad.channel,
                         is_short(r.run) && (quad.is_value || owns_keys));
        else if (quad.exists && !quad.is_query)
            x = *(global const float4 *)(kept_draft(shape, r, turn) + quad.in_draft);
        turns[i + i / quads] = x;
    }
    uint own = THREADS - 1 - thread_id(), turn = first + own;
    if (own < count)
        *(local float2 *)(turns + own * TURN_QUADS(r.slabs) + quads) =
            turn < r.run.accepted ? *kept_gates(shape, r, turn)
                                  : row_gates(a, r.run.first_row + turn - r.run.accepted, r.head);
    group_barrier();
    /* An octet for each query and each key. */
    local float4 *measured =
        turns + least(thread_id() / (2 * OCTET), count - 1) * TURN_QUADS(r.slabs);
    uint is_key = thread_id() / OCTET % 2;
    float4 squares = 0;
    UNROLL
    for (uint i = 0; i < r.slabs; i++) {
        float4 x = measured[(is_key * r.slabs + i) * OCTET + thread_id() % OCTET];
        squares += x * x;
    }
    float factor = length_factor(shape, lanes_sum(sum4(squares), 1, OCTET), !is_key);
    if (thread_id() % OCTET == 0 && thread_id() < count * 2 * OCTET)
        ((local float *)(measured + quads))[2 + is_key] = factor;
    group_barrier();
}

/* The old drafts have all been staged by now. */
INLINE void keep_drafts(DeltaShape shape, Recurrence r, local const float4 *turns, uint first_draft,
                        uint count) {
    NO_UNROLL for (uint i = thread_id(); i < count * TURN_QUADS(r.slabs); i += THREADS) {
        uint draft = first_draft + i / TURN_QUADS(r.slabs), index = i % TURN_QUADS(r.slabs);
        TurnQuad quad = turn_quad(shape, r, index);
        if (index == TURN_QUADS(r.slabs) - 1 && r.is_last_pass)
            *kept_gates(shape, r, draft) = turns[i].lo;
        else if (quad.exists && !quad.is_query && (quad.is_value || r.is_last_pass))
            *(global float4 *)(kept_draft(shape, r, draft) + quad.in_draft) = turns[i];
    }
}

/* Column c of the state, times a key or a query. */
INLINE float state_dot(Recurrence r, private const float4 *state, uint c,
                       local const float4 *vector) {
    float4 products = 0;
    UNROLL
    for (uint i = 0; i < r.slabs; i++)
        products += state[c * r.slabs + i] * vector[i * OCTET];
    return lanes_sum(sum4(products), 1, OCTET);
}

/* Advances the state, and returns the octet's outputs. */
INLINE float4 take_turn(Recurrence r, local const float4 *turn, private float4 *state) {
    uint quads = r.slabs * OCTET;
    local const float4 *q = turn + thread_id() % OCTET, *k = q + quads;
    local const float *values =
        (local const float *)(turn + 2 * quads) + thread_id() / OCTET * r.columns;
    Gates gates = turn[TURN_QUADS(r.slabs) - 1];
    float decay = power_of_two(gates.x);
    float4 out = 0;
    UNROLL_LONG(c, r.columns, {
        float change =
            gates.y * gates.w * (values[c] - decay * gates.w * state_dot(r, state, c, k));
        UNROLL
        for (uint i = 0; i < r.slabs; i++) {
            float4 decayed = state[c * r.slabs + i] * decay;
            state[c * r.slabs + i] = k[i * OCTET] * change + decayed;
        }
        out[c] = gates.z * state_dot(r, state, c, q);
    })
    return out;
}

INLINE uint own_column(Recurrence r) {
    return r.first_column + thread_id() / OCTET * r.columns;
}

INLINE void move_state(DeltaShape shape, Recurrence r, private float4 *state, bool store) {
    global float4 *kept = AT(float4, r.run.slot + shape.state_offset) +
                          (r.head * shape.value_size + own_column(r)) * (shape.key_size / 4) +
                          thread_id() % OCTET;
    UNROLL
    for (uint i = 0; i < r.columns * r.slabs; i++) {
        global float4 *quad = kept + i / r.slabs * (shape.key_size / 4) + i % r.slabs * OCTET;
        bool exists = i % r.slabs * SLAB < shape.key_size && own_column(r) < shape.value_size;
        if (!store)
            state[i] = exists && r.run.position > 0 ? *quad : 0;
        else if (exists)
            *quad = state[i];
    }
}

/* Keeps the memory busy while the work-groups of this run compute. */
INLINE void fetch_state_early(private const DeltaArguments *a, uint run) {
    uint bytes = a->shape.value_size * a->shape.key_size * sizeof(float);
    Address state = AT(StepRun, a->runs)[run].slot + a->shape.state_offset + group_x() * bytes;
    for (uint at = thread_id() * LINE_BYTES; at < bytes; at += THREADS * LINE_BYTES)
        fetch_early(AT(uchar, state + at));
}

INLINE void run_pass(private const DeltaArguments *a, Recurrence r, local float4 *staged) {
    uint turns = r.run.accepted + r.run.rows, settled = turns - r.run.drafts;
    float4 state[MAX_COLUMNS * RECUR_SHORT_KEYS / SLAB];
    move_state(a->shape, r, state, false);
    await_inputs();
    NO_UNROLL for (uint first = 0; first < turns; first += TURN_BATCH) {
        uint end = least(first + TURN_BATCH, turns),
             first_draft = first > settled ? first : settled;
        stage_turns(a, r, staged, first, end - first);
        if (first == 0 && group_y() + a->runs_ahead < a->run_count)
            fetch_state_early(a, group_y() + a->runs_ahead);
        if (first_draft < end)
            keep_drafts(a->shape, r, staged + (first_draft - first) * TURN_QUADS(r.slabs),
                        first_draft - settled, end - first_draft);
        NO_UNROLL for (uint turn = first; turn < end; turn++) {
            float4 out = take_turn(r, staged + (turn - first) * TURN_QUADS(r.slabs), state);
            global float *sums =
                AT(float, a->sums) + own_column(r) +
                head_offset(a->shape, r.run.first_row + turn - r.run.accepted, r.head);
            if (turn >= r.run.accepted && thread_id() % OCTET == 0 &&
                own_column(r) < a->shape.value_size) {
                if (r.columns == 4)
                    *(global float4 *)sums = out;
                else
                    *(global float2 *)sums = out.lo;
            }
            if (turn + 1 == settled)
                move_state(a->shape, r, state, true);
        }
        global_barrier();
    }
}

/* An octet for each slab of each row. */
INLINE void finish_run(private const DeltaArguments *a, Recurrence r) {
    uint slabs = a->shape.value_size / SLAB, items = r.run.rows * slabs;
    NO_UNROLL for (uint first = sub_group() * (SG / OCTET); first < items; first += RECUR_OCTETS) {
        uint index = first + lane() / OCTET, item = least(index, items - 1);
        uint row = r.run.first_row + item / slabs,
             column = item % slabs * SLAB + lane() % OCTET * 4;
        size_t offset = head_offset(a->shape, row, r.head);
        global const float4 *sums = AT(float4, a->sums) + offset / 4;
        float4 gate = AT(float4, a->gate)[(offset + column) / 4], own = sums[column / 4],
               squares = 0;
        UNROLL
        for (uint slab = 0; slab < HEAD_SLABS; slab++) {
            float4 x = sums[least(slab, slabs - 1) * OCTET + lane() % OCTET];
            squares += slab < slabs ? x * x : 0;
        }
        store_gated_norm(a, row, r.head, column, own, gate, lanes_sum(sum4(squares), 1, OCTET),
                         a->with_codes, index == item);
    }
}

/* group_x() is the value head and group_y() the run. */
INLINE void run_recurrence(private const DeltaArguments *a, uint slabs, local float4 *staged) {
    Recurrence r = {slabs, MAX_COLUMNS * RECUR_SHORT_KEYS / SLAB / slabs,
                    AT(StepRun, a->runs)[group_y()], group_x(), key_head_of(a->shape, group_x())};
    if (a->follows_scan)
        await_inputs();
    NO_UNROLL for (; !r.is_last_pass; r.first_column += r.columns * RECUR_OCTETS) {
        r.is_last_pass = r.first_column + r.columns * RECUR_OCTETS >= a->shape.value_size;
        run_pass(a, r, staged);
    }
    finish_run(a, r);
}

#define RECUR_KERNEL(name, key_size)                                                               \
    KERNEL(THREADS) name(DeltaArguments a) {                                                       \
        local float4 staged[TURN_BATCH * TURN_QUADS(key_size / SLAB)];                             \
        run_recurrence(&a, key_size / SLAB, staged);                                               \
    }

RECUR_KERNEL(recur, RECUR_SHORT_KEYS)
RECUR_KERNEL(recur_long_keys, MAX_HEAD_SIZE)
