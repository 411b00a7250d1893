/* The attention of prompts on a matrix unit.
 *
 * Bfloats alone would be eight times as coarse as the cache's halves, so both products take split
 * values. Many queries share the splitting of each page. */
#include <assert.h>
#include <string.h>

#include "kernels/cpu/matrix_unit.h"
#include "kernels/cpu/queries.h"

enum {
    MAX_QUERIES = 8 * GROUP_ROWS,
    SPAN = 8 * PAGE_TOKENS, /* positions between rescalings; spans start at multiples of this */
    PADDING = 16,           /* floats, which spread a group's rows over the sets of the L1 cache */
};

static_assert((int)MAX_QUERIES <= (int)MAX_RANGE_QUERIES, "the room of a range");

/* A thread's own memory. */
typedef struct {
    RunningSoftmax softmax;
    SplitSquare squares[MAX_WIDE_HEAD_SIZE / STRIP];
    SplitStep vectors[MAX_QUERIES / GROUP_ROWS * MAX_WIDE_HEAD_SIZE / STRIP];
    SplitStep weights[MAX_QUERIES / GROUP_ROWS * SPAN / STRIP];
    float scores[MAX_QUERIES][SPAN + PADDING];
    float sums[MAX_QUERIES * (MAX_WIDE_HEAD_SIZE + PADDING)]; /* [count][head_size + PADDING] */
} Scratch;

size_t unit_attention_bytes(void) {
    return sizeof(Scratch);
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
static void weigh(const Attending *work, Scratch *own, size_t i, size_t first, size_t pages) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t count = pages * PAGE_TOKENS;
    float *scores = own->scores[i];
    size_t begin = max_size(own->softmax.items[i].begin, first) - first;
    size_t end = min_size(max_size(own->softmax.items[i].end, first) - first, count);
    if (begin < end) {
        for (size_t p = 0; p < begin; p++)
            scores[p] = -INFINITY;
        for (size_t p = end; p < count; p++)
            scores[p] = -INFINITY;
        softmax_raise(work, &own->softmax, i, kernels->max(scores, count));
        own->softmax.totals[i] += kernels->exp_sum(scores, scores, own->softmax.largest[i], count);
    } else {
        memset(scores, 0, count * sizeof *scores);
    }
    kernels->matrix_unit->split_row(own->weights + i / GROUP_ROWS * pages, i % GROUP_ROWS, scores,
                                    count);
}

/* `first` starts a page. */
static void attend_span(const Attending *work, Scratch *own, size_t first, size_t end) {
    const Attention *layer = work->layer;
    const MatrixUnit *unit = work->cpu->kernels->matrix_unit;
    size_t steps = layer->head_size / STRIP, pages = ceil_div(end - first, PAGE_TOKENS);
    size_t groups = ceil_div(own->softmax.range.count, GROUP_ROWS);
    for (size_t p = first; p < end; p += PAGE_TOKENS) {
        const void *keys = page_keys(layer, own->softmax.range.run, p, own->softmax.range.kv_head);
        for (size_t s = 0; s < steps; s++)
            split_square(work, &own->squares[s], keys, s, STRIP, true);
        SplitProduct scores = {&own->scores[0][p - first], groups, steps, SPAN + PADDING, false};
        unit->multiply_split(&scores, own->vectors, own->squares);
    }
    for (size_t i = 0; i < own->softmax.range.count; i++)
        weigh(work, own, i, first, pages);
    for (size_t s = 0; s < steps; s++) {
        for (size_t p = first; p < end; p += PAGE_TOKENS)
            split_square(work, &own->squares[(p - first) / PAGE_TOKENS],
                         page_values(layer, own->softmax.range.run, p, own->softmax.range.kv_head),
                         s, end - p, false);
        SplitProduct sums = {own->sums + s * STRIP, groups, pages, layer->head_size + PADDING,
                             true};
        unit->multiply_split(&sums, own->weights, own->squares);
    }
}

static void split_query(const Attending *work, void *scratch, size_t index, const float *vector) {
    const size_t size = work->layer->head_size;
    work->cpu->kernels->matrix_unit->split_row(((Scratch *)scratch)->vectors +
                                                   index / GROUP_ROWS * (size / STRIP),
                                               index % GROUP_ROWS, vector, size);
}

static void attend_range(const Attending *work, QueryRange range, void *scratch) {
    const MatrixUnit *unit = work->cpu->kernels->matrix_unit;
    Scratch *own = scratch;
    RunningSoftmax *softmax = &own->softmax;
    softmax->sums = own->sums;
    softmax->stride = work->layer->head_size + PADDING;
    softmax_start(work, softmax, range, split_query, scratch);
    const size_t begin = softmax->items->begin, end = softmax->items[range.count - 1].end;
    unit->acquire();
    for (size_t p = begin / PAGE_TOKENS * PAGE_TOKENS; p < end; p += SPAN - p % SPAN)
        attend_span(work, own, p, min_size(p + SPAN - p % SPAN, end));
    unit->release();
    softmax_finish(work, softmax);
}

void attend_prompts_on_unit(const Attending *work) {
    const Cpu *cpu = work->cpu;
    const size_t pair = (size_t)2 * GROUP_ROWS;
    size_t pairs = ceil_div(cpu->prompt_rows * work->layer->heads, 2 * pair * (size_t)cpu->threads);
    attend_prompts(work, min_size(MAX_QUERIES, pairs * pair), attend_range);
}
