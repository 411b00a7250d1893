/* Gated delta rule layers: the causal convolution and the recurrence, one head to a task.
 *
 * A layer's share of a slot is the state, float[value_heads][value_size / STRIP][key_size][STRIP],
 * then the convolution's last inputs, float[ring rows][channels], position p in row p % ring rows,
 * and then the last run's drafts as a DeltaInputs. A run at position 0 reads none of it, so slots
 * are reused as they are. */
#include <stdalign.h>
#include <string.h>

#include "kernels/cpu/ops.h"

static float *head_state(const Delta *layer, const Run *run, size_t head) {
    float *states = (void *)(run->slot + layer->slot_offset);
    return states + head * layer->key_size * layer->value_size;
}

typedef struct {
    const Cpu *cpu;
    const Delta *layer;
    float *out;
    const float *in;
} Convolution;

static void convolve_task(const void *context, size_t index) {
    static const float zeros[MAX_HEAD_SIZE];
    const Convolution *work = context;
    const Delta *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    size_t qk_heads = (size_t)2 * layer->key_heads;
    size_t head = index % (qk_heads + layer->value_heads);
    const Run *run = &work->cpu->step.runs[index / (qk_heads + layer->value_heads)];
    size_t size = head < qk_heads ? layer->key_size : layer->value_size;
    size_t channel = min_size(head, qk_heads) * layer->key_size +
                     (head - min_size(head, qk_heads)) * layer->value_size;
    size_t channels = delta_channels(layer);
    size_t kept = layer->conv_width - 1;
    size_t ring = delta_ring_rows(layer);
    float *history = head_state(layer, run, layer->value_heads) + channel;
    const float *in = work->in + run->first_row * channels + channel;
    float *out = work->out + run->first_row * channels + channel;
    float length = head < layer->key_heads ? 1 / sqrtf((float)size) : 1;

    const float *taps[MAX_CONV_WIDTH];
    for (size_t back = 1; back <= kept; back++)
        taps[kept - back] =
            back > run->position ? zeros : history + (run->position - back) % ring * channels;
    for (size_t r = 0; r < run->rows; r++, out += channels) {
        taps[kept] = in + r * channels;
        kernels->convolve(out, taps, layer->conv_width, layer->conv + channel, channels, size);
        if (head < qk_heads)
            kernels->scale(out, out, length / sqrtf(kernels->sum_squares(out, size) + 1e-6F), NULL,
                           size);
        memmove(taps, taps + 1, kept * sizeof *taps);
    }
    for (size_t back = 1; back <= min_size(kept + run->drafts, run->rows); back++)
        memcpy(history + (run->position + run->rows - back) % ring * channels,
               in + (run->rows - back) * channels, size * sizeof *in);
}

void cpu_convolve(Backend *b, const Delta *layer, float *out, const float *in) {
    Cpu *cpu = cpu_of(b);
    size_t heads = (size_t)2 * layer->key_heads + layer->value_heads;
    parallel_for(cpu->thread_pool, cpu->step.run_count * heads, convolve_task,
                 &(Convolution){cpu, layer, out, in});
}

typedef struct {
    const float *qkv;          /* [rows][channels] */
    const float *alpha, *beta; /* [rows][value_heads] */
} DeltaInputs;

typedef struct {
    const Cpu *cpu;
    const Delta *layer;
    float *out;
    const float *gate;
    DeltaInputs inputs;
} Recurrence;

/* Rows that a strip of the state meets while it is in the L1 cache. */
enum { CHUNK_ROWS = MAX_DRAFTS };

static DeltaInputs kept_drafts(const Delta *layer, const Run *run) {
    size_t channels = delta_channels(layer);
    const float *ring = head_state(layer, run, layer->value_heads);
    const float *qkv = ring + delta_ring_rows(layer) * channels;
    const float *alpha = qkv + MAX_DRAFTS * channels;
    return (DeltaInputs){qkv, alpha, alpha + (size_t)MAX_DRAFTS * layer->value_heads};
}

