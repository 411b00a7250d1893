/* Launches attention, the delta rule and the selective scan. */
#include <assert.h>
#include <string.h>

#include "kernels/gpu/back/ops.h"

void gpu_rope_angles(Backend *b, float *angles, const Rope *rope) {
    Gpu *gpu = gpu_of(b);
    uint32_t pairs = rope->size / 2;
    AngleArguments arguments = {address(angles),
                                address(rope->frequencies),
                                gpu->step.step_rows,
                                gpu->step.rows,
                                pairs,
                                rope->magnitude,
                                .positions = gpu->step.positions};
    memcpy(arguments.sections, gpu->step.rope_sections, sizeof arguments.sections);
    Grid grid = {THREADS, groups_of((size_t)gpu->step.rows * pairs, THREADS), 1};
    LAUNCH(gpu, rope_angles, grid, arguments);
}

static AttentionShape attention_shape(const Gpu *gpu, const Attention *layer, uint32_t splits) {
    return (AttentionShape){
        .rows = gpu->step.rows,
        .heads = layer->heads,
        .kv_heads = layer->kv_heads,
        .head_size = layer->head_size,
        .q_stride = layer->head_size * (layer->gated ? 2 : 1),
        .splits = splits,
        .page_offset = layer->page_offset,
    };
}

void gpu_rope_store(Backend *b, const Attention *layer, float *q, float *k, float *v,
                    const float *angles) {
    Gpu *gpu = gpu_of(b);
    uint32_t head_count = (q ? layer->heads : 0) + (k ? 2 * layer->kv_heads : 0);
    Grid grid = octet_grid((size_t)gpu->step.rows * head_count);
    grid.y = grid.x < (size_t)4 * gpu->cores ? layer->head_size / SLAB : 1;
    RopeArguments arguments = {
        .shape = attention_shape(gpu, layer, (uint32_t)grid.y),
        .queries = gpu->scratch.queries,
        .q = address(q),
        .k = address(k),
        .v = address(v),
        .angles = address(angles),
        .step_rows = gpu->step.step_rows,
        .q_bias = address(layer->q_bias),
        .k_bias = address(layer->k_bias),
        .v_bias = address(layer->v_bias),
        .q_norm = address(layer->q_norm),
        .k_norm = address(layer->k_norm),
        .rope_size = layer->rope_size,
        .rope_adjacent = layer->rope_adjacent,
        .byte_cache = layer->byte_cache,
        .first_head = q ? 0 : layer->heads,
        .head_count = head_count,
        .epsilon = layer->epsilon,
        .query_scale = (float)M_LOG2E * layer->scale,
        .growth = layer->growth,
        .growth_period = layer->growth_period,
        .norms_values = layer->norms_values,
    };
    LAUNCH(gpu, rope_store, grid, arguments);
}

/* The most positions that the queries of a piece see. */
static uint32_t seen_positions(const Gpu *gpu, uint32_t window) {
    return clamped(gpu->step.longest_sequence, 0, window ? (size_t)window + PIECE_ROWS : SIZE_MAX);
}

/* In a work-group. */
static uint32_t group_queries(const Gpu *gpu, uint32_t head_size) {
    if (!gpu->matrix_units)
        return PLAIN_QUERIES;
    return head_size > MAX_HEAD_SIZE ? WIDE_HEAD_QUERIES(gpu->width) : MATRIX_QUERIES(gpu->width);
}

/* Positions are shared out until the device is full. A power of two rarely changes as a sequence
 * grows, so a recording stays good. */
static uint32_t attention_splits(const Gpu *gpu, const Attention *layer, size_t groups) {
    size_t sums = (size_t)gpu->step.rows * layer->heads * layer->head_size;
    uint32_t splits = 1;
    while (!gpu->batch_invariant && splits * ATTEND_SPAN < seen_positions(gpu, layer->window) &&
           splits * groups < gpu->cores && 2 * sums * splits <= gpu->scratch.sum_count)
        splits *= 2;
    return splits;
}

/* Over a long context, one layer's attention is too much for a submission: it then takes several
 * launches, each with some of the pieces. */
