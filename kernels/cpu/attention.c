/* Rotary positions and paged attention. */
#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/queries.h"

static_assert((int)PAGE_TOKENS == (int)STRIP, "a page of keys is one strip wide");

enum {
    MAX_QUERIES = 16,       /* that share one pass over the pages */
    SPAN = 4 * PAGE_TOKENS, /* positions between rescalings; spans start at multiples of this */
};

typedef struct {
    const Cpu *cpu;
    float *angles;
    const Rope *rope;
} Angles;

static void angles_task(const void *context, size_t row) {
    const Angles *work = context;
    const Rope *rope = work->rope;
    const Step *step = &work->cpu->step;
    size_t pairs = rope->size / 2;
    float *cosines = work->angles + row * rope->size;
    for (size_t j = 0; j < pairs; j++) {
        size_t position = step->positions
                              ? step->positions[row].axes[rope_axis(step->rope_sections, j)]
                              : row_position(work->cpu, row);
        float angle = (float)position * rope->frequencies[j];
        cosines[j] = float_cos(angle) * rope->magnitude;
        cosines[pairs + j] = float_sin(angle) * rope->magnitude;
    }
}

void cpu_rope_angles(Backend *b, float *angles, const Rope *rope) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, angles_task, &(Angles){cpu, angles, rope});
}

typedef struct {
    const Cpu *cpu;
    const Attention *layer;
    float *q, *k, *v;
    const float *angles;
} Storing;

/* The sines follow the cosines. */
static inline void rotate(float *x, const float *cosines, size_t pairs, size_t stride,
                          size_t apart) {
#pragma omp simd
    for (size_t j = 0; j < pairs; j++) {
        float first = x[j * stride], second = x[j * stride + apart];
        x[j * stride] = first * cosines[j] - second * cosines[pairs + j];
        x[j * stride + apart] = second * cosines[j] + first * cosines[pairs + j];
    }
}

static void prepare_head(const Storing *work, size_t row, size_t head, float *x, const float *bias,
                         const float *norm) {
    const Attention *layer = work->layer;
    if (bias)
        add_scaled(x, bias + head * layer->head_size, 1, layer->head_size);
    if (norm)
        rms_norm(work->cpu->kernels, x, x, norm, layer->head_size, layer->epsilon);
    size_t pairs = layer->rope_size / 2;
    const float *cosines = work->angles + row * layer->rope_size;
    if (layer->rope_adjacent)
        rotate(x, cosines, pairs, 2, 1);
    else
        rotate(x, cosines, pairs, 1, pairs);
}

static void store_halves(const CpuKernels *kernels, void *keys, void *values, size_t token,
                         const float *k, const float *v, size_t size) {
    Half key[MAX_WIDE_HEAD_SIZE];
    kernels->to_halves(key, k, size);
    for (size_t d = 0; d < size; d++)
        ((Half *)keys)[d * PAGE_TOKENS + token] = key[d];
    for (size_t d = 0; d < size; d += STRIP)
        kernels->to_halves((Half *)values + d * PAGE_TOKENS + token * STRIP, v + d, STRIP);
}

static void store_bytes(const CpuKernels *kernels, void *keys, void *values, size_t token,
                        const float *k, const float *v, size_t size) {
    for (size_t s = 0; s < size / STRIP; s++) {
        ByteSquare *key_square = (ByteSquare *)keys + s;
        ByteSquare *value_square = (ByteSquare *)values + s;
        QuantSlab slab;
        kernels->quantize(&slab, 1, k + s * STRIP, STRIP);
        key_square->scales[token] = half_from_float(slab.scale);
        for (size_t d = 0; d < STRIP; d++)
            key_square->codes[d][token] = slab.codes[d];
        kernels->quantize(&slab, 1, v + s * STRIP, STRIP);
        value_square->scales[token] = half_from_float(slab.scale);
        memcpy(value_square->codes[token], slab.codes, STRIP);
    }
}

static void store_head(const Storing *work, size_t row, size_t kv_head) {
    const Attention *layer = work->layer;
    const Run *run = &work->cpu->step.runs[work->cpu->row_runs[row]];
    size_t size = layer->head_size;
    size_t position = row_position(work->cpu, row);
    float *k = work->k + (row * layer->kv_heads + kv_head) * size;
    float *v = work->v + (row * layer->kv_heads + kv_head) * size;

    float copy[MAX_WIDE_HEAD_SIZE];
    if (v == k)
        v = memcpy(copy, k, size * sizeof *k);
    prepare_head(work, row, kv_head, k, layer->k_bias, layer->k_norm);
    if (layer->v_bias)
        add_scaled(v, layer->v_bias + kv_head * size, 1, size);
    if (layer->norms_values)
        rms_norm(work->cpu->kernels, v, v, NULL, size, layer->epsilon);
    (layer->byte_cache ? store_bytes : store_halves)(
        work->cpu->kernels, page_keys(layer, run, position, kv_head),
        page_values(layer, run, position, kv_head), position % PAGE_TOKENS, k, v, size);
}

