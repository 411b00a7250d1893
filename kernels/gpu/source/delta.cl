/* The gated delta rule, a row at a time: prepare_turns convolves, `recur` advances the state, and
 * finish_turns makes the gated norm. The state is float[value_heads][value_size][key_size]. Each of
 * its columns changes by itself, and stays in an octet's registers for the whole run.
 *
 * Storing the state takes as long as loading it. So a slot keeps the last few settled rows beside
 * an older state, and the next run takes these deferred rows again, which changes no result. The
 * last run's drafts follow them: float[MAX_DRAFTS][value_heads][key, then value], and then their
 * gates. A run's turns are the deferred rows, the accepted drafts, and then its own rows. */
#define MAX_DEFERRED 3
#define MAX_COLUMNS 4

/* Of one value head of one row. */
typedef struct {
    float2 gates;  /* as row_gates gives them */
    uint place;    /* among the turns that the slot is to keep; MAX_DRAFTS or more for none */
    uint deferred; /* after the run */
} TurnNote;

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
                             float4 x, float4 weight, float4 gate, float squares, bool with_codes,
                             bool valid) {
    uint size = a->shape.value_size, columns = a->shape.value_heads * size;
    float factor = inverse_root(squares * reciprocal((float)size) + a->epsilon);
    store_input(input_row(a->out, row, columns), columns, head * size + column,
                x * factor * weight * silu4(gate), with_codes, valid);
}

INLINE size_t head_offset(DeltaShape shape, uint row, uint head) {
    return ((size_t)row * shape.value_heads + head) * shape.value_size;
}

INLINE global float *kept_turn(DeltaShape shape, Address slot, uint head, uint place) {
    return AT(float, slot + shape.drafts_offset) +
           (place * shape.value_heads + head) * (shape.key_size + shape.value_size);
}

INLINE global float2 *kept_gates(DeltaShape shape, Address slot, uint head, uint place) {
    return (global float2 *)kept_turn(shape, slot, 0, MAX_DRAFTS) + place * shape.value_heads +
           head;
}

/* Minus the number of deferred rows. With MAX_DRAFTS drafts there are none, and this is the last
 * draft's beta, which is not negative. */
INLINE global float *deferred_mark(DeltaShape shape, Address slot, uint head) {
    return (global float *)kept_gates(shape, slot, head, MAX_DRAFTS - 1) + 1;
}

INLINE global float *convolved_row(private const DeltaArguments *a, uint row) {
    return AT(float, a->convolved) + (size_t)row * a->shape.channels;
}

INLINE uint key_channel(DeltaShape shape, uint head) {
    return (shape.key_heads + key_head_of(shape, head)) * shape.key_size;
}

INLINE global TurnNote *turn_note(private const DeltaArguments *a, uint row, uint head) {
    return AT(TurnNote, a->notes) + row * a->shape.value_heads + head;
}

INLINE uint turn_row(private const DeltaArguments *a) {
    return a->turn_rows ? AT(uint, a->turn_rows)[group_y()] : group_y();
}

/* A thread for four channels, and then one for each value head; group_y() counts the rows. `recur`
 * starts early, since until its first row it reads only the slot. */
KERNEL(THREADS) prepare_turns(DeltaArguments a) {
    release_next();
    uint row = turn_row(&a), index = group_x() * THREADS + thread_id(), channel = index * 4;
    if (channel >= a.shape.channels) {
        uint head = index - a.shape.channels / 4;
        await_inputs();
        if (head < a.shape.value_heads)
            turn_note(&a, row, head)->gates = row_gates(&a, row, head);
        return;
    }
    StepRow own = AT(StepRow, a.step_rows)[row];
    StepRun run = {.slot = own.slot,
                   .first_row = row,
                   .rows = own.after + 1,
                   .position = own.position,
                   .before = own.before};
    if (run.before > 0)
        await_inputs();
    float4 sum = earlier_taps(&a, run, channel), weights = tap_weights(&a, 0, channel);
    global float4 *kept = (global float4 *)(ring_row(a.shape, run.slot, run.position) + channel);
    await_inputs();
    float4 x = AT(float4, a.in)[((size_t)row * a.shape.channels + channel) / 4];
    *(global float4 *)(convolved_row(&a, row) + channel) = silu4(sum + x * weights);
    if (is_short(run))
        *kept = x;
}

