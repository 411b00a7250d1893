/* Gated delta rule layers. A task takes one value head of one run through the causal convolution,
 * the recurrence and the gated norm, a chunk of rows at a time.
 *
 * Chunks start at multiples of DELTA_CHUNK positions, and the state S changes only when one ends.
 * Till then each row's key k, update u and decay are pending. With D(j, t) for the product of the
 * decays after row j up to row t, and D(t) for that of all up to t,
 *
 *     u[t]   = beta[t] * (v[t] - D(t) k[t] S - the sum over j < t of D(j, t) (k[t] . k[j]) u[j])
 *     out[t] = D(t) q[t] S + the sum over j <= t of D(j, t) (q[t] . k[j]) u[j]
 *
 * So the state meets many rows in one product, and most decoding steps only read it.
 *
 * A layer's share of a slot is the state, float[value_heads][value_size / STRIP][key_size][STRIP],
 * then the convolution's last inputs, float[ring rows][channels], position p in row p % ring rows,
 * and then each head's Pending. A run at position 0 reads none of it, so slots are reused as they
 * are. */
#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/ops.h"

typedef struct {
    float decay, beta;
} Gates;

typedef struct {
    Gates drafts[MAX_DRAFTS]; /* of the last run; their other inputs are in the ring */
    float decays[16];         /* a cache line, for DELTA_CHUNK */
    float rows[];             /* keys [DELTA_CHUNK][key_size], updates [DELTA_CHUNK][value_size] */
} Pending;

static_assert(sizeof(Pending) / sizeof(float) <= (size_t)(MAX_DRAFTS - DELTA_CHUNK) * 2 * STRIP,
              "the room that delta_slot_bytes gives to drafts holds a Pending for each head");

/* A thread's own memory. */
typedef struct {
    alignas(64) float queries[DELTA_CHUNK][MAX_HEAD_SIZE], values[DELTA_CHUNK][MAX_HEAD_SIZE];
    float recalled[2 * DELTA_CHUNK * MAX_HEAD_SIZE]; /* [rows][k S, q S][value_size] */
    /* In place of the slot's, once a chunk has ended among the drafts. */
    float state[MAX_HEAD_SIZE * MAX_HEAD_SIZE];
    float decays[16], keys[DELTA_CHUNK * MAX_HEAD_SIZE], updates[DELTA_CHUNK * MAX_HEAD_SIZE];
} Scratch;

size_t delta_scratch_bytes(void) {
    return sizeof(Scratch);
}

/* One call of the `delta_rule` operation. */
typedef struct {
    const Cpu *cpu;
    const Delta *layer;
    float *out;
    const float *in; /* [rows][channels], before the convolution */
    const float *gate, *alpha, *beta;
    atomic_size_t *next; /* task */
} Recurrence;

static float *head_state(const Delta *layer, const Run *run, size_t head) {
    float *states = (void *)(run->slot + layer->slot_offset);
    return states + head * layer->key_size * layer->value_size;
}

static float *ring_row(const Delta *layer, const Run *run, size_t position) {
    return head_state(layer, run, layer->value_heads) +
           position % delta_ring_rows(layer) * delta_channels(layer);
}

static Pending *head_pending(const Delta *layer, const Run *run, size_t head) {
    size_t floats = sizeof(Pending) / sizeof(float) +
                    (size_t)DELTA_CHUNK * (layer->key_size + layer->value_size);
    return (void *)(ring_row(layer, run, 0) + delta_ring_rows(layer) * delta_channels(layer) +
                    head * floats);
}

/* A task, and the rows of a chunk that it has reached. */
typedef struct {
    const Recurrence *work;
    const Run *run;
    Scratch *scratch;
    size_t head;
    float *state, *decays, *keys, *updates;
    size_t start;      /* the chunk's position */
    size_t first, end; /* in the chunk */
} Chunk;

/* Of a position in the run. */
static size_t step_row(const Run *run, size_t position) {
    return run->first_row + position - run->position;
}

/* Writes `size` channels of the rows to out [DELTA_CHUNK][stride], and prefetches the next chunk's.
 */
