/* The inputs of a delta rule layer's causal convolution.
 *
 * A slot keeps the last ones as float[ring rows][channels], position p in row p % ring rows. */
INLINE global float *ring_row(DeltaShape shape, Address slot, uint position) {
    return AT(float, slot + shape.ring_offset) +
           position % (shape.conv_width - 1 + MAX_DRAFTS) * shape.channels;
}

/* Four channels of a run's `row`, which may be before its first. Zeros before the sequence's. */
INLINE float4 load_tap(private const DeltaArguments *a, StepRun run, int row, uint channel) {
    bool exists = row >= -(int)run.position;
    global const float *in =
        row < -(int)run.before
            ? ring_row(a->shape, run.slot, run.position + row)
            : AT(float, a->in) + (size_t)(run.first_row + row) * a->shape.channels;
    float4 x = *(global const float4 *)(in + channel);
    return exists ? x : 0;
}

/* For the input `back` rows earlier. */
INLINE float4 tap_weights(private const DeltaArguments *a, uint back, uint channel) {
    bool exists = back < a->shape.conv_width;
    uint tap = exists ? a->shape.conv_width - 1 - back : 0;
    float4 weights = AT(float4, a->conv)[(tap * a->shape.channels + channel) / 4];
    return exists ? weights : 0;
}

INLINE float4 silu4(float4 x) {
    return x * sigmoid4(x);
}

/* A short run cannot overwrite the inputs that it still reads from the ring. */
INLINE bool is_short(StepRun run) {
    return run.before + run.rows <= MAX_DRAFTS;
}

#define TAP_BATCH 4 /* whose loads are under way together */

/* What the taps before the run's first row add. */
INLINE float4 earlier_taps(private const DeltaArguments *a, StepRun run, uint channel) {
    float4 sum = 0;
    NO_UNROLL for (uint first = 1; first < a->shape.conv_width; first += TAP_BATCH) {
        UNROLL
        for (uint i = 0; i < TAP_BATCH; i++)
            sum += load_tap(a, run, -(int)least(first + i, a->shape.conv_width - 1), channel) *
                   tap_weights(a, first + i, channel);
    }
    return sum;
}

/* For the longer runs, once all their rows are convolved. A thread for four channels; group_y() is
 * the run. */
KERNEL(THREADS) keep_taps(DeltaArguments a) {
    StepRun run = AT(StepRun, a.runs)[group_y()];
    uint channel = (group_x() * THREADS + thread_id()) * 4;
    if (is_short(run) || channel >= a.shape.channels)
        return;
    for (uint row = run.rows - least(run.rows, a.shape.conv_width - 1 + run.drafts); row < run.rows;
         row++)
        *(global float4 *)(ring_row(a.shape, run.slot, run.position + row) + channel) =
            load_tap(&a, run, (int)row, channel);
}