static float query_scale(const Attention *layer, size_t position) {
    if (layer->growth_period == 0)
        return layer->scale;
    size_t periods = position / layer->growth_period;
    return layer->scale * (1 + layer->growth * float_log(1 + (float)periods));
}

static void prefetch_row(const Storing *work, size_t row, size_t kv_head) {
    const Attention *layer = work->layer;
    size_t size = layer->head_size, group = layer->heads / layer->kv_heads;
    if (work->k) {
        prefetch_floats(work->k + (row * layer->kv_heads + kv_head) * size, size);
        prefetch_floats(work->v + (row * layer->kv_heads + kv_head) * size, size);
    }
    if (work->q)
        prefetch_floats(work->q + query_offset(layer, row, kv_head * group), size);
}

/* One KV head and its query heads, for a page's worth of rows. */
static void store_task(const void *context, size_t index) {
    const Storing *work = context;
    const Attention *layer = work->layer;
    size_t kv_head = index % layer->kv_heads;
    size_t first = index / layer->kv_heads * PAGE_TOKENS;
    size_t group = layer->heads / layer->kv_heads;
    for (size_t row = first; row < min_size(first + PAGE_TOKENS, work->cpu->rows); row++) {
        prefetch_row(work, min_size(row + 2, work->cpu->rows - 1), kv_head);
        if (work->k)
            store_head(work, row, kv_head);
        float factor = query_scale(layer, row_position(work->cpu, row));
        for (size_t head = kv_head * group; work->q && head < (kv_head + 1) * group; head++) {
            float *q = work->q + query_offset(layer, row, head);
            prepare_head(work, row, head, q, layer->q_bias, layer->q_norm);
            work->cpu->kernels->scale(q, q, factor, NULL, layer->head_size);
        }
    }
}

void cpu_rope_store(Backend *b, const Attention *layer, float *q, float *k, float *v,
                    const float *angles) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, ceil_div(cpu->rows, PAGE_TOKENS) * layer->kv_heads, store_task,
                 &(Storing){cpu, layer, q, k, v, angles});
}

/* A range's queries, with their running softmax. */
typedef struct {
    QueryRange range;
    Query items[MAX_QUERIES];
    const float *vectors[MAX_QUERIES];
    float largest[MAX_QUERIES], totals[MAX_QUERIES];
    alignas(64) float weights[MAX_QUERIES][SPAN];
    alignas(64) float sums[MAX_QUERIES * MAX_WIDE_HEAD_SIZE]; /* [count][head_size] */
} Queries;

/* Turns scores into weights. Hidden positions get exactly 0, and so change no sum. */
static void weigh_span(const Attending *work, Queries *queries, size_t i, size_t start) {
    const CpuKernels *kernels = work->cpu->kernels;
    size_t size = work->layer->head_size;
    float *weights = queries->weights[i];
    if (queries->items[i].begin >= start + SPAN) {
        memset(weights, 0, sizeof queries->weights[i]);
        return;
    }
    for (size_t p = start; p < queries->items[i].begin; p++)
        weights[p - start] = -INFINITY;
    for (size_t p = queries->items[i].end > start ? queries->items[i].end - start : 0; p < SPAN;
         p++)
        weights[p] = -INFINITY;
    float largest = kernels->max(weights, SPAN);
    if (largest > queries->largest[i]) {
        float factor = float_exp(queries->largest[i] - largest);
        kernels->scale(queries->sums + i * size, queries->sums + i * size, factor, NULL, size);
        queries->totals[i] *= factor;
        queries->largest[i] = largest;
    }
    queries->totals[i] += kernels->exp_sum(weights, weights, queries->largest[i], SPAN);
}

/* By a page's keys, or by the strips of its values that start at dimension `first`. The same part
 * of `product.next` is prefetched. */
static void multiply_page(const Attending *work, StripProduct product, const void *strips,
                          size_t first, bool are_keys) {
    const CpuKernels *kernels = work->cpu->kernels;
    if (!work->layer->byte_cache) {
        product.next = product.next ? (const Half *)product.next + first * PAGE_TOKENS : NULL;
        kernels->multiply_halves(&product, (const Half *)strips + first * PAGE_TOKENS);
        return;
    }
    const ByteSquare *square = (const ByteSquare *)strips + first / STRIP;
    const ByteSquare *next = product.next ? (const ByteSquare *)product.next + first / STRIP : NULL;
    for (size_t s = 0, left = product.depth; left > 0; s++, left -= product.depth) {
        alignas(64) float floats[STRIP * STRIP];
        if (next)
            prefetch_bytes(next + s, sizeof *next);
        kernels->expand(floats, square + s, are_keys);
        product.depth = min_size(left, STRIP);
        kernels->multiply_floats(&product, floats);
        product.offset += STRIP;
    }
}

