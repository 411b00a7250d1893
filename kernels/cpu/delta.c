/* Gated delta rule layers: the causal convolution and the recurrence. A task takes one head,
 * or some of its value columns if there are few heads for the threads.
 *
 * A layer's share of a slot is the state, float[value_heads][value_size / STRIP][key_size][STRIP],
 * then the convolution's last inputs, float[ring rows][channels], position p in row p % ring rows,
 * and then the last run's drafts as a DeltaInputs. A run at position 0 reads none of it, so slots
 * are reused as they are. */
#include <stdalign.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/ops.h"

enum { ROWS_AHEAD = 4 }; /* that are prefetched */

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
        size_t ahead = min_size(ROWS_AHEAD, run->rows - 1 - r);
        prefetch_floats(in + (r + ahead) * channels, size);
        prefetch_floats(out + ahead * channels, size);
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
    size_t parts; /* of a head's value columns */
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
    float softplus = step > 20 ? step : float_log1p(float_exp(step));
    return (DeltaToken){
        .q = channels + key_head * layer->key_size,
        .k = channels + keys + key_head * layer->key_size,
        .v = channels + 2 * keys + head * layer->value_size,
        .decay = float_exp(layer->decay[head] * softplus),
        .beta = sigmoid(inputs.beta[row * layer->value_heads + head]),
    };
}

/* Up to CHUNK_ROWS rows, for some value columns of one head. */
typedef struct {
    DeltaInputs inputs;
    size_t head, column, columns, first, rows;
    size_t later; /* rows that follow in the inputs */
    float *out;   /* of row 0; NULL if only the state is wanted */
    bool tentative;
} Chunk;

/* Rows of the inputs are a multiple of 4 KiB apart, so the L1 cache could hold only a few. */
static void gather_tokens(const Delta *layer, Chunk chunk, DeltaToken *tokens, float *room) {
    size_t size = layer->key_size;
    for (size_t r = 0; r < chunk.rows; r++, room += 2 * size) {
        tokens[r] = head_token(layer, chunk.inputs, chunk.first + r, chunk.head);
        tokens[r].q = memcpy(room, tokens[r].q, size * sizeof *room);
        tokens[r].k = memcpy(room + size, tokens[r].k, size * sizeof *room);
    }
}

static void recur_chunk(const Recurrence *work, float *state, Chunk chunk) {
    if (chunk.rows == 0)
        return;
    const Delta *layer = work->layer;
    const size_t stride = (size_t)layer->value_heads * layer->value_size;
    const size_t channels = delta_channels(layer), size = layer->key_size;
    alignas(64) float copy[MAX_HEAD_SIZE * STRIP], room[CHUNK_ROWS * 2 * MAX_HEAD_SIZE];
    float unused[STRIP];
    DeltaToken tokens[CHUNK_ROWS];
    gather_tokens(layer, chunk, tokens, room);
    const DeltaToken start = head_token(layer, chunk.inputs, chunk.first, chunk.head);
    const size_t share = ceil_div(size, chunk.columns) * STRIP; /* of a key, for each strip */
    for (size_t c = 0; c < chunk.columns; c += STRIP) {
        size_t column = chunk.column + c, fetched = min_size(c / STRIP * share, size - share);
        float *strip = state + column * size;
        if (chunk.tentative)
            strip = memcpy(copy, strip, sizeof *strip * STRIP * size);
        for (size_t r = 0; r < chunk.rows; r++) {
            float *out = chunk.out ? chunk.out + (chunk.first + r) * stride + column : unused;
            if (r < chunk.later) { /* the next chunk */
                size_t ahead = (chunk.rows + r) * channels;
                prefetch_floats(start.q + ahead + fetched, share);
                prefetch_floats(start.k + ahead + fetched, share);
                prefetch_floats(start.v + ahead + column, STRIP);
                prefetch_floats(out + chunk.rows * stride, STRIP);
            }
            DeltaToken token = tokens[r];
            token.v += column;
            work->cpu->kernels->delta_step(out, strip, size, &token);
        }
    }
}

static void recur_task(const void *context, size_t index) {
    const Recurrence *work = context;
    const Delta *layer = work->layer;
    const Run *run = &work->cpu->step.runs[index / work->parts / layer->value_heads];
    size_t head = index / work->parts % layer->value_heads,
           columns = layer->value_size / work->parts;
    float *state = head_state(layer, run, head);
    Chunk chunk = {kept_drafts(layer, run), head, index % work->parts * columns, columns,
                   .rows = run->accepted};
    if (run->position == 0)
        memset(state + chunk.column * layer->key_size, 0,
               sizeof *state * layer->key_size * columns);
    recur_chunk(work, state, chunk);
    chunk.inputs = work->inputs;
    chunk.out = work->out + head * layer->value_size;
    size_t end = run->first_row + run->rows - run->drafts;
    for (chunk.first = run->first_row; chunk.first < end; chunk.first += chunk.rows) {
        chunk.rows = min_size(CHUNK_ROWS, end - chunk.first);
        chunk.later = end - chunk.first - chunk.rows;
        recur_chunk(work, state, chunk);
    }
    chunk.rows = run->drafts;
    chunk.tentative = true;
    recur_chunk(work, state, chunk);
}

/* Norms and gates a row, and keeps its inputs if it is a draft. That is safe only once every head
 * has caught up on the drafts before, since heads share their keys. */
static void finish_task(const void *context, size_t row) {
    const Recurrence *work = context;
    const Delta *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    const size_t heads = layer->value_heads, size = layer->value_size;
    float *out = work->out + row * heads * size;
    for (size_t h = 0; h < heads; h++)
        rms_norm(kernels, out + h * size, out + h * size, layer->norm, size, layer->epsilon);
    kernels->gate(out, work->gate + row * heads * size, ACTIVATION_SILU, heads * size);

    const Run *run = &work->cpu->step.runs[work->cpu->row_runs[row]];
    size_t first = run->first_row + run->rows - run->drafts, channels = delta_channels(layer);
    if (row < first)
        return;
    DeltaInputs kept = kept_drafts(layer, run), in = work->inputs;
    size_t draft = row - first;
    memcpy((float *)kept.qkv + draft * channels, in.qkv + row * channels, channels * sizeof(float));
    memcpy((float *)kept.alpha + draft * heads, in.alpha + row * heads, heads * sizeof(float));
    memcpy((float *)kept.beta + draft * heads, in.beta + row * heads, heads * sizeof(float));
}

void cpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta) {
    enum { TASKS_PER_THREAD = 6 }; /* so that a slow core's last one holds nobody up for long */
    Cpu *cpu = cpu_of(b);
    size_t parts = 1;
    /* A prompt's run outweighs all others, so they do not count. */
    while (layer->value_heads * parts < (size_t)cpu->threads * TASKS_PER_THREAD &&
           layer->value_size % (2 * parts * STRIP) == 0)
        parts *= 2;
    Recurrence *work = &(Recurrence){cpu, layer, out, gate, {qkv, alpha, beta}, parts};
    parallel_for(cpu->thread_pool, parts * cpu->step.run_count * layer->value_heads, recur_task,
                 work);
    parallel_for(cpu->thread_pool, cpu->step.rows, finish_task, work);
}