static DeltaToken head_token(const Delta *layer, DeltaInputs inputs, size_t row, size_t head) {
    size_t key_head = layer->heads_cycle ? head % layer->key_heads
                                         : head / (layer->value_heads / layer->key_heads);
    size_t keys = (size_t)layer->key_heads * layer->key_size;
    const float *channels = inputs.qkv + row * delta_channels(layer);
    float step = inputs.alpha[row * layer->value_heads + head] + layer->dt_bias[head];
    float softplus = step > 20 ? step : log1pf(expf(step));
    return (DeltaToken){
        .q = channels + key_head * layer->key_size,
        .k = channels + keys + key_head * layer->key_size,
        .v = channels + 2 * keys + head * layer->value_size,
        .decay = expf(layer->decay[head] * softplus),
        .beta = sigmoid(inputs.beta[row * layer->value_heads + head]),
    };
}

/* Up to CHUNK_ROWS rows of one head. */
typedef struct {
    DeltaInputs inputs;
    size_t head, first, rows;
    float *out; /* NULL if only the state is wanted */
    bool tentative;
} Chunk;

static void recur_chunk(const Recurrence *work, float *state, Chunk chunk) {
    const Delta *layer = work->layer;
    size_t stride = (size_t)layer->value_heads * layer->value_size;
    alignas(64) float copy[MAX_HEAD_SIZE * STRIP];
    float unused[STRIP];
    DeltaToken tokens[CHUNK_ROWS];
    for (size_t r = 0; r < chunk.rows; r++)
        tokens[r] = head_token(layer, chunk.inputs, chunk.first + r, chunk.head);
    for (size_t column = 0; column < layer->value_size && chunk.rows > 0; column += STRIP) {
        float *strip = state + column * layer->key_size;
        if (chunk.tentative)
            strip = memcpy(copy, strip, sizeof *strip * STRIP * layer->key_size);
        for (size_t r = 0; r < chunk.rows; r++) {
            float *out = chunk.out ? chunk.out + r * stride + column : unused;
            work->cpu->kernels->delta_step(out, strip, layer->key_size, &tokens[r]);
            tokens[r].v += STRIP;
        }
    }
}

static void recur_rows(const Recurrence *work, float *state, Chunk chunk) {
    const Delta *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = layer->value_size;
    size_t stride = layer->value_heads * size;
    size_t offset = chunk.first * stride + chunk.head * size;
    chunk.out = work->out + offset;
    recur_chunk(work, state, chunk);
    for (size_t r = 0; r < chunk.rows; r++, offset += stride) {
        rms_norm(kernels, work->out + offset, work->out + offset, layer->norm, size,
                 layer->epsilon);
        kernels->gate(work->out + offset, work->gate + offset, ACTIVATION_SILU, size);
    }
}

static void recur_task(const void *context, size_t index) {
    const Recurrence *work = context;
    const Delta *layer = work->layer;
    const Run *run = &work->cpu->step.runs[index / layer->value_heads];
    size_t head = index % layer->value_heads;
    float *state = head_state(layer, run, head);
    if (run->position == 0)
        memset(state, 0, sizeof *state * layer->key_size * layer->value_size);
    recur_chunk(work, state, (Chunk){kept_drafts(layer, run), head, .rows = run->accepted});
    size_t end = run->first_row + run->rows - run->drafts;
    for (size_t r = run->first_row; r < end; r += CHUNK_ROWS)
        recur_rows(work, state,
                   (Chunk){work->inputs, head, r, .rows = min_size(CHUNK_ROWS, end - r)});
    recur_rows(work, state, (Chunk){work->inputs, head, end, run->drafts, .tentative = true});
}

/* Only once every head has caught up on the drafts before, since heads share their keys. */
static void keep_drafts_task(const void *context, size_t index) {
    const Recurrence *work = context;
    const Run *run = &work->cpu->step.runs[index];
    DeltaInputs kept = kept_drafts(work->layer, run);
    size_t first = run->first_row + run->rows - run->drafts;
    size_t channels = delta_channels(work->layer);
    size_t heads = work->layer->value_heads;
    size_t bytes = run->drafts * sizeof(float);
    memcpy((float *)kept.qkv, work->inputs.qkv + first * channels, channels * bytes);
    memcpy((float *)kept.alpha, work->inputs.alpha + first * heads, heads * bytes);
    memcpy((float *)kept.beta, work->inputs.beta + first * heads, heads * bytes);
}

void cpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta) {
    Cpu *cpu = cpu_of(b);
    Recurrence *work = &(Recurrence){cpu, layer, out, gate, {qkv, alpha, beta}};
    parallel_for(cpu->thread_pool, (size_t)cpu->step.run_count * layer->value_heads, recur_task,
                 work);
    parallel_for(cpu->thread_pool, cpu->step.run_count, keep_drafts_task, work);
}