/* Keys prefetch their page's values, and those the keys of the next span. */
static void attend_span(const Attending *work, Queries *queries, size_t start) {
    const Attention *layer = work->layer;
    const Run *run = queries->range.run;
    const size_t size = layer->head_size, count = queries->range.count;
    const size_t head = queries->range.kv_head, seen = queries->items[count - 1].end;
    size_t begin = max_size(start, queries->items[0].begin / PAGE_TOKENS * PAGE_TOKENS);
    size_t end = min_size(start + SPAN, seen);
    memset(queries->weights, 0, count * sizeof *queries->weights);
    for (size_t p = begin; p < end; p += PAGE_TOKENS) {
        StripProduct scores = {
            &queries->weights[0][p - start], SPAN, queries->vectors, 0, count, size,
            page_values(layer, run, p, head)};
        multiply_page(work, scores, page_keys(layer, run, p, head), 0, true);
    }
    const float *weights[MAX_QUERIES];
    for (size_t i = 0; i < count; i++) {
        weigh_span(work, queries, i, start);
        weights[i] = queries->weights[i];
    }
    for (size_t p = begin; p < end; p += PAGE_TOKENS) {
        const void *next = p + SPAN < seen ? page_keys(layer, run, p + SPAN, head) : NULL;
        size_t tokens = min_size(PAGE_TOKENS, end - p);
        for (size_t d = 0; d < size; d += STRIP) {
            StripProduct sums = {queries->sums + d, size, weights, p - start, count, tokens, next};
            multiply_page(work, sums, page_values(layer, run, p, head), d, false);
        }
    }
}

static void attend_range(const Attending *work, QueryRange range) {
    const size_t size = work->layer->head_size;
    Queries queries; /* too large to clear as a whole */
    queries.range = range;
    locate_queries(work, range, queries.items);
    for (size_t i = 0; i < range.count; i++) {
        queries.vectors[i] = queries.items[i].vector;
        queries.largest[i] = -INFINITY;
        queries.totals[i] = 0;
    }
    memset(queries.sums, 0, range.count * size * sizeof(float));
    const size_t end = queries.items[range.count - 1].end;
    for (size_t start = queries.items->begin / SPAN * SPAN; start < end; start += SPAN)
        attend_span(work, &queries, start);
    for (size_t i = 0; i < range.count; i++)
        finish_query(work, &queries.items[i], queries.sums + i * size, queries.totals[i]);
}

typedef struct {
    const Attending *work;
    size_t per_task, tasks_per_head;
    bool skips_prompts;
} Tasks;

static void attend_task(const void *context, size_t index) {
    const Tasks *tasks = context;
    const Attending *work = tasks->work;
    const Cpu *cpu = work->cpu;
    size_t group = work->layer->heads / work->layer->kv_heads;
    size_t first = index % tasks->tasks_per_head * tasks->per_task;
    size_t end = min_size(first + tasks->per_task, cpu->rows * group);
    while (first < end) {
        const Run *run = &cpu->step.runs[cpu->row_runs[first / group]];
        if (tasks->skips_prompts && first / group < run->first_row + run->prompt_rows) {
            first = (run->first_row + run->prompt_rows) * group;
            continue;
        }
        size_t count = min_size(end, (run->first_row + run->rows) * group) - first;
        attend_range(work, (QueryRange){run, index / tasks->tasks_per_head, first, count});
        first += count;
    }
}

void cpu_attend(Backend *b, const Attention *layer, float *out, const float *q) {
    Cpu *cpu = cpu_of(b);
    Attending *work = &(Attending){cpu, layer, out, q};
    bool in_words = cpu->kernels->words && cpu->prompt_rows > 0 &&
                    layer->head_size <= MAX_HEAD_SIZE &&
                    (cpu->step.is_tower || !has_unit_rows(cpu));
    if (in_words)
        attend_prompts_in_words(work);
    else if (has_unit_rows(cpu))
        attend_prompts_on_unit(work);
    bool skips_prompts = in_words || has_unit_rows(cpu);
    if (skips_prompts && cpu->prompt_rows == cpu->rows)
        return;
    size_t per_task =
        min_size(MAX_QUERIES, ceil_div(cpu->rows * layer->heads, (size_t)cpu->threads));
    size_t per_head = ceil_div(cpu->rows * (layer->heads / layer->kv_heads), per_task);
    parallel_for(cpu->thread_pool, per_head * layer->kv_heads, attend_task,
                 &(Tasks){work, per_task, per_head, skips_prompts});
}
