/* Attention in a vision tower, in 16-bit integers: a product of words does twice the work of one of
 * floats. All queries see all keys, so a task rounds each span of them once for many queries.
 *
 * A span's keys share a scale, and so do its values. The scale of a query, or of its weights, keeps
 * the sum of their sizes so low that no product's sum passes 31 bits. */
#include <string.h>

#include "kernels/cpu/ops.h"
#include "kernels/cpu/pages.h"

enum {
    SPAN = 4 * PAGE_TOKENS,
    TASK_QUERIES = 128,
    GROUP_QUERIES = 24, /* whose scores stay in the L1 cache */
    TOP_KEY = 8191,
    TOP_VALUE = 4095,
};

typedef struct {
    const Cpu *cpu;
    const Attention *layer;
    float *out;
    const float *q;
    size_t rows_per_task, tasks_per_head;
} Attending;

typedef struct {
    size_t tokens; /* that are visible */
    float key_scale, value_scale;
    alignas(64) int16_t keys[SPAN * MAX_TOWER_HEAD_SIZE];   /* [pages][head_size][STRIP] */
    alignas(64) int16_t values[SPAN * MAX_TOWER_HEAD_SIZE]; /* [head_size / STRIP][SPAN][STRIP] */
} Span;

/* With their running softmax. Rows have the head's size. */
typedef struct {
    float scales[TASK_QUERIES], largest[TASK_QUERIES], totals[TASK_QUERIES];
    alignas(64) int16_t words[TASK_QUERIES * MAX_TOWER_HEAD_SIZE];
    alignas(64) float sums[TASK_QUERIES * MAX_TOWER_HEAD_SIZE];
} Queries;

/* Halves of one sign are in the order of their bits, and one that is not finite beats all. */
static int16_t largest_bits(int16_t largest, const Half *halves, size_t count) {
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < count; i++) {
        int16_t size = (int16_t)(halves[i] & INT16_MAX);
        largest = (int16_t)(size > largest ? size : largest);
    }
    return largest;
}

static float inverse_of(float scale) {
    return scale > MIN_SLAB_SIZE ? 1 / scale : 0;
}

/* What a page holds past the visible tokens is another view's, and must not reach the scales. */
static void round_span(const Attending *work, const Run *run, size_t head, size_t start,
                       Span *span) {
    const Attention *layer = work->layer;
    size_t size = layer->head_size;
    int16_t top_key = 0, top_value = 0;
    span->tokens = min_size(SPAN, run->visible - start);
    for (size_t p = 0; p < span->tokens; p += PAGE_TOKENS) {
        const Half *keys = page_keys(layer, run, start + p, head);
        const Half *values = page_values(layer, run, start + p, head);
        size_t tokens = min_size(PAGE_TOKENS, span->tokens - p);
        size_t length = tokens == PAGE_TOKENS ? size * PAGE_TOKENS : tokens;
        for (size_t at = 0; at < size * PAGE_TOKENS; at += max_size(length, PAGE_TOKENS))
            top_key = largest_bits(top_key, keys + at, length);
        for (size_t d = 0; d < size; d += STRIP)
            top_value = largest_bits(top_value, values + d * PAGE_TOKENS, tokens * STRIP);
    }
    span->key_scale = half_to_float((Half)top_key) / TOP_KEY;
    span->value_scale = half_to_float((Half)top_value) / TOP_VALUE;
    const CpuKernels *kernels = work->cpu->kernels;
    for (size_t p = 0; p < span->tokens; p += PAGE_TOKENS) {
        const Half *values = page_values(layer, run, start + p, head);
        kernels->to_word_strips(span->keys + p * size, page_keys(layer, run, start + p, head),
                                inverse_of(span->key_scale), size);
        for (size_t d = 0; d < size; d += STRIP)
            kernels->to_word_strips(span->values + d * SPAN + p * STRIP, values + d * PAGE_TOKENS,
                                    inverse_of(span->value_scale), PAGE_TOKENS);
    }
}

/* For `count` numbers with this largest size and sum of sizes, that meet words of up to `top`. */
static float word_scale(float largest, float total, size_t count, int32_t top) {
    size_t room = (size_t)(INT32_MAX / top) - count;
    float by_total = total / (float)room, by_largest = largest / (INT16_MAX - 1);
    return by_largest > by_total ? by_largest : by_total;
}

