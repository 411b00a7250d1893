/* The attention of prompts on a matrix unit.
 *
 * Bfloats alone would be eight times as coarse as the cache's halves, so both products take split
 * values. Many queries share the splitting of each page. */
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/matrix_unit.h"
#include "kernels/cpu/queries.h"

enum {
    MAX_QUERIES = 8 * GROUP_ROWS,
    SPAN = 8 * PAGE_TOKENS, /* positions between rescalings; spans start at multiples of this */
    PADDING = 16,           /* floats, which spread a group's rows over the sets of the L1 cache */
};

/* A range's queries, with their running softmax. */
typedef struct {
    QueryRange range;
    Query items[MAX_QUERIES];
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
    alignas(64) Half halves[STRIP * STRIP];
    square_to_halves(kernels, halves, (const ByteSquare *)page + index, are_keys);
    kernels->matrix_unit->split_strips(out, halves, depth);
}

/* Turns the scores of `pages` from position `first` into weights. Hidden positions get exactly 0.
 */
static void weigh(const Attending *work, Queries *queries, size_t i, size_t first, size_t pages) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size, count = pages * PAGE_TOKENS;
    float *scores = queries->scores[i], *sums = queries->sums + i * (size + PADDING);
    size_t begin = max_size(queries->items[i].begin, first) - first;
    size_t end = min_size(max_size(queries->items[i].end, first) - first, count);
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
    size_t groups = ceil_div(queries->range.count, GROUP_ROWS);
    for (size_t p = first; p < end; p += PAGE_TOKENS) {
        const void *keys = page_keys(layer, queries->range.run, p, queries->range.kv_head);
        for (size_t s = 0; s < steps; s++)
            split_square(work, &queries->squares[s], keys, s, STRIP, true);
        SplitProduct scores = {&queries->scores[0][p - first], groups, steps, SPAN + PADDING,
                               false};
        unit->multiply_split(&scores, queries->vectors, queries->squares);
    }
    for (size_t i = 0; i < queries->range.count; i++)
        weigh(work, queries, i, first, pages);
    for (size_t s = 0; s < steps; s++) {
        for (size_t p = first; p < end; p += PAGE_TOKENS)
            split_square(work, &queries->squares[(p - first) / PAGE_TOKENS],
                         page_values(layer, queries->range.run, p, queries->range.kv_head), s,
                         end - p, false);
        SplitProduct sums = {queries->sums + s * STRIP, groups, pages, layer->head_size + PADDING,
                             true};
        unit->multiply_split(&sums, queries->weights, queries->squares);
    }
}

static void attend_range(const Attending *work, QueryRange range, void *scratch) {
    const MatrixUnit *unit = work->cpu->kernels->matrix_unit;
    Queries *queries = scratch;
    const Query *items = queries->items;
    const size_t size = work->layer->head_size, count = range.count;
    queries->range = range;
    locate_queries(work, range, queries->items);
    for (size_t i = 0; i < count; i++) {
        prefetch_floats(items[min_size(i + 4, count - 1)].vector, size);
        unit->split_row(queries->vectors + i / GROUP_ROWS * (size / STRIP), i % GROUP_ROWS,
                        items[i].vector, size);
        queries->largest[i] = -INFINITY;
        queries->totals[i] = 0;
    }
    memset(queries->sums, 0, count * (size + PADDING) * sizeof(float));
    const size_t end = items[count - 1].end;
    unit->acquire();
    for (size_t p = items->begin / PAGE_TOKENS * PAGE_TOKENS; p < end; p += SPAN - p % SPAN)
        attend_span(work, queries, p, min_size(p + SPAN - p % SPAN, end));
    unit->release();
    for (size_t i = 0; i < count; i++)
        finish_query(work, &items[i], queries->sums + i * (size + PADDING), queries->totals[i]);
}

void attend_prompts_on_unit(const Attending *work) {
    const Cpu *cpu = work->cpu;
    const size_t pair = (size_t)2 * GROUP_ROWS;
    size_t pairs = ceil_div(cpu->prompt_rows * work->layer->heads, 2 * pair * (size_t)cpu->threads);
    attend_prompts(work, min_size(MAX_QUERIES, pairs * pair), attend_range);
}
