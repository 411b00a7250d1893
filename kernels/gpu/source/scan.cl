/* Mamba-2's selective scan, in floats. Each column of the state changes by itself, so even one run
 * fills the device, and a row's result does not depend on its step.
 *
 * A slot holds the state, float[columns][key_size], the ring of convolution.cl, and the last run's
 * drafts as prepared rows (see scan_row_floats in backend.h). */
#define SCAN_BATCH OCTET /* turns; each of a pair's lanes finishes one */
#define SCAN_KEY_QUADS (MAX_SCAN_KEYS / 4)
#define SCAN_KEY_SLABS (MAX_SCAN_KEYS / SLAB)

INLINE uint scan_columns(DeltaShape shape) {
    return shape.value_heads * shape.value_size;
}

INLINE uint prepared_quads(DeltaShape shape) {
    return shape.channels / 4 + scan_columns(shape) / SLAB;
}

INLINE global float4 *prepared_row(private const ScanArguments *a, uint row) {
    return AT(float4, a->prepared) + (size_t)row * prepared_quads(a->delta.shape);
}

INLINE global float4 *prepared_draft(DeltaShape shape, Address slot, uint draft) {
    return AT(float4, slot + shape.drafts_offset) + draft * prepared_quads(shape);
}

/* The step and the decay. */
INLINE float2 column_gates(private const DeltaArguments *a, uint row, uint column) {
    uint head = column / a->shape.value_size;
    float step = softplus(AT(float, a->alpha)[row * a->shape.value_heads + head] +
                          AT(float, a->dt_bias)[head]);
    return (float2)(step, exponential(AT(float, a->decay)[head] * step));
}

/* A thread for each quad of a prepared row; group_y() is the row. */
KERNEL(THREADS) prepare_scan(ScanArguments a) {
    DeltaShape shape = a.delta.shape;
    uint quad = group_x() * THREADS + thread_id(), row = group_y();
    if (quad >= prepared_quads(shape))
        return;
    if (quad >= shape.channels / 4) {
        uint column = (quad - shape.channels / 4) * SLAB;
        prepared_row(&a, row)[quad] = (float4)(column_gates(&a.delta, row, column),
                                               column_gates(&a.delta, row, column + SCAN_UNIT));
        return;
    }
    StepRow own = AT(StepRow, a.step_rows)[row];
    StepRun run = {
        .slot = own.slot, .first_row = row, .position = own.position, .before = own.before};
    float4 sum = AT(float4, a.conv_bias)[quad];
    NO_UNROLL for (uint first = 0; first < shape.conv_width; first += TAP_BATCH) {
        UNROLL
        for (uint i = 0; i < TAP_BATCH; i++)
            sum += load_tap(&a.delta, run, -(int)least(first + i, shape.conv_width - 1), quad * 4) *
                   tap_weights(&a.delta, first + i, quad * 4);
    }
    prepared_row(&a, row)[quad] = silu4(sum);
}

/* What a slab of columns needs of a prepared row. */
typedef struct {
    float4 b[SCAN_KEY_QUADS], c[SCAN_KEY_QUADS];
    float2 x[SLAB / 2], gates[SLAB / SCAN_UNIT];
} __attribute__((aligned(16))) ScanTurn;

/* Eight lanes share a pair of columns. They lie SCAN_STRIDE apart, so that neighbours read the same
 * keys from local memory, which is faster. */
#define SCAN_STRIDE (SG / OCTET)
#define scan_pair() (sub_group() * SCAN_STRIDE + lane() % SCAN_STRIDE)
#define scan_lane() (lane() / SCAN_STRIDE)

/* A run's turns are its accepted drafts, and then its rows. 16 threads copy each. `b_quad` is where
 * the group's B starts in a row. */
INLINE void start_turns(private const ScanArguments *a, StepRun run, uint b_quad,
                        local ScanTurn *to, uint first, uint end) {
    const uint threads = SCAN_THREADS / SCAN_BATCH;
    DeltaShape shape = a->delta.shape;
    uint turn = first + thread_id() / threads, own = thread_id() % threads;
    if (turn >= end)
        return;
    global const uint4 *row =
        (global const uint4 *)(turn < run.accepted
                                   ? prepared_draft(shape, run.slot, turn)
                                   : prepared_row(a, run.first_row + turn - run.accepted));
    uint quads = shape.key_size / 4;
    local uint4 *turn_quads = (local uint4 *)(to + thread_id() / threads) + own;
    UNROLL
    for (uint i = 0; i < 2 * SCAN_KEY_QUADS; i += threads) {
        uint quad = i % SCAN_KEY_QUADS + own;
        start_copy_if(quad < quads, turn_quads + i,
                      row + (b_quad + i / SCAN_KEY_QUADS * shape.key_heads * quads + quad));
    }
    start_copy_if(own <= OCTET, turn_quads + 2 * SCAN_KEY_QUADS,
                  row + (own < OCTET ? group_x() * OCTET + own : shape.channels / 4 + group_x()));
}