/* Turns a query's scores into weights as words, and returns their scale. */
static float weigh(const Attending *work, Queries *queries, size_t i, const Span *span,
                   float *scores, int16_t *words) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size;
    for (size_t p = span->tokens; p < SPAN; p++)
        scores[p] = -INFINITY;
    float largest = kernels->max(scores, SPAN);
    float total = kernels->exp_sum(scores, scores, largest, SPAN);
    float scale = word_scale(1, total, SPAN, TOP_VALUE), share = 1;
    kernels->to_words(words, scores, 1 / scale, SPAN);
    if (largest > queries->largest[i]) {
        float factor = expf(queries->largest[i] - largest);
        kernels->scale(queries->sums + i * size, queries->sums + i * size, factor, NULL, size);
        queries->totals[i] *= factor;
        queries->largest[i] = largest;
    } else {
        share = expf(largest - queries->largest[i]);
    }
    queries->totals[i] += total * share;
    return scale * share;
}

static void attend_group(const Attending *work, Queries *queries, size_t first, size_t count,
                         const Span *span) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size, depth = ceil_div(span->tokens, PAGE_TOKENS) * PAGE_TOKENS;
    alignas(64) float scores[GROUP_QUERIES][SPAN];
    alignas(64) int16_t weights[GROUP_QUERIES][SPAN];
    float scales[GROUP_QUERIES];
    for (size_t i = 0; i < count; i++)
        scales[i] = queries->scales[first + i] * span->key_scale;
    for (size_t p = 0; p < depth; p += PAGE_TOKENS)
        kernels->multiply_words(&(WordProduct){&scores[0][p], SPAN, queries->words + first * size,
                                               size, scales, count, size, .adds = false},
                                span->keys + p * size);
    for (size_t i = 0; i < count; i++)
        scales[i] =
            weigh(work, queries, first + i, span, scores[i], weights[i]) * span->value_scale;
    for (size_t d = 0; d < size; d += STRIP)
        kernels->multiply_words(&(WordProduct){queries->sums + first * size + d, size, weights[0],
                                               SPAN, scales, count, depth, .adds = true},
                                span->values + d * SPAN);
}

static void start_query(const Attending *work, Queries *queries, size_t i, const float *q) {
    size_t size = work->layer->head_size;
    float largest = 0, total = 0;
#pragma omp simd reduction(max : largest)
    for (size_t d = 0; d < size; d++)
        largest = fabsf(q[d]) > largest ? fabsf(q[d]) : largest;
    for (size_t d = 0; d < size; d++)
        total += fabsf(q[d]);
    queries->scales[i] = word_scale(largest, total, size, TOP_KEY);
    work->cpu->kernels->to_words(queries->words + i * size, q, inverse_of(queries->scales[i]),
                                 size);
    queries->largest[i] = -INFINITY;
    queries->totals[i] = 0;
    memset(queries->sums + i * size, 0, size * sizeof(float));
}

static void attend_rows(const Attending *work, const Run *run, size_t head, size_t first,
                        size_t count) {
    size_t size = work->layer->head_size, stride = work->layer->heads * size;
    size_t offset = first * stride + head * size;
    Queries queries;
    Span span;
    for (size_t i = 0; i < count; i++)
        start_query(work, &queries, i, work->q + offset + i * stride);
    for (size_t start = 0; start < run->visible; start += SPAN) {
        round_span(work, run, head, start, &span);
        for (size_t i = 0; i < count; i += GROUP_QUERIES)
            attend_group(work, &queries, i, min_size(GROUP_QUERIES, count - i), &span);
    }
    for (size_t i = 0; i < count; i++)
        work->cpu->kernels->scale(work->out + offset + i * stride, queries.sums + i * size,
                                  1 / queries.totals[i], NULL, size);
}

static void attend_task(const void *context, size_t index) {
    const Attending *work = context;
    const Cpu *cpu = work->cpu;
    size_t first = index % work->tasks_per_head * work->rows_per_task;
    size_t end = min_size(first + work->rows_per_task, cpu->rows);
    while (first < end) {
        const Run *run = &cpu->step.runs[cpu->row_runs[first]];
        size_t count = min_size(end, run->first_row + run->rows) - first;
        attend_rows(work, run, index / work->tasks_per_head, first, count);
        first += count;
    }
}

void cpu_attend_tower(Cpu *cpu, const Attention *layer, float *out, const float *q) {
    enum { TASKS_PER_THREAD = 4 };
    size_t even = ceil_div(cpu->rows * layer->heads, (size_t)cpu->threads * TASKS_PER_THREAD);
    size_t per_task = min_size(TASK_QUERIES, ceil_div(even, GROUP_QUERIES) * GROUP_QUERIES);
    size_t per_head = ceil_div(cpu->rows, per_task);
    parallel_for(cpu->thread_pool, per_head * layer->heads, attend_task,
                 &(Attending){cpu, layer, out, q, per_task, per_head});
}
