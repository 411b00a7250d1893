/* The attention of prompts and vision towers, in 16-bit integers: a product of words does twice the
 * work of one of floats, and rounds about as much as the cache's halves do.
 *
 * A task rounds each span of keys and values once for many queries. Every key and value has its own
 * scale, so a query's bits do not depend on what it cannot see. A value's scale goes into its
 * weight. */
#include <assert.h>
#include <string.h>

#include "kernels/cpu/queries.h"

enum {
    SPAN = MAX_WORD_DEPTH, /* positions between rescalings; spans start at multiples of this */
    GROUP_QUERIES = 24,    /* whose scores stay in the L1 cache */
    QUERY_ROOM = MAX_RANGE_QUERIES / 2 * MAX_HEAD_SIZE, /* for the dimensions of a task's queries */
};

static_assert((int)MAX_HEAD_SIZE <= (int)MAX_WORD_DEPTH, "a head is the depth of a product");

typedef struct {
    size_t start;
    alignas(64) float key_scales[SPAN], value_scales[SPAN];
    int16_t keys[SPAN * MAX_HEAD_SIZE];   /* [pages][head_size][STRIP] */
    int16_t values[SPAN * MAX_HEAD_SIZE]; /* [head_size / STRIP][SPAN][STRIP] */
} Span;

/* A range's queries, rounded. */
typedef struct {
    RunningSoftmax softmax;
    float scales[MAX_RANGE_QUERIES];
    alignas(64) int16_t words[QUERY_ROOM]; /* [count][head_size] */
    float sums[QUERY_ROOM];
} Queries;

typedef struct {
    Queries queries;
    Span span;
} Scratch;

size_t word_attention_bytes(void) {
    return sizeof(Scratch);
}

/* A page's keys or values as halves, which a cache of bytes needs `room` for. */
static const Half *page_halves(const Attending *work, const void *page, bool are_keys, Half *room) {
    if (!work->layer->byte_cache)
        return page;
    for (size_t s = 0; s < work->layer->head_size / STRIP; s++)
        square_to_halves(work->cpu->kernels, room + s * STRIP * STRIP, (const ByteSquare *)page + s,
                         are_keys);
    return room;
}

/* What the last page holds from `end` on is stale, and need not be a number. */
static void round_span(const Attending *work, const Queries *queries, Span *span, size_t end) {
    const Attention *layer = work->layer;
    const WordKernels *words = work->cpu->kernels->words;
    size_t size = layer->head_size;
    size_t p = max_size(span->start, queries->softmax.items[0].begin / PAGE_TOKENS * PAGE_TOKENS);
    for (; p < end; p += PAGE_TOKENS) {
        alignas(64) Half room[MAX_HEAD_SIZE * PAGE_TOKENS];
        size_t at = p - span->start;
        const void *keys =
            page_keys(layer, queries->softmax.range.run, p, queries->softmax.range.kv_head);
        const void *values =
            page_values(layer, queries->softmax.range.run, p, queries->softmax.range.kv_head);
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
    if (queries->softmax.items[i].begin >= first + count ||
        queries->softmax.items[i].end <= first) {
        memset(weights, 0, count * sizeof *weights);
        return 0;
    }
    for (size_t p = first; p < queries->softmax.items[i].begin; p++)
        scores[p - first] = -INFINITY;
    for (size_t p = queries->softmax.items[i].end - first; p < count; p++)
        scores[p] = -INFINITY;
    Weighing found =
        kernels->words->weigh(weights, scores, span->value_scales + (first - span->start),
                              queries->softmax.largest[i], count);
    softmax_raise(work, &queries->softmax, i, found.largest);
    queries->softmax.totals[i] += found.total;
    return found.scale;
}

static void attend_group(const Attending *work, Queries *queries, size_t first, size_t count,
                         const Span *span) {
    const WordKernels *words = work->cpu->kernels->words;
    size_t size = work->layer->head_size;
    size_t begin =
        max_size(span->start, queries->softmax.items[first].begin / PAGE_TOKENS * PAGE_TOKENS);
    size_t end = min_size(span->start + SPAN, queries->softmax.items[first + count - 1].end);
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

static void round_query(const Attending *work, void *scratch, size_t index, const float *vector) {
    Queries *queries = &((Scratch *)scratch)->queries;
    const size_t size = work->layer->head_size;
    queries->scales[index] =
        work->cpu->kernels->words->round(queries->words + index * size, vector, size);
}

static void attend_range(const Attending *work, QueryRange range, void *scratch) {
    Queries *queries = &((Scratch *)scratch)->queries;
    Span *span = &((Scratch *)scratch)->span;
    RunningSoftmax *softmax = &queries->softmax;
    softmax->sums = queries->sums;
    softmax->stride = work->layer->head_size;
    softmax_start(work, softmax, range, round_query, scratch);
    const size_t begin = softmax->items->begin, end = softmax->items[range.count - 1].end;
    for (span->start = begin / SPAN * SPAN; span->start < end; span->start += SPAN) {
        round_span(work, queries, span, min_size(span->start + SPAN, end));
        for (size_t i = 0; i < range.count; i += GROUP_QUERIES)
            attend_group(work, queries, i, min_size(GROUP_QUERIES, range.count - i), span);
    }
    softmax_finish(work, softmax);
}

void attend_prompts_in_words(const Attending *work) {
    enum { TASKS_PER_THREAD = 4 };
    const Cpu *cpu = work->cpu;
    size_t most = min_size(MAX_RANGE_QUERIES, QUERY_ROOM / work->layer->head_size) / GROUP_QUERIES;
    size_t even = ceil_div(cpu->rows * work->layer->heads, (size_t)cpu->threads * TASKS_PER_THREAD);
    attend_prompts(work, min_size(most, ceil_div(even, GROUP_QUERIES)) * GROUP_QUERIES,
                   attend_range);
}