static void convolve_rows(const Chunk *chunk, float *out, size_t stride, size_t channel,
                          size_t size) {
    static const float ZEROS[MAX_HEAD_SIZE];
    const Recurrence *work = chunk->work;
    const Delta *layer = work->layer;
    const Run *run = chunk->run;
    const size_t kept = layer->conv_width - 1, channels = delta_channels(layer);
    const float *taps[MAX_CONV_WIDTH + DELTA_CHUNK];
    for (size_t t = chunk->first; t < chunk->end + kept; t++) {
        size_t position = chunk->start + t - kept;
        taps[t] = chunk->start + t < kept ? ZEROS
                  : position < run->position
                      ? ring_row(layer, run, position) + channel
                      : work->in + step_row(run, position) * channels + channel;
    }
    for (size_t t = chunk->first; t < chunk->end; t++) {
        size_t later = chunk->start + t + DELTA_CHUNK;
        if (later >= run->position && later < run->position + run->rows)
            prefetch_floats(work->in + step_row(run, later) * channels + channel, size);
        work->cpu->kernels->convolve(out + t * stride, taps + t, layer->conv_width,
                                     layer->conv + channel, channels, NULL, size);
    }
}

static void scale_rows_to(const Chunk *chunk, float *rows, size_t stride, float length) {
    const CpuKernels *kernels = chunk->work->cpu->kernels;
    const size_t size = chunk->work->layer->key_size;
    float factors[DELTA_CHUNK];
    for (size_t t = chunk->first; t < chunk->end; t++)
        factors[t] = length / sqrtf(kernels->sum_squares(rows + t * stride, size) + 1e-6F);
    for (size_t t = chunk->first; t < chunk->end; t++)
        kernels->scale(rows + t * stride, rows + t * stride, factors[t], NULL, size);
}

static void convolve_chunk(const Chunk *chunk) {
    const Delta *layer = chunk->work->layer;
    const size_t size = layer->key_size, keys = layer->key_heads * size;
    size_t key_head = layer->heads_cycle ? chunk->head % layer->key_heads
                                         : chunk->head / (layer->value_heads / layer->key_heads);
    convolve_rows(chunk, *chunk->scratch->queries, MAX_HEAD_SIZE, key_head * size, size);
    scale_rows_to(chunk, *chunk->scratch->queries, MAX_HEAD_SIZE, 1 / sqrtf((float)size));
    convolve_rows(chunk, chunk->keys, size, keys + key_head * size, size);
    scale_rows_to(chunk, chunk->keys, size, 1);
    convolve_rows(chunk, *chunk->scratch->values, MAX_HEAD_SIZE,
                  2 * keys + chunk->head * layer->value_size, layer->value_size);
}

/* The accepted drafts come before the run's own, and so are read before those replace them. */
static Gates row_gates(const Chunk *chunk, size_t position) {
    const Recurrence *work = chunk->work;
    const Delta *layer = work->layer;
    const Run *run = chunk->run;
    Gates *drafts = head_pending(layer, run, chunk->head)->drafts;
    if (position < run->position)
        return drafts[position + run->accepted - run->position];
    size_t at = step_row(run, position) * layer->value_heads + chunk->head;
    float step = work->alpha[at] + layer->dt_bias[chunk->head];
    Gates gates = {float_exp(layer->decay[chunk->head] * softplus(step)), sigmoid(work->beta[at])};
    size_t first_draft = run->position + run->rows - run->drafts;
    if (position >= first_draft)
        drafts[position - first_draft] = gates;
    return gates;
}

static float *recalled(const Chunk *chunk, size_t t, bool by_query) {
    return chunk->scratch->recalled + (2 * t + by_query) * chunk->work->layer->value_size;
}

/* Where the head's part of a row lies in the output, and in its gate. */
static size_t output_offset(const Chunk *chunk, size_t position) {
    const Delta *layer = chunk->work->layer;
    return (step_row(chunk->run, position) * layer->value_heads + chunk->head) * layer->value_size;
}