static void launch_pieces(Gpu *gpu, KernelId kernel, AttendArguments a) {
    const GpuStep *step = &gpu->step;
    size_t groups = (size_t)a.groups_per_piece * a.shape.kv_heads;
    size_t queries = groups * group_queries(gpu, a.shape.head_size);
    double each = estimated_seconds(gpu, 2.0 * (double)queries * a.shape.head_size *
                                             seen_positions(gpu, a.window));
    uint32_t most = (uint32_t)fmax(1, fmin(gpu->queue.max_seconds / each, step->piece_count));
    for (uint32_t first = 0; first < step->piece_count; first += most) {
        a.pieces = step->pieces + first * sizeof(StepRun);
        a.piece_count = clamped(step->piece_count - first, 0, most);
        queue_reserve(&gpu->queue, each * a.piece_count);
        queue_add(&gpu->queue, kernel, (Grid){THREADS, groups * a.piece_count, a.shape.splits}, &a,
                  sizeof a);
    }
}

void gpu_attend(Backend *b, const Attention *layer, float *out, const float *q) {
    Gpu *gpu = gpu_of(b);
    const GpuStep *step = &gpu->step;
    size_t queries = (size_t)clamped(step->longest_run, 1, PIECE_ROWS) * layer->heads;
    uint32_t groups_per_piece =
        groups_of(queries / layer->kv_heads, group_queries(gpu, layer->head_size));
    size_t groups = (size_t)step->piece_count * groups_per_piece * layer->kv_heads;
    size_t gate_offset = layer->gated ? layer->head_size : layer->gate_offset;
    AttendArguments arguments = {
        .shape = attention_shape(gpu, layer, attention_splits(gpu, layer, groups)),
        .queries = gpu->scratch.queries,
        .sums = gpu->scratch.sums,
        .softmax = gpu->scratch.softmax,
        .out = address(out),
        .gates = gate_offset > 0 ? address(q + gate_offset) : 0,
        .groups_per_piece = groups_per_piece,
        .with_codes = uses_dots(gpu),
        .window = layer->window,
    };
    arguments.is_whole = arguments.shape.splits == 1 && !arguments.with_codes;
    static const KernelId kernels[2][2][2] = {
        {{KERNEL_attend_plain, KERNEL_attend_matrix},
         {KERNEL_attend_bytes_plain, KERNEL_attend_bytes_matrix}},
        {{KERNEL_attend_wide_plain, KERNEL_attend_wide_matrix},
         {KERNEL_attend_wide_bytes_plain, KERNEL_attend_wide_bytes_matrix}},
    };
    bool is_wide = layer->head_size > MAX_HEAD_SIZE;
    KernelId kernel = kernels[is_wide][layer->byte_cache][gpu->matrix_units];
    bool has_few = queries <= (size_t)TOKEN_GROUP * layer->kv_heads && !gpu->batch_invariant;
    launch_pieces(gpu,
                  kernel == KERNEL_attend_matrix && has_few ? KERNEL_attend_few_matrix : kernel,
                  arguments);
    size_t slabs = (size_t)step->rows * layer->heads * layer->head_size / SLAB;
    if (!arguments.is_whole)
        LAUNCH(gpu, attend_finish, octet_grid(slabs), arguments);
}

static DeltaShape delta_shape(const Gpu *gpu, const Delta *layer) {
    size_t channels = delta_channels(layer);
    size_t state = (size_t)layer->value_heads * layer->key_size * layer->value_size;
    size_t ring_offset = layer->slot_offset + state * sizeof(float);
    return (DeltaShape){
        .rows = gpu->step.rows,
        .key_heads = layer->key_heads,
        .value_heads = layer->value_heads,
        .key_size = layer->key_size,
        .value_size = layer->value_size,
        .channels = (uint32_t)channels,
        .conv_width = layer->conv_width,
        .heads_cycle = layer->heads_cycle,
        .state_offset = layer->slot_offset,
        .ring_offset = ring_offset,
        .drafts_offset = ring_offset + delta_ring_rows(layer) * channels * sizeof(float),
    };
}

/* The delta rule's kernels convolve: in chunks, or into `out`. */
void gpu_convolve(Backend *b, const Delta *layer, float *out, const float *in) {
    (void)layer;
    gpu_of(b)->convolved = address(out);
    gpu_of(b)->unconvolved = address(in);
}

static bool suits_chunks(const Gpu *gpu, const Delta *layer) {
    return gpu->matrix_units && !gpu->batch_invariant && layer->key_size <= CHUNK_HEAD_SIZE &&
           layer->value_size <= CHUNK_HEAD_SIZE && layer->conv_width <= CHUNK_TAPS &&
           layer->value_heads <= CHUNK_SHARING * layer->key_heads;
}