/* No copy reaches the keys past a smaller state's end. */
INLINE void clear_spare_keys(DeltaShape shape, local ScanTurn *turns) {
    const uint threads = SCAN_THREADS / (2 * SCAN_BATCH);
    local ScanTurn *turn = turns + thread_id() / threads;
    for (uint quad = shape.key_size / 4 + thread_id() % threads; quad < SCAN_KEY_QUADS;
         quad += threads)
        turn->b[quad] = turn->c[quad] = 0;
}

/* Advances the state, [slabs][2], and returns the lane's share of both outputs. */
INLINE float2 scan_turn(local const ScanTurn *turn, private float4 *state) {
    uint pair = scan_pair(), own = scan_lane();
    float2 gates = turn->gates[2 * pair / SCAN_UNIT], x = turn->x[pair] * gates.x;
    float4 first = 0, second = 0;
    UNROLL
    for (uint i = 0; i < SCAN_KEY_SLABS; i++) {
        float4 b = turn->b[i * OCTET + own], c = turn->c[i * OCTET + own];
        state[2 * i] = state[2 * i] * gates.y + b * x.x;
        state[2 * i + 1] = state[2 * i + 1] * gates.y + b * x.y;
        first += state[2 * i] * c;
        second += state[2 * i + 1] * c;
    }
    return (float2)(sum4(first), sum4(second));
}

/* Of two sums that lanes `apart` share, each lane ends with one. */
INLINE float2 trade_shares(float2 low, float2 high, uint apart) {
    bool is_high = scan_lane() & apart;
    float2 given = is_high ? low : high;
    return (is_high ? high : low) + (float2)(from_lane_xor(given.x, apart * SCAN_STRIDE),
                                             from_lane_xor(given.y, apart * SCAN_STRIDE));
}

/* Returns to each of a pair's lanes the outputs of the turn with its number. */
INLINE float2 scan_turns(local const ScanTurn *turns, uint count, private float4 *state) {
    float2 fours[2];
    UNROLL_LONG(four, 2, {
        float2 shares[4] = {0};
        UNROLL_LONG(i, 4, {
            if (4 * four + i < count)
                shares[i] = scan_turn(turns + 4 * four + i, state);
        })
        fours[four] = trade_shares(trade_shares(shares[0], shares[1], 1),
                                   trade_shares(shares[2], shares[3], 1), 2);
    })
    return trade_shares(fours[0], fours[1], 4);
}

INLINE void move_columns(DeltaShape shape, StepRun run, uint column, private float4 *state,
                         bool store) {
    global float4 *kept =
        AT(float4, run.slot + shape.state_offset) + column * (shape.key_size / 4) + scan_lane();
    UNROLL
    for (uint i = 0; i < 2 * SCAN_KEY_SLABS; i++) {
        global float4 *quad = kept + i % 2 * (shape.key_size / 4) + i / 2 * OCTET;
        bool exists = i / 2 * SLAB < shape.key_size;
        if (!store)
            state[i] = exists && run.position > 0 ? *quad : 0;
        else if (exists)
            *quad = state[i];
    }
}

/* A batch ends before the drafts, since the state is stored there. */
INLINE uint batch_end(StepRun run, uint first) {
    uint turns = run.accepted + run.rows, settled = turns - run.drafts;
    return least(first + SCAN_BATCH, first < settled ? settled : turns);
}

/* group_x() is a slab of columns and group_y() the run. The state stays in registers.
 * The next batch of turns arrives while this one is used. */