/* Multiplies the rows' keys and queries by the state. */
static void recall(const Chunk *chunk) {
    const Delta *layer = chunk->work->layer;
    const size_t rows = 2 * (chunk->end - chunk->first);
    const float *in[2 * DELTA_CHUNK];
    for (size_t t = chunk->first; t < chunk->end; t++) {
        in[2 * t] = chunk->keys + t * layer->key_size;
        in[2 * t + 1] = chunk->scratch->queries[t];
    }
    float *out = recalled(chunk, chunk->first, false);
    memset(out, 0, rows * layer->value_size * sizeof *out);
    for (size_t c = 0; c < layer->value_size; c += STRIP)
        chunk->work->cpu->kernels->multiply_floats(&(StripProduct){out + c, layer->value_size,
                                                                   in + 2 * chunk->first, 0, rows,
                                                                   .depth = layer->key_size},
                                                   chunk->state + c * layer->key_size);
}

/* Writes D(j, t) for each j up to t, and returns D(t). */
static float multiply_decays(float *out, const float *decays, size_t t) {
    float product = 1;
    for (size_t j = t + 1; j-- > 0;) {
        out[j] = product;
        product *= decays[j];
    }
    return product;
}

/* Finds u[t], and writes out[t] over q[t] S. */
static void solve_row(const Chunk *chunk, size_t t, float beta) {
    const Delta *layer = chunk->work->layer;
    const CpuKernels *kernels = chunk->work->cpu->kernels;
    const size_t size = layer->key_size;
    float decays[DELTA_CHUNK], weights[2 + DELTA_CHUNK];
    const float *terms[2 + DELTA_CHUNK] = {chunk->scratch->values[t], recalled(chunk, t, false)};
    const float whole = multiply_decays(decays, chunk->decays, t);
    for (size_t j = 0; j <= t; j++)
        terms[2 + j] = chunk->updates + j * layer->value_size;

    kernels->dots(weights + 2, chunk->keys + t * size, chunk->keys, t, size);
    weights[0] = beta;
    weights[1] = -beta * whole;
    for (size_t j = 0; j < t; j++)
        weights[2 + j] *= -beta * decays[j];
    kernels->combine(chunk->updates + t * layer->value_size, terms, weights, 2 + t,
                     layer->value_size);

    kernels->dots(weights + 2, chunk->scratch->queries[t], chunk->keys, t + 1, size);
    terms[1] = recalled(chunk, t, true);
    weights[1] = whole;
    for (size_t j = 0; j <= t; j++)
        weights[2 + j] *= decays[j];
    kernels->combine(recalled(chunk, t, true), terms + 1, weights + 1, 2 + t, layer->value_size);
}

/* In the output itself, the gate would wait for the stores of the norm. */
static void write_row(const Chunk *chunk, size_t t) {
    const Recurrence *work = chunk->work;
    const Delta *layer = work->layer;
    const size_t at = output_offset(chunk, chunk->start + t);
    float *row = recalled(chunk, t, true);
    rms_norm(work->cpu->kernels, row, row, layer->norm, layer->value_size, layer->epsilon);
    work->cpu->kernels->gate(row, work->gate + at, ACTIVATION_SILU, layer->value_size);
    memcpy(work->out + at, row, layer->value_size * sizeof *row);
}

static void recur_rows(const Chunk *chunk) {
    const Recurrence *work = chunk->work;
    const Run *run = chunk->run;
    float betas[DELTA_CHUNK];
    for (size_t t = chunk->first; t < chunk->end; t++) {
        Gates gates = row_gates(chunk, chunk->start + t);
        chunk->decays[t] = gates.decay;
        betas[t] = gates.beta;
    }
    convolve_chunk(chunk);
    recall(chunk);
    for (size_t t = chunk->first; t < chunk->end; t++) {
        size_t later = chunk->start + t + DELTA_CHUNK;
        if (later >= run->position && later < run->position + run->rows) {
            prefetch_floats(work->gate + output_offset(chunk, later), work->layer->value_size);
            prefetch_floats(work->out + output_offset(chunk, later), work->layer->value_size);
        }
        solve_row(chunk, t, betas[t]);
    }
    for (size_t t = chunk->first; t < chunk->end; t++)
        if (chunk->start + t >= run->position)
            write_row(chunk, t);
}

