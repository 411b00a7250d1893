/* The attention of prompts on a matrix unit.
 *
 * Bfloats alone would be eight times as coarse as the cache's halves, so both products take split
 * values. Many queries share the splitting of each page. */
#include <stdatomic.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/pages.h"
#include "kernels/cpu/unit.h"

enum {
    MAX_QUERIES = 8 * GROUP_ROWS,
    SPAN = 8 * PAGE_TOKENS, /* positions between rescalings; spans start at multiples of this */
    PADDING = 16,           /* floats, which spread a group's rows over the sets of the L1 cache */
};

typedef struct {
    const Cpu *cpu;
    const Attention *layer;
    float *out;
    const float *q;
    size_t queries_per_task, tasks_per_head;
    atomic_size_t *next_task;
} Attending;

/* Queries of one sequence and KV head, by rising position, with their running softmax. */
typedef struct {
    const Run *run;
    size_t kv_head, count;
    size_t begins[MAX_QUERIES], ends[MAX_QUERIES]; /* of the positions that each may see */
    float largest[MAX_QUERIES], totals[MAX_QUERIES];
    SplitSquare squares[MAX_WIDE_HEAD_SIZE / STRIP];
    SplitStep vectors[MAX_QUERIES / GROUP_ROWS * MAX_WIDE_HEAD_SIZE / STRIP];
    SplitStep weights[MAX_QUERIES / GROUP_ROWS * SPAN / STRIP];
    float scores[MAX_QUERIES][SPAN + PADDING];
    float sums[MAX_QUERIES * (MAX_WIDE_HEAD_SIZE + PADDING)]; /* [count][head_size + PADDING] */
} Queries;

size_t unit_attention_bytes(void) {
    return sizeof(Queries);
}

/* Of a page's keys or values: the 32 strips with this index, of which `depth` are written. */
static void split_square(const Attending *work, SplitSquare *out, const void *page, size_t index,
                         size_t depth, bool are_keys) {
    const CpuKernels *kernels = work->cpu->kernels;
    if (!work->layer->byte_cache) {
        kernels->matrix_unit->split_strips(out, (const Half *)page + index * STRIP * STRIP, depth);
        return;
    }
    alignas(64) float floats[STRIP * STRIP];
    alignas(64) Half halves[STRIP * STRIP];
    kernels->expand(floats, (const ByteSquare *)page + index, are_keys);
    kernels->to_halves(halves, floats, (size_t)STRIP * STRIP);
    kernels->matrix_unit->split_strips(out, halves, depth);
}

/* Turns the scores of `pages` from position `first` into weights. Hidden positions get exactly 0.
 */
static void weigh(const Attending *work, Queries *queries, size_t i, size_t first, size_t pages) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size, count = pages * PAGE_TOKENS;
    float *scores = queries->scores[i], *sums = queries->sums + i * (size + PADDING);
    size_t begin = max_size(queries->begins[i], first) - first;
    size_t end = min_size(max_size(queries->ends[i], first) - first, count);
    if (begin < end) {
        for (size_t p = 0; p < begin; p++)
            scores[p] = -INFINITY;
        for (size_t p = end; p < count; p++)
            scores[p] = -INFINITY;
        float largest = kernels->max(scores, count);
        if (largest > queries->largest[i]) {
            float factor = float_exp(queries->largest[i] - largest);
            kernels->scale(sums, sums, factor, NULL, size);
            queries->totals[i] *= factor;
            queries->largest[i] = largest;
        }
        queries->totals[i] += kernels->exp_sum(scores, scores, queries->largest[i], count);
    } else {
        memset(scores, 0, count * sizeof *scores);
    }
    kernels->matrix_unit->split_row(queries->weights + i / GROUP_ROWS * pages, i % GROUP_ROWS,
                                    scores, count);
}

/* `first` starts a page. */
static void attend_span(const Attending *work, Queries *queries, size_t first, size_t end) {
    const Attention *layer = work->layer;
    const MatrixUnit *unit = work->cpu->kernels->matrix_unit;
    size_t steps = layer->head_size / STRIP, pages = ceil_div(end - first, PAGE_TOKENS);
    size_t groups = ceil_div(queries->count, GROUP_ROWS);
    for (size_t p = first; p < end; p += PAGE_TOKENS) {
        const void *keys = page_keys(layer, queries->run, p, queries->kv_head);
        for (size_t s = 0; s < steps; s++)
            split_square(work, &queries->squares[s], keys, s, STRIP, true);
        SplitProduct scores = {&queries->scores[0][p - first], groups, steps, SPAN + PADDING,
                               false};
        unit->multiply_split(&scores, queries->vectors, queries->squares);
    }
    for (size_t i = 0; i < queries->count; i++)
        weigh(work, queries, i, first, pages);
    for (size_t s = 0; s < steps; s++) {
        for (size_t p = first; p < end; p += PAGE_TOKENS)
            split_square(work, &queries->squares[(p - first) / PAGE_TOKENS],
                         page_values(layer, queries->run, p, queries->kv_head), s, end - p, false);
        SplitProduct sums = {queries->sums + s * STRIP, groups, pages, layer->head_size + PADDING,
                             true};
        unit->multiply_split(&sums, queries->weights, queries->squares);
    }
}

