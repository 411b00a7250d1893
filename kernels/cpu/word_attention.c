/* The attention of prompts and vision towers, in 16-bit integers: a product of words does twice the
 * work of one of floats, and rounds about as much as the cache's halves do.
 *
 * A task rounds each span of keys and values once for many queries. Every key and value has its own
 * scale, so a query's bits do not depend on what it cannot see. A value's scale goes into its
 * weight. */
#include <assert.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/ops.h"
#include "kernels/cpu/pages.h"

enum {
    SPAN = MAX_WORD_DEPTH, /* positions between rescalings; spans start at multiples of this */
    GROUP_QUERIES = 24,    /* whose scores stay in the L1 cache */
    MAX_QUERIES = 8 * GROUP_QUERIES,
    QUERY_ROOM = MAX_QUERIES / 2 * MAX_HEAD_SIZE, /* for the dimensions of a task's queries */
};

static_assert((int)MAX_HEAD_SIZE <= (int)MAX_WORD_DEPTH, "a head is the depth of a product");

typedef struct {
    const Cpu *cpu;
    const Attention *layer;
    float *out;
    const float *q;
    size_t queries_per_task, tasks_per_head;
} Attending;

typedef struct {
    size_t start;
    alignas(64) float key_scales[SPAN], value_scales[SPAN];
    int16_t keys[SPAN * MAX_HEAD_SIZE];   /* [pages][head_size][STRIP] */
    int16_t values[SPAN * MAX_HEAD_SIZE]; /* [head_size / STRIP][SPAN][STRIP] */
} Span;

/* Of one sequence and KV head, by rising position, with their running softmax. */
typedef struct {
    const Run *run;
    size_t kv_head;
    size_t begins[MAX_QUERIES], ends[MAX_QUERIES]; /* of the positions that each may see */
    float scales[MAX_QUERIES], largest[MAX_QUERIES], totals[MAX_QUERIES];
    alignas(64) int16_t words[QUERY_ROOM]; /* [count][head_size] */
    float sums[QUERY_ROOM];
} Queries;

/* A page's keys or values as halves, which a cache of bytes needs `room` for. */
static const Half *page_halves(const Attending *work, const void *page, bool are_keys, Half *room) {
    const CpuKernels *kernels = work->cpu->kernels;
    if (!work->layer->byte_cache)
        return page;
    for (size_t s = 0; s < work->layer->head_size / STRIP; s++) {
        alignas(64) float floats[STRIP * STRIP];
        kernels->expand(floats, (const ByteSquare *)page + s, are_keys);
        kernels->to_halves(room + s * STRIP * STRIP, floats, (size_t)STRIP * STRIP);
    }
    return room;
}

/* What the last page holds from `end` on is stale, and need not be a number. */
static void round_span(const Attending *work, const Queries *queries, Span *span, size_t end) {
    const Attention *layer = work->layer;
    const WordKernels *words = work->cpu->kernels->words;
    size_t size = layer->head_size;
    size_t p = max_size(span->start, queries->begins[0] / PAGE_TOKENS * PAGE_TOKENS);
    for (; p < end; p += PAGE_TOKENS) {
        alignas(64) Half room[MAX_HEAD_SIZE * PAGE_TOKENS];
        size_t at = p - span->start;
        const void *keys = page_keys(layer, queries->run, p, queries->kv_head);
        const void *values = page_values(layer, queries->run, p, queries->kv_head);
        words->round_keys(span->keys + at * size, span->key_scales + at,
                          page_halves(work, keys, true, room), size);
        words->round_values(span->values + at * STRIP, (size_t)SPAN * STRIP,
                            span->value_scales + at, page_halves(work, values, false, room), size);
    }
    memset(span->value_scales + (end - span->start), 0, (p - end) * sizeof(float));
}

/* Turns the scores of `count` positions from `first` into weights, and returns their scale. Hidden
 * positions get exactly 0, and so change no sum. */
static float weigh(const Attending *work, Queries *queries, size_t i, const Span *span,
                   size_t first, size_t count, float *scores, int16_t *weights) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size;
    if (queries->begins[i] >= first + count || queries->ends[i] <= first) {
        memset(weights, 0, count * sizeof *weights);
        return 0;
    }
    for (size_t p = first; p < queries->begins[i]; p++)
        scores[p - first] = -INFINITY;
    for (size_t p = queries->ends[i] - first; p < count; p++)
        scores[p] = -INFINITY;
    Weighing found = kernels->words->weigh(
        weights, scores, span->value_scales + (first - span->start), queries->largest[i], count);
    if (found.largest > queries->largest[i] && queries->totals[i] != 0) {
        float factor = float_exp(queries->largest[i] - found.largest);
        kernels->scale(queries->sums + i * size, queries->sums + i * size, factor, NULL, size);
        queries->totals[i] *= factor;
    }
    queries->largest[i] = found.largest;
    queries->totals[i] += found.total;
    return found.scale;
}