typedef struct {
    uint slabs, columns; /* constants: of keys at most, and of values for an octet */
    uint key_size;
} Recurrence;

/* An octet's share of a key or a query. */
INLINE void load_head(Recurrence r, global const float *head, private float4 *x) {
    UNROLL
    for (uint i = 0; i < r.slabs; i++) {
        uint column = least(i * SLAB, r.key_size - SLAB) + thread_id() % OCTET * 4;
        x[i] = *(global const float4 *)(head + column);
        x[i] = i * SLAB < r.key_size ? x[i] : 0;
    }
}

/* Each column of the state times `x`, and last its square. The sums cross the lanes together. */
INLINE void state_dots(Recurrence r, private const float4 *state, private const float4 *x,
                       private float *dots) {
    UNROLL
    for (uint c = 0; c <= r.columns; c++) {
        float4 products = 0;
        UNROLL
        for (uint i = 0; i < r.slabs; i++)
            products += (c < r.columns ? state[c * r.slabs + i] : x[i]) * x[i];
        dots[c] = sum4(products);
    }
    UNROLL
    for (uint mask = 1; mask < OCTET; mask *= 2) {
        UNROLL
        for (uint c = 0; c <= r.columns; c++)
            dots[c] += from_lane_xor(dots[c], mask);
    }
}

INLINE void take_turn(DeltaShape shape, Recurrence r, global const float *key,
                      global const float *values, float2 gates, private float4 *state) {
    float4 k[HEAD_SLABS], v = 0;
    load_head(r, key, k);
    if (r.columns == 4)
        v = *(global const float4 *)values;
    else
        v.lo = *(global const float2 *)values;
    float dots[MAX_COLUMNS + 1];
    state_dots(r, state, k, dots);
    float decay = power_of_two(gates.x), factor = length_factor(shape, dots[r.columns], false);
    UNROLL_LONG(c, r.columns, {
        float change = gates.y * factor * (v[c] - decay * factor * dots[c]);
        UNROLL
        for (uint i = 0; i < r.slabs; i++) {
            float4 decayed = state[c * r.slabs + i] * decay;
            state[c * r.slabs + i] = k[i] * change + decayed;
        }
    })
}

/* `out` is for the octet's columns. */
INLINE void store_outputs(DeltaShape shape, Recurrence r, global const float *query,
                          private const float4 *state, global float *out) {
    float4 q[HEAD_SLABS];
    load_head(r, query, q);
    float dots[MAX_COLUMNS + 1], own = 0;
    state_dots(r, state, q, dots);
    UNROLL
    for (uint c = 0; c < r.columns; c++)
        own = c == thread_id() % OCTET ? dots[c] : own;
    if (thread_id() % OCTET < r.columns)
        out[thread_id() % OCTET] = own * length_factor(shape, dots[r.columns], true);
}

INLINE void move_state(Recurrence r, global float4 *kept, private float4 *state, bool store) {
    UNROLL
    for (uint i = 0; i < r.columns * r.slabs; i++) {
        global float4 *quad = kept + i / r.slabs * (r.key_size / 4) + i % r.slabs * OCTET;
        bool exists = i % r.slabs * SLAB < r.key_size;
        if (!store)
            state[i] = exists ? *quad : 0;
        else if (exists)
            *quad = state[i];
    }
}

/* group_x() is a slab of value columns and group_y() the run. One of no rows only brings the stored
 * state up to date. */