KERNEL(SCAN_THREADS) scan_slabs(ScanArguments a) {
    local ScanTurn staged[2][SCAN_BATCH];
    DeltaShape shape = a.delta.shape;
    StepRun run = AT(StepRun, a.delta.runs)[group_y()];
    uint pair = scan_pair(), own = scan_lane();
    uint column = group_x() * SLAB + 2 * pair, turns = run.accepted + run.rows;
    float skip = AT(float, a.skip)[column / shape.value_size];
    float4 state[2 * SCAN_KEY_SLABS];
    uint slabs = scan_columns(shape) / SLAB;
    uint b_quad = slabs * OCTET + group_x() / (slabs / shape.key_heads) * (shape.key_size / 4);
    clear_spare_keys(shape, staged[0]);
    start_turns(&a, run, b_quad, staged[0], 0, batch_end(run, 0));
    move_columns(shape, run, column, state, false);
    NO_UNROLL for (uint first = 0, now = 0; first < turns; now ^= 1) {
        uint end = batch_end(run, first), turn = first + own;
        finish_copies();
        group_barrier();
        start_turns(&a, run, b_quad, staged[now ^ 1], end, batch_end(run, end));
        float2 out = COPIES_OVERLAP && end - first == SCAN_BATCH /* then without branches */
                         ? scan_turns(staged[now], SCAN_BATCH, state)
                         : scan_turns(staged[now], end - first, state);
        size_t row = run.first_row + turn - run.accepted;
        if (turn >= run.accepted && turn < end)
            AT(float2, a.delta.sums)
        [(row * scan_columns(shape) + column) / 2] = out + skip * staged[now][own].x[pair];
        if (end == turns - run.drafts)
            move_columns(shape, run, column, state, true);
        first = end;
    }
}

/* By now nothing reads the slot's ring or drafts. The row's work-groups share the copies. */
INLINE void keep_scanned_row(private const ScanArguments *a, uint row) {
    DeltaShape shape = a->delta.shape;
    StepRow own = AT(StepRow, a->step_rows)[row];
    uint first = group_x() * SCAN_THREADS + thread_id(), stride = shape.key_heads * SCAN_THREADS;
    global float4 *ring = (global float4 *)ring_row(shape, own.slot, own.position);
    if (own.after < shape.conv_width - 1 + own.drafts)
        for (uint quad = first; quad < shape.channels / 4; quad += stride)
            ring[quad] = AT(float4, a->delta.in)[(size_t)row * (shape.channels / 4) + quad];
    if (own.after < own.drafts)
        for (uint quad = first; quad < prepared_quads(shape); quad += stride)
            prepared_draft(shape, own.slot, own.drafts - 1 - own.after)[quad] =
                prepared_row(a, row)[quad];
}

/* Zeros past the group's end. */
INLINE float4 gated_quad(private const DeltaArguments *a, size_t start, uint quad, uint quads) {
    size_t index = start + least(quad, quads - 1);
    float4 x = AT(float4, a->sums)[index] * silu4(AT(float4, a->gate)[index]);
    return quad < quads ? x : 0;
}

/* The gate, then the norm. group_x() is the group of heads and group_y() the row. */
KERNEL(SCAN_THREADS) finish_scan(ScanArguments a) {
    local float shared[SCAN_THREADS / SG];
    uint columns = scan_columns(a.delta.shape), quads = columns / a.delta.shape.key_heads / 4;
    size_t start = (size_t)group_y() * (columns / 4) + group_x() * quads;
    float4 held = gated_quad(&a.delta, start, thread_id(), quads), squares = held * held;
    NO_UNROLL for (uint quad = SCAN_THREADS + thread_id(); quad < quads; quad += SCAN_THREADS) {
        float4 x = gated_quad(&a.delta, start, quad, quads);
        squares += x * x;
    }
    float sum = lanes_sum(sum4(squares), 1, SG);
    if (lane() == 0)
        shared[sub_group()] = sum;
    group_barrier();
    sum = 0;
    UNROLL
    for (uint i = 0; i < SCAN_THREADS / SG; i++)
        sum += shared[i];
    float factor = inverse_root(sum * reciprocal(4.0f * quads) + a.delta.epsilon);
    NO_UNROLL for (uint first = 0; first < quads; first += SCAN_THREADS) {
        uint quad = first + thread_id(), index = group_x() * quads + least(quad, quads - 1);
        if (first > 0)
            held = gated_quad(&a.delta, start, quad, quads);
        store_input(input_row(a.delta.out, group_y(), columns), columns, index * 4,
                    held * factor * AT(float4, a.delta.norm)[index], a.delta.with_codes,
                    quad < quads);
    }
    keep_scanned_row(&a, group_y());
}
