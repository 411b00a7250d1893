/* The causal convolution of a delta rule layer: an octet for each head of each row.
 *
 * A slot keeps the last inputs as float[ring rows][channels], position p in row p % ring rows. */
typedef struct {
    uint channel, size; /* this thread's first channel */
} Channels;

INLINE Channels head_channels(DeltaShape shape, HeadItem item) {
    uint key_like = least(item.head, 2 * shape.key_heads);
    return (Channels){key_like * shape.key_size + (item.head - key_like) * shape.value_size +
                          item.column,
                      item.head < 2 * shape.key_heads ? shape.key_size : shape.value_size};
}

INLINE global float *ring_row(DeltaShape shape, Address slot, uint position) {
    return AT(float, slot + shape.ring_offset) +
           position % (shape.conv_width - 1 + MAX_DRAFTS) * shape.channels;
}

/* A short run cannot overwrite the inputs that it still reads from the ring. */
INLINE bool in_short_run(StepRow row) {
    return row.before + row.after < MAX_DRAFTS;
}

INLINE void keep_tap(private const ConvolveArguments *a, HeadItem item, StepRow row) {
    Channels head = head_channels(a->shape, item);
    if (!item.valid || row.after >= a->shape.conv_width - 1 + row.drafts)
        return;
    global const float *in = AT(float, a->in) + (size_t)item.row * a->shape.channels + head.channel;
    global float *ring = ring_row(a->shape, row.slot, row.position) + head.channel;
    float4 x[HEAD_SLABS];
    UNROLL
    for (uint i = 0; i < HEAD_SLABS; i++)
        x[i] = *(global const float4 *)(in + least(i * SLAB, head.size - SLAB));
    UNROLL
    for (uint i = 0; i < HEAD_SLABS; i++) {
        if (i * SLAB < head.size)
            *(global float4 *)(ring + i * SLAB) = x[i];
    }
}

#define CONVOLVE_BATCH 4 /* taps, and slabs, whose loads are under way together */

/* sums: [CONVOLVE_BATCH], for the slabs from column `first` of the head on */
INLINE void add_taps(private const ConvolveArguments *a, HeadItem item, StepRow row, uint first,
                     private float4 *sums) {
    DeltaShape shape = a->shape;
    Channels head = head_channels(shape, item);
    for (uint batch = 0; batch < shape.conv_width; batch += CONVOLVE_BATCH) {
        UNROLL
        for (uint j = 0; j < CONVOLVE_BATCH; j++) {
            bool seen = batch + j < shape.conv_width && batch + j <= row.position;
            uint back = seen ? batch + j : 0;
            global const float *in =
                back > row.before ? ring_row(shape, row.slot, row.position - back)
                                  : AT(float, a->in) + (size_t)(item.row - back) * shape.channels;
            global const float *weights =
                AT(float, a->weights) + (shape.conv_width - 1 - back) * shape.channels;
            UNROLL
            for (uint i = 0; i < CONVOLVE_BATCH; i++) {
                uint channel = head.channel + least(first + i * SLAB, head.size - SLAB);
                float4 product = *(global const float4 *)(in + channel) *
                                 *(global const float4 *)(weights + channel);
                sums[i] += seen ? product : 0;
            }
        }
    }
}

KERNEL(HEAD_THREADS) convolve(ConvolveArguments a) {
    HeadItem item = head_item(a.shape.rows, 2 * a.shape.key_heads + a.shape.value_heads);
    StepRow row = AT(StepRow, a.step_rows)[item.row];
    Channels head = head_channels(a.shape, item);
    float4 x[HEAD_SLABS] = {0};
    float4 squares = 0;
    UNROLL_LONG(batch, HEAD_SLABS / CONVOLVE_BATCH, {
        uint first = batch * CONVOLVE_BATCH;
        if (first * SLAB >= head.size)
            continue;
        add_taps(&a, item, row, first * SLAB, x + first);
        UNROLL
        for (uint i = first; i < first + CONVOLVE_BATCH; i++) {
            x[i] *= sigmoid4(x[i]);
            squares += i * SLAB < head.size ? x[i] * x[i] : 0;
        }
    })
    float factor = inverse_root(lanes_sum(sum4(squares), 1, OCTET) + 1e-6f);
    if (item.head < a.shape.key_heads)
        factor *= inverse_root((float)head.size);
    else if (item.head >= 2 * a.shape.key_heads)
        factor = 1;
    global float *out = AT(float, a.out) + (size_t)item.row * a.shape.channels + head.channel;
    UNROLL
    for (uint i = 0; i < HEAD_SLABS; i++) {
        if (item.valid && i * SLAB < head.size)
            *(global float4 *)(out + i * SLAB) = x[i] * factor;
    }
    if (in_short_run(row))
        keep_tap(&a, item, row);
}

/* For the longer runs, once all their rows are convolved. */
KERNEL(HEAD_THREADS) keep_taps(ConvolveArguments a) {
    HeadItem item = head_item(a.shape.rows, 2 * a.shape.key_heads + a.shape.value_heads);
    StepRow row = AT(StepRow, a.step_rows)[item.row];
    if (!in_short_run(row))
        keep_tap(&a, item, row);
}
