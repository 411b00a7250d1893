/* Mamba-2 layers: the causal convolution, the selective scan and the gated norm. A task of the scan
 * takes a strip of columns through a whole run, with its state in the L1 cache.
 *
 * A layer's share of a slot is the state, float[columns / STRIP][key_size][STRIP], then the
 * convolution's last inputs, float[ring rows][channels], position p in row p % ring rows, and then
 * the last run's drafts as prepared rows. A run at position 0 reads none of it. */
#include <stdalign.h>
#include <string.h>

#include "kernels/cpu/ops.h"

enum { ROWS_AHEAD = 2 }; /* that are prefetched */

typedef struct {
    const Cpu *cpu;
    const Delta *layer;
    float *out, *prepared;
    const float *in, *gate, *steps;
} Scan;

static float *slot_state(const Delta *layer, const Run *run) {
    return (void *)(run->slot + layer->slot_offset);
}

/* Row delta_ring_rows is where the drafts start. */
static float *ring_row(const Delta *layer, const Run *run, size_t row) {
    return slot_state(layer, run) + scan_columns(layer) * layer->key_size +
           row * delta_channels(layer);
}

static float *kept_draft(const Delta *layer, const Run *run, size_t draft) {
    return ring_row(layer, run, delta_ring_rows(layer)) + draft * scan_row_floats(layer);
}

static void prepare_task(const void *context, size_t row) {
    const Scan *work = context;
    const Delta *layer = work->layer;
    const Run *run = &work->cpu->step.runs[work->cpu->row_runs[row]];
    const size_t channels = delta_channels(layer), position = row_position(work->cpu, row);
    const size_t width = min_size(layer->conv_width, position + 1);
    const float *taps[MAX_CONV_WIDTH];
    for (size_t back = 0; back < width; back++)
        taps[width - 1 - back] =
            back <= row - run->first_row
                ? work->in + (row - back) * channels
                : ring_row(layer, run, (position - back) % delta_ring_rows(layer));
    float *out = work->prepared + row * scan_row_floats(layer);
    work->cpu->kernels->convolve(out, taps, width,
                                 layer->conv + (layer->conv_width - width) * channels, channels,
                                 layer->conv_bias, channels);

    float *gates = out + channels;
    for (size_t head = 0; head < layer->value_heads; head++) {
        float step = softplus(work->steps[row * layer->value_heads + head] + layer->dt_bias[head]);
        float decay = float_exp(layer->decay[head] * step);
        for (size_t column = 0; column < layer->value_size; column += SCAN_UNIT) {
            *gates++ = step;
            *gates++ = decay;
        }
    }
}

static ScanToken strip_token(const Delta *layer, const float *prepared, size_t column) {
    const size_t columns = scan_columns(layer), keys = (size_t)layer->key_heads * layer->key_size;
    const float *b = prepared + columns + column / (columns / layer->key_heads) * layer->key_size;
    return (ScanToken){prepared + column, b, b + keys,
                       prepared + delta_channels(layer) + column / SCAN_UNIT * 2};
}

static void scan_task(const void *context, size_t index) {
    const Scan *work = context;
    const Delta *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    const size_t columns = scan_columns(layer), size = layer->key_size;
    const size_t column = index * STRIP % columns, stride = scan_row_floats(layer);
    const Run *run = &work->cpu->step.runs[index * STRIP / columns];
    alignas(64) float copy[MAX_SCAN_KEYS * STRIP];
    float *state = slot_state(layer, run) + column * size;
    if (run->position == 0)
        memset(state, 0, sizeof *state * size * STRIP);
    for (size_t draft = 0; draft < run->accepted; draft++) {
        ScanToken token = strip_token(layer, kept_draft(layer, run, draft), column);
        kernels->scan_step(copy, state, size, &token);
    }
    ScanToken first = strip_token(layer, work->prepared + run->first_row * stride, column);
    float *out = work->out + run->first_row * columns + column;
    for (size_t r = 0; r < run->rows; r++) {
        if (r == run->rows - run->drafts)
            state = memcpy(copy, state, sizeof *state * size * STRIP);
        size_t at = r * stride, later = min_size(r + ROWS_AHEAD, run->rows - 1);
        prefetch_floats(first.x + later * stride, STRIP);
        prefetch_floats(first.b + later * stride, size);
        prefetch_floats(first.c + later * stride, size);
        prefetch_floats(first.gates + later * stride, 1);
        prefetch_floats(out + later * columns, STRIP);
        ScanToken token = {first.x + at, first.b + at, first.c + at, first.gates + at};
        kernels->scan_step(out + r * columns, state, size, &token);
    }
}

/* Gates and norms a row. By now nothing reads the slot's ring or drafts, so the row enters them. */
static void finish_task(const void *context, size_t row) {
    const Scan *work = context;
    const Delta *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    const size_t columns = scan_columns(layer), group = columns / layer->key_heads;
    const float *prepared = work->prepared + row * scan_row_floats(layer);
    float *out = work->out + row * columns;
    for (size_t head = 0, at = 0; head < layer->value_heads; head++, at += layer->value_size)
        add_scaled(out + at, prepared + at, layer->skip[head], layer->value_size);
    kernels->gate(out, work->gate + row * columns, ACTIVATION_SILU, columns);
    for (size_t at = 0; at < columns; at += group)
        rms_norm(kernels, out + at, out + at, layer->norm + at, group, layer->epsilon);

    const Run *run = &work->cpu->step.runs[work->cpu->row_runs[row]];
    const size_t after = run->first_row + run->rows - 1 - row, channels = delta_channels(layer);
    if (after < layer->conv_width - 1 + run->drafts)
        memcpy(ring_row(layer, run, row_position(work->cpu, row) % delta_ring_rows(layer)),
               work->in + row * channels, channels * sizeof *out);
    if (after < run->drafts)
        memcpy(kept_draft(layer, run, run->drafts - 1 - after), prepared,
               scan_row_floats(layer) * sizeof *out);
}

void cpu_selective_scan(Backend *b, const Delta *layer, float *out, float *prepared,
                        const float *in, const float *gate, const float *steps) {
    Cpu *cpu = cpu_of(b);
    Scan *work = &(Scan){cpu, layer, .in = in, .gate = gate, .steps = steps};
    work->out = out;
    work->prepared = prepared;
    parallel_for(cpu->thread_pool, cpu->step.rows, prepare_task, work);
    parallel_for(cpu->thread_pool, cpu->step.run_count * scan_columns(layer) / STRIP, scan_task,
                 work);
    parallel_for(cpu->thread_pool, cpu->step.rows, finish_task, work);
}
