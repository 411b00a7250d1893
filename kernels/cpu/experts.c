/* Mixture of experts: rows are sorted by expert, so each expert's weights are read once. */
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/matmul.h"

typedef struct {
    const Cpu *cpu;
    const Experts *experts;
    Route *routes;
    const float *logits;
} Routing;

/* A softmax over all experts, renormalised over the chosen, is a softmax over the chosen. */
static void route_task(const void *context, size_t row) {
    const Routing *work = context;
    size_t used = work->experts->used;
    int32_t chosen[MAX_EXPERTS_USED] = {0};
    float logits[MAX_EXPERTS_USED];
    for (size_t i = 0; i < used; i++)
        logits[i] = -INFINITY;
    const float *all = work->logits + row * work->experts->count;
    const float *bias = work->experts->choice_bias;
    for (size_t e = 0; e < work->experts->count; e++)
        keep_best(chosen, logits, used, (int32_t)e, bias ? sigmoid(all[e]) + bias[e] : all[e]);

    Route *routes = work->routes + row * used;
    float sum = bias ? LEAST_SIGMOID_SUM : 0;
    for (size_t i = 0; i < used; i++) {
        routes[i] = (Route){(uint32_t)chosen[i],
                            bias ? sigmoid(all[chosen[i]]) : float_exp(logits[i] - logits[0])};
        sum += routes[i].weight;
    }
    sum /= bias ? work->experts->total_weight : 1;
    for (size_t i = 0; i < used; i++)
        routes[i].weight /= sum;
    for (size_t i = 0; work->experts->scales && i < used; i++)
        routes[i].weight *= work->experts->scales[routes[i].expert];
}

void cpu_route(Backend *b, const Experts *experts, Route *routes, const float *logits) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, route_task, &(Routing){cpu, experts, routes, logits});
}

/* A counting sort of the pairs. Returns the number of row blocks. */
static size_t sort_pairs(Cpu *cpu, const Experts *experts, const Route *routes) {
    size_t pairs = cpu->rows * experts->used;
    uint32_t *starts = cpu->expert_starts;
    memset(starts, 0, (experts->count + (size_t)1) * sizeof *starts);
    for (size_t i = 0; i < pairs; i++)
        starts[routes[i].expert + 1]++;
    size_t blocks = 0;
    for (size_t e = 0; e < experts->count; e++) {
        blocks =
            add_row_blocks(cpu, blocks, (RowBlock){starts[e], starts[e + 1], (uint32_t)e, false});
        starts[e + 1] += starts[e];
    }
    for (size_t i = 0; i < pairs; i++) {
        uint32_t pair = starts[routes[i].expert]++;
        cpu->route_pairs[i] = pair;
        cpu->pair_rows[pair] = (uint32_t)(i / experts->used);
    }
    return blocks;
}

typedef struct {
    const Cpu *cpu;
    const Experts *experts;
    const Route *routes;
    float *sum;
    const float *in;
    QuantSlab *in_slabs;
} Mixing;

static void quantize_task(const void *context, size_t row) {
    const Mixing *work = context;
    const size_t width = work->experts->up.columns;
    work->cpu->kernels->quantize(work->in_slabs + row * (width / SLAB), 1, work->in + row * width,
                                 width);
}

static void mix_task(const void *context, size_t row) {
    const Mixing *work = context;
    const size_t width = work->experts->down.rows, used = work->experts->used;
    const float *terms[MAX_EXPERTS_USED + 1];
    float weights[MAX_EXPERTS_USED + 1], *sum = work->sum + row * width;
    for (size_t i = 0; i < used; i++) {
        terms[i] = work->cpu->pair_out + work->cpu->route_pairs[row * used + i] * width;
        weights[i] = work->routes[row * used + i].weight;
    }
    terms[used] = sum;
    weights[used] = 1;
    work->cpu->kernels->combine(sum, terms, weights, used + !work->experts->replaces, width);
}

void cpu_experts_add(Backend *b, const Experts *experts, float *sum, const Route *routes,
                     const float *in) {
    Cpu *cpu = cpu_of(b);
    size_t blocks = sort_pairs(cpu, experts, routes);
    /* `pair_out` is free until the second product. */
    Mixing *work = &(Mixing){cpu, experts, routes, sum, in, (void *)cpu->pair_out};
    parallel_for(cpu->thread_pool, cpu->rows, quantize_task, work);
    Product up = {
        .in = in,
        .in_slabs = work->in_slabs,
        .in_rows = cpu->pair_rows,
        .block_count = blocks,
        .projections = {{&experts->up, cpu->pair_hidden}},
        .projection_count = 1,
        .gate = experts->gate.rows > 0 ? &experts->gate : NULL,
        .activation = experts->activation,
    };
    Product down = {
        .in = cpu->pair_hidden,
        .block_count = blocks,
        .projections = {{&experts->down, cpu->pair_out}},
        .projection_count = 1,
    };
    run_product(cpu, &up);
    if (!up.gate)
        squared_relu_rows(cpu, cpu->pair_hidden, cpu->pair_hidden, cpu->rows * experts->used,
                          experts->up.rows);
    run_product(cpu, &down);
    parallel_for(cpu->thread_pool, cpu->rows, mix_task, work);
}