static void launch_recur(Gpu *gpu, DeltaArguments a, Address runs, uint32_t count) {
    a.runs = runs;
    Grid grid = {RECUR_THREADS(a.shape.key_size), a.shape.value_heads * a.shape.value_size / SLAB,
                 count};
    queue_add(&gpu->queue,
              a.shape.key_size <= RECUR_SHORT_KEYS ? KERNEL_recur : KERNEL_recur_long_keys, grid,
              &a, sizeof a);
}

static void launch_turns(Gpu *gpu, DeltaArguments a, Address runs, uint32_t count, uint32_t rows) {
    uint32_t threads = a.shape.channels / 4 + a.shape.value_heads;
    LAUNCH(gpu, prepare_turns, ((Grid){THREADS, groups_of(threads, THREADS), rows}), a);
    launch_recur(gpu, a, runs, count);
    LAUNCH(gpu, finish_turns, ((Grid){HEAD_THREADS, (size_t)2 * a.shape.value_heads, rows}), a);
}

void gpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta) {
    Gpu *gpu = gpu_of(b);
    assert(address(qkv) == gpu->convolved);
    const GpuStep *step = &gpu->step;
    DeltaArguments a = {
        .shape = delta_shape(gpu, layer),
        .out = address(out),
        .in = gpu->unconvolved,
        .gate = address(gate),
        .alpha = address(alpha),
        .beta = address(beta),
        .conv = address(layer->conv),
        .decay = address(layer->decay),
        .dt_bias = address(layer->dt_bias),
        .norm = address(layer->norm),
        .sums = gpu->scratch.sums,
        .key_chunks = gpu->scratch.key_chunks,
        .value_chunks = gpu->scratch.value_chunks,
        .step_rows = step->step_rows,
        .convolved = address(qkv),
        .notes = gpu->scratch.queries,
        .epsilon = layer->epsilon,
        .with_codes = uses_dots(gpu),
        .follows_scan = step->chunk_count > 0 && suits_chunks(gpu, layer),
    };
    if (a.follows_scan) {
        launch_recur(gpu, a, step->resumed, step->resumed_count);
        a.runs = step->chunks;
        LAUNCH(gpu, prepare_chunks_matrix, ((Grid){THREADS, layer->key_heads, step->chunk_count}),
               a);
        a.runs = step->chunked;
        LAUNCH(gpu, scan_chunks_matrix,
               ((Grid){CHUNK_HEAD_SIZE, layer->value_heads, step->chunked_count}), a);
        a.turn_rows = step->rest_rows;
        launch_turns(gpu, a, step->rests, step->rest_count, step->rest_row_count);
    } else {
        launch_turns(gpu, a, step->runs, step->run_count, step->rows);
    }
    a.runs = step->runs;
    if (step->longest_run > MAX_DRAFTS)
        LAUNCH(gpu, keep_taps,
               ((Grid){THREADS, groups_of(a.shape.channels / 4, THREADS), step->run_count}), a);
}

void gpu_selective_scan(Backend *b, const Delta *layer, float *out, float *prepared,
                        const float *in, const float *gate, const float *steps) {
    Gpu *gpu = gpu_of(b);
    const GpuStep *step = &gpu->step;
    ScanArguments a = {
        .delta = {.shape = delta_shape(gpu, layer),
                  .out = address(out),
                  .in = address(in),
                  .gate = address(gate),
                  .alpha = address(steps),
                  .conv = address(layer->conv),
                  .decay = address(layer->decay),
                  .dt_bias = address(layer->dt_bias),
                  .norm = address(layer->norm),
                  .runs = step->runs,
                  .sums = gpu->scratch.sums,
                  .epsilon = layer->epsilon,
                  .with_codes = uses_dots(gpu)},
        .prepared = address(prepared),
        .step_rows = step->step_rows,
        .conv_bias = address(layer->conv_bias),
        .skip = address(layer->skip),
    };
    LAUNCH(gpu, prepare_scan,
           ((Grid){THREADS, groups_of(scan_row_floats(layer) / 4, THREADS), step->rows}), a);
    LAUNCH(gpu, scan_slabs, ((Grid){SCAN_THREADS, scan_columns(layer) / SLAB, step->run_count}), a);
    LAUNCH(gpu, finish_scan, ((Grid){SCAN_THREADS, layer->key_heads, step->rows}), a);
}