INLINE void run_recurrence(private const DeltaArguments *a, Recurrence r) {
    DeltaShape shape = a->shape;
    StepRun run = AT(StepRun, a->runs)[group_y()];
    uint column = group_x() * SLAB + thread_id() / OCTET * r.columns; /* among all heads' */
    uint head = group_x() / (shape.value_size / SLAB), own = column - head * shape.value_size;
    global float4 *stored_state =
        AT(float4, run.slot + shape.state_offset) + column * (r.key_size / 4) + thread_id() % OCTET;
    if (a->follows_scan)
        await_inputs();
    float4 state[MAX_COLUMNS * RECUR_SHORT_KEYS / SLAB] = {0};
    uint kept = run.accepted;
    if (run.position > 0) {
        kept += (uint)smaller(larger(-*deferred_mark(shape, run.slot, head), 0.0f),
                              (float)MAX_DEFERRED);
        move_state(r, stored_state, state, false);
    }
    uint turns = kept + run.rows, settled = turns - run.drafts, keys = key_channel(shape, head);
    bool defers = run.position > 0 && run.rows > 0 && settled <= MAX_DEFERRED && turns < MAX_DRAFTS;
    uint stored = defers ? 0 : settled;
    NO_UNROLL for (uint turn = 0; turn < turns; turn++) {
        uint row = run.first_row + turn - kept;
        global const float *key = kept_turn(shape, run.slot, head, turn),
                           *values = key + r.key_size + own;
        global const float2 *gates = kept_gates(shape, run.slot, head, turn);
        if (turn >= kept) {
            key = convolved_row(a, row) + keys;
            values = convolved_row(a, row) + value_channel(shape, 0) + column;
            gates = &turn_note(a, row, head)->gates;
            await_inputs();
        }
        take_turn(shape, r, key, values, *gates, state);
        if (turn >= kept) {
            store_outputs(shape, r, key - shape.key_heads * r.key_size, state,
                          AT(float, a->sums) + head_offset(shape, row, 0) + column);
            if (own == 0 && thread_id() == 0) {
                turn_note(a, row, head)->place = turn - stored;
                turn_note(a, row, head)->deferred = settled - stored;
            }
        }
        if (turn + 1 == stored)
            move_state(r, stored_state, state, true);
    }
    await_inputs();
}

#define RECUR_KERNEL(name, most)                                                                   \
    KERNEL(RECUR_THREADS(most)) name(DeltaArguments a) {                                           \
        run_recurrence(&a, (Recurrence){most / SLAB, RECUR_COLUMNS(most), a.shape.key_size});      \
    }

RECUR_KERNEL(recur, RECUR_SHORT_KEYS)
RECUR_KERNEL(recur_long_keys, MAX_HEAD_SIZE)

/* A thread copies four floats of the key and of the value. */
INLINE void keep_turn(private const DeltaArguments *a, StepRow own, uint row, uint head) {
    DeltaShape shape = a->shape;
    TurnNote note = *turn_note(a, row, head);
    uint column = thread_id() * 4;
    global const float *in = convolved_row(a, row);
    float4 key =
        *(global const float4 *)(in + key_channel(shape, head) + least(column, shape.key_size - 4));
    float4 value = *(global const float4 *)(in + value_channel(shape, head) +
                                            least(column, shape.value_size - 4));
    if (thread_id() == 0 && own.after == 0 && own.drafts < MAX_DRAFTS)
        *deferred_mark(shape, own.slot, head) = -(float)note.deferred;
    if (note.place >= MAX_DRAFTS)
        return;
    global float *kept = kept_turn(shape, own.slot, head, note.place) + column;
    if (column < shape.key_size)
        *(global float4 *)kept = key;
    if (column < shape.value_size)
        *(global float4 *)(kept + shape.key_size) = value;
    if (thread_id() == 0)
        *kept_gates(shape, own.slot, head, note.place) = note.gates;
}

/* An octet for each slab of a value head; group_y() counts the rows. Each head has a second
 * work-group, which keeps the turn. */
KERNEL(HEAD_THREADS) finish_turns(DeltaArguments a) {
    uint row = turn_row(&a), head = group_x() / 2, size = a.shape.value_size;
    if (group_x() % 2) {
        StepRow own = AT(StepRow, a.step_rows)[row];
        await_inputs();
        if (own.after < MAX_DRAFTS)
            keep_turn(&a, own, row, head);
        return;
    }
    uint slab = thread_id() / OCTET, first = thread_id() % OCTET;
    uint quad = least(slab, size / SLAB - 1) * OCTET + first;
    size_t offset = head_offset(a.shape, row, head) / 4;
    float4 weight = AT(float4, a.norm)[quad], squares = 0;
    await_inputs();
    if (sub_group() * SG * 4 >= size)
        return;
    global const float4 *sums = AT(float4, a.sums) + offset;
    float4 gate = AT(float4, a.gate)[offset + quad], own = sums[quad];
    UNROLL
    for (uint i = 0; i < HEAD_SLABS; i++) {
        float4 x = sums[least(i, size / SLAB - 1) * OCTET + first];
        squares += i * SLAB < size ? x * x : 0;
    }
    store_gated_norm(&a, row, head, quad * 4, own, weight, gate, lanes_sum(sum4(squares), 1, OCTET),
                     a.with_codes, slab * SLAB < size);
}