static void attend_group(const Attending *work, Queries *queries, size_t first, size_t count,
                         const Span *span) {
    const WordKernels *words = work->cpu->kernels->words;
    size_t size = work->layer->head_size;
    size_t begin = max_size(span->start, queries->begins[first] / PAGE_TOKENS * PAGE_TOKENS);
    size_t end = min_size(span->start + SPAN, queries->ends[first + count - 1]);
    if (end <= begin)
        return;
    size_t at = begin - span->start, depth = ceil_div(end - begin, PAGE_TOKENS) * PAGE_TOKENS;
    enum { STRIDE = SPAN + 16 }; /* spreads the rows over the sets of the L1 cache */
    alignas(64) float scores[GROUP_QUERIES][STRIDE];
    alignas(64) int16_t weights[GROUP_QUERIES][SPAN];
    float scales[GROUP_QUERIES];
    for (size_t p = 0; p < depth; p += PAGE_TOKENS)
        words->multiply(&(WordProduct){&scores[0][p], STRIDE, queries->words + first * size, size,
                                       queries->scales + first, count, size,
                                       .column_scales = span->key_scales + at + p},
                        span->keys + (at + p) * size);
    for (size_t i = 0; i < count; i++)
        scales[i] = weigh(work, queries, first + i, span, begin, depth, scores[i], weights[i]);
    for (size_t d = 0; d < size; d += STRIP)
        words->multiply(&(WordProduct){queries->sums + first * size + d, size, weights[0], SPAN,
                                       scales, count, depth, .adds = true},
                        span->values + d * SPAN + at * STRIP);
}

/* A KV head's queries are numbered by row, then by head within its group. */
static void attend_queries(const Attending *work, const Run *run, size_t kv_head, size_t first,
                           size_t count) {
    const Attention *layer = work->layer;
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = layer->head_size, group = layer->heads / layer->kv_heads;
    size_t places[MAX_QUERIES]; /* in `out` */
    Queries queries;            /* too large to clear as a whole */
    assert(count > 0);
    queries.run = run;
    queries.kv_head = kv_head;
    size_t end = 0, spread = layer->gated ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        size_t row = (first + i) / group;
        places[i] = (row * layer->heads + kv_head * group + (first + i) % group) * size;
        end = queries.ends[i] = run->visible ? run->visible : row_position(work->cpu, row) + 1;
        queries.begins[i] = layer->window && end > layer->window ? end - layer->window : 0;
        queries.largest[i] = -INFINITY;
        queries.totals[i] = 0;
    }
    for (size_t i = 0; i < count; i++) {
        prefetch_floats(work->q + spread * places[min_size(i + 4, count - 1)], size);
        queries.scales[i] =
            kernels->words->round(queries.words + i * size, work->q + spread * places[i], size);
    }
    memset(queries.sums, 0, count * size * sizeof(float));
    Span span;
    for (span.start = queries.begins[0] / SPAN * SPAN; span.start < end; span.start += SPAN) {
        round_span(work, &queries, &span, min_size(span.start + SPAN, end));
        for (size_t i = 0; i < count; i += GROUP_QUERIES)
            attend_group(work, &queries, i, min_size(GROUP_QUERIES, count - i), &span);
    }
    for (size_t i = 0; i < count; i++) {
        float *out = work->out + places[i];
        prefetch_floats(work->out + places[min_size(i + 4, count - 1)], size);
        kernels->scale(out, queries.sums + i * size, 1 / queries.totals[i], NULL, size);
        if (layer->gated)
            kernels->gate(out, work->q + spread * places[i] + size, ACTIVATION_SIGMOID, size);
    }
}

/* Late rows see the most, so they go first. */
static void attend_task(const void *context, size_t index) {
    const Attending *work = context;
    const Cpu *cpu = work->cpu;
    size_t kv_heads = work->layer->kv_heads, group = work->layer->heads / kv_heads;
    size_t first = (work->tasks_per_head - 1 - index / kv_heads) * work->queries_per_task;
    size_t end = min_size(first + work->queries_per_task, cpu->rows * group);
    while (first < end) {
        const Run *run = &cpu->step.runs[cpu->row_runs[first / group]];
        size_t prompt_end = min_size(end, (run->first_row + run->prompt_rows) * group);
        if (first < prompt_end)
            attend_queries(work, run, index % kv_heads, first, prompt_end - first);
        first = (run->first_row + run->rows) * group;
    }
}

void cpu_attend_in_words(Cpu *cpu, const Attention *layer, float *out, const float *q) {
    enum { TASKS_PER_THREAD = 4 };
    size_t queries = cpu->rows * (layer->heads / layer->kv_heads);
    size_t most = min_size(MAX_QUERIES, QUERY_ROOM / layer->head_size) / GROUP_QUERIES;
    size_t even = ceil_div(cpu->rows * layer->heads, (size_t)cpu->threads * TASKS_PER_THREAD);
    size_t per_task = min_size(most, ceil_div(even, GROUP_QUERIES)) * GROUP_QUERIES;
    size_t per_head = ceil_div(queries, per_task);
    parallel_for(cpu->thread_pool, per_head * layer->kv_heads, attend_task,
                 &(Attending){cpu, layer, out, q, per_task, per_head});
}