/* Writes the state after a whole chunk to `out`. */
static void end_chunk(const Chunk *chunk, float *out) {
    const Delta *layer = chunk->work->layer;
    StateUpdate update = {chunk->keys, layer->key_size, .value_stride = layer->value_size};
    update.decay = multiply_decays(update.weights, chunk->decays, DELTA_CHUNK - 1);
    for (size_t c = 0; c < layer->value_size; c += STRIP)
        chunk->work->cpu->kernels->update_state(out + c * layer->key_size,
                                                chunk->state + c * layer->key_size,
                                                chunk->updates + c, &update);
}

/* The slot stops before the drafts. What they add to its pending rows does not count. */
static void recur_head(const Recurrence *work, const Run *run, size_t head, Scratch *scratch) {
    const Delta *layer = work->layer;
    const size_t begin = run->position - run->accepted, end = run->position + run->rows;
    Pending *pending = head_pending(layer, run, head);
    Chunk chunk = {work,
                   run,
                   scratch,
                   head,
                   head_state(layer, run, head),
                   pending->decays,
                   pending->rows,
                   pending->rows + (size_t)DELTA_CHUNK * layer->key_size,
                   .start = begin - begin % DELTA_CHUNK,
                   .first = begin % DELTA_CHUNK};
    if (begin == 0)
        memset(chunk.state, 0, sizeof(float) * layer->key_size * layer->value_size);
    for (; chunk.start < end; chunk.start += DELTA_CHUNK, chunk.first = 0) {
        chunk.end = min_size(DELTA_CHUNK, end - chunk.start);
        recur_rows(&chunk);
        if (chunk.start + DELTA_CHUNK <= end - run->drafts) {
            end_chunk(&chunk, chunk.state);
        } else if (chunk.start + DELTA_CHUNK < end) {
            end_chunk(&chunk, scratch->state);
            chunk.state = scratch->state;
            chunk.decays = scratch->decays;
            chunk.keys = scratch->keys;
            chunk.updates = scratch->updates;
        }
    }
}

static void take_heads(const void *context, size_t thread) {
    const Recurrence *work = context;
    const size_t heads = work->layer->value_heads;
    for (size_t i; (i = (*work->next)++) < work->cpu->step.run_count * heads;)
        recur_head(work, &work->cpu->step.runs[i / heads], i % heads,
                   thread_scratch(work->cpu, thread));
}

enum { RING_PARTS = 8 }; /* of the channels, which are a multiple of STRIP */

/* Heads share their keys, so the ring may change only once all have read it. */
static void keep_inputs(const void *context, size_t index) {
    const Recurrence *work = context;
    const Delta *layer = work->layer;
    const Run *run = &work->cpu->step.runs[index / RING_PARTS];
    const size_t channels = delta_channels(layer), size = channels / RING_PARTS;
    const size_t channel = index % RING_PARTS * size, end = run->position + run->rows;
    for (size_t p = end - min_size(layer->conv_width - 1 + run->drafts, run->rows); p < end; p++)
        memcpy(ring_row(layer, run, p) + channel, work->in + step_row(run, p) * channels + channel,
               size * sizeof(float));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the operation's signature. */
void cpu_convolve(Backend *b, const Delta *layer, float *out, const float *in) {
    (void)layer, (void)out;
    cpu_of(b)->unconvolved = in;
}

void cpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta) {
    (void)qkv;
    Cpu *cpu = cpu_of(b);
    atomic_size_t next = 0;
    Recurrence *work = &(Recurrence){cpu, layer, out, cpu->unconvolved, gate, alpha, beta, &next};
    parallel_for(cpu->thread_pool, (size_t)cpu->threads, take_heads, work);
    parallel_for(cpu->thread_pool, (size_t)cpu->step.run_count * RING_PARTS, keep_inputs, work);
}