/* A KV head's queries are numbered by row, then by head within its group. */
static void attend_queries(const Attending *work, Queries *queries, size_t first) {
    const Attention *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = layer->head_size, group = layer->heads / layer->kv_heads;
    size_t q_stride = layer->gated ? 2 * size : size, heads[MAX_QUERIES] = {0}, end = 0;
    memset(queries->sums, 0, queries->count * (size + PADDING) * sizeof(float));
    for (size_t i = 0; i < queries->count; i++) {
        size_t row = (first + i) / group;
        heads[i] = row * layer->heads + queries->kv_head * group + (first + i) % group;
        end = queries->run->visible ? queries->run->visible : row_position(work->cpu, row) + 1;
        queries->ends[i] = end;
        queries->begins[i] = layer->window && end > layer->window ? end - layer->window : 0;
        queries->largest[i] = -INFINITY;
        queries->totals[i] = 0;
    }
    for (size_t i = 0; i < queries->count; i++) {
        prefetch_floats(work->q + heads[min_size(i + 4, queries->count - 1)] * q_stride, size);
        kernels->matrix_unit->split_row(queries->vectors + i / GROUP_ROWS * (size / STRIP),
                                        i % GROUP_ROWS, work->q + heads[i] * q_stride, size);
    }
    for (size_t p = queries->begins[0] / PAGE_TOKENS * PAGE_TOKENS; p < end; p += SPAN - p % SPAN)
        attend_span(work, queries, p, min_size(p + SPAN - p % SPAN, end));
    for (size_t i = 0; i < queries->count; i++) {
        float *out = work->out + heads[i] * size;
        kernels->scale(out, queries->sums + i * (size + PADDING), 1 / queries->totals[i], NULL,
                       size);
        if (layer->gated)
            kernels->gate(out, work->q + heads[i] * q_stride + size, ACTIVATION_SIGMOID, size);
    }
}

/* The last rows see the most, and so go first. */
static void attend_task(const Attending *work, Queries *queries, size_t index) {
    const Cpu *cpu = work->cpu;
    size_t kv_heads = work->layer->kv_heads, group = work->layer->heads / kv_heads;
    size_t first = (work->tasks_per_head - 1 - index / kv_heads) * work->queries_per_task;
    size_t end = min_size(first + work->queries_per_task, cpu->rows * group);
    queries->kv_head = index % kv_heads;
    while (first < end) {
        const Run *run = queries->run = &cpu->step.runs[cpu->row_runs[first / group]];
        size_t prompt_end = min_size(end, (run->first_row + run->prompt_rows) * group);
        if (first < prompt_end) {
            queries->count = prompt_end - first;
            attend_queries(work, queries, first);
        }
        first = (run->first_row + run->rows) * group;
    }
}

static void take_tasks(const void *context, size_t thread) {
    const Attending *work = context;
    work->cpu->kernels->matrix_unit->acquire();
    for (size_t i; (i = (*work->next_task)++) < work->tasks_per_head * work->layer->kv_heads;)
        attend_task(work, unit_scratch(work->cpu, thread), i);
    work->cpu->kernels->matrix_unit->release();
}

void cpu_attend_on_unit(Cpu *cpu, const Attention *layer, float *out, const float *q) {
    const size_t pair = (size_t)2 * GROUP_ROWS;
    size_t pairs = ceil_div(cpu->prompt_rows * layer->heads, 2 * pair * (size_t)cpu->threads);
    size_t per_task = min_size(MAX_QUERIES, pairs * pair);
    size_t per_head = ceil_div(cpu->rows * (layer->heads / layer->kv_heads), per_task);
    atomic_size_t next_task = 0;
    parallel_for(cpu->thread_pool, (size_t)cpu->threads, take_tasks,
                 &(Attending){cpu, layer, out, q, per_task, per_head, &next_task});
}
