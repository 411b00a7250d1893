/* Chooses the kernel and the grid of each product, and launches the experts. */
#include <string.h>

#include "kernels/gpu/back/ops.h"

enum {
    BAND_TOKENS = 1024, /* whose inputs stay in the cache while the weights pass by */
    MAX_DEPTHS = 32,
    /* In the time that a work-group takes for a slab: */
    GROUP_COST = 8, /* starting it, and storing its sums */
    JOIN_COST = 12,
};

/* A work-group multiplies `rows` rows of weights by `tokens` tokens. */
typedef struct {
    KernelId kernel;
    uint32_t threads, rows, tokens;
} Cut;

static const Cut SINGLE = {KERNEL_single_dot, THREADS, TILE_ROWS, 1};
static const Cut SEVERAL = {KERNEL_several_dot, THREADS, TILE_ROWS, SEVERAL_TOKENS};
static const Cut SLIM = {KERNEL_slim_matrix, MATRIX_THREADS, MATRIX_ROWS, SLIM_TOKENS};

static Cut wide_cut(const Gpu *gpu) {
    return (Cut){KERNEL_wide_matrix, MATRIX_THREADS, MATRIX_ROWS, WIDE_TOKENS(gpu->width)};
}

static bool is_dot(Cut cut) {
    return cut.tokens <= SEVERAL_TOKENS;
}

Weights gpu_weights(const Matrix *matrix) {
    const TileFormat *f = &matrix->format;
    Weights weights = {
        .tiles = address(matrix->tiles),
        .rows = matrix->rows,
        .tile_bytes = (uint32_t)tile_bytes(matrix),
        .format = f->bits == FLOAT_BITS
                      ? FLOAT_BITS
                      : FORMAT(f->bits, f->groups, f->zero, f->has_min, f->has_levels),
        .factor = tile_scale_factor(f),
    };
    if (f->index_bits)
        weights.format |= LATTICE(f->index_bits, f->shares_sub_scales);
    memcpy(weights.levels, f->levels, sizeof weights.levels);
    return weights;
}

/* Numbers the parts' groups of rows, and returns how many there are. */
static uint32_t number_groups(ProductArguments *a, Cut cut) {
    uint32_t rows = a->mode == PRODUCT_GATED && !is_dot(cut) ? cut.rows / 2 : cut.rows;
    uint32_t groups = 0;
    for (Part *part = a->parts; part < a->parts + a->part_count; part++) {
        part->first_group = groups;
        groups += groups_of(part->weights.rows, rows);
    }
    return groups;
}

/* Cuts the columns so that the busiest core is done soonest. It runs two work-groups in little more
 * than the time of one. */
static void choose_depths(const Gpu *gpu, ProductArguments *a, size_t groups, size_t blocks) {
    uint32_t slabs = a->columns / SLAB;
    bool is_large = a->routes || groups * blocks >= (size_t)4 * gpu->cores;
    size_t best = SIZE_MAX;
    for (uint32_t tried = 1; tried <= MAX_DEPTHS; tried++) {
        uint32_t each = groups_of(groups_of(slabs, tried), STAGE_SLABS) * STAGE_SLABS;
        uint32_t depths = groups_of(slabs, each);
        bool has_room = groups * depths * a->tokens * MATRIX_ROWS <= gpu->scratch.sum_count;
        if (depths > 1 && (is_large || !has_room))
            return;
        size_t turns = clamped(groups_of(groups * blocks * depths, gpu->cores), 2, SIZE_MAX);
        size_t cost = turns * (each + GROUP_COST) + (depths > 1 ? JOIN_COST : 0);
        if (cost < best) {
            best = cost;
            a->depths = (uint16_t)depths;
            a->depth_slabs = (uint16_t)each;
        }
    }
}

/* Blocks count as full, which also covers the time that reading the weights takes. */
static double multiply_adds(const ProductArguments *a, Cut cut, uint32_t blocks) {
    double rows = a->mode == PRODUCT_GATED ? a->parts[1].weights.rows : 0;
    for (const Part *part = a->parts; part < a->parts + a->part_count; part++)
        rows += part->weights.rows;
    return rows * a->columns * blocks * clamped(cut.tokens, SEVERAL_TOKENS, SIZE_MAX);
}

static void launch_product(Gpu *gpu, ProductArguments *a, Cut cut, uint32_t blocks) {
    if (blocks == 0)
        return;
    /* A gated product stores whole slabs. Others take narrower groups to fill the device. */
    while (is_dot(cut) && a->mode != PRODUCT_GATED && cut.rows > 8 &&
           (size_t)number_groups(a, cut) * blocks < gpu->cores)
        cut.rows /= 2;
    a->row_lanes = (uint16_t)(is_dot(cut) ? cut.rows / 4 : 0);
    uint32_t bands = groups_of(blocks, a->blocks ? 4 : BAND_TOKENS / cut.tokens);
    a->band = groups_of(blocks, bands);
    size_t groups = number_groups(a, cut);
    a->partial = gpu->scratch.sums;
    if (!is_dot(cut))
        choose_depths(gpu, a, groups, blocks);
    Grid grid = {cut.threads, groups * a->band, (size_t)bands * a->depths};
    queue_reserve(&gpu->queue, estimated_seconds(gpu, multiply_adds(a, cut, blocks)));
    queue_add(&gpu->queue, cut.kernel, grid, a, sizeof *a);
    if (a->depths > 1)
        LAUNCH(gpu, join_depths, ((Grid){THREADS, groups, groups_of(a->tokens, JOIN_TOKENS)}), *a);
}

static Cut dense_cut(const Gpu *gpu, uint32_t tokens) {
    if (uses_dots(gpu))
        return tokens == 1 ? SINGLE : SEVERAL;
    return tokens <= SLIM_TOKENS ? SLIM : wide_cut(gpu);
}

static void launch_dense(Gpu *gpu, ProductArguments *a) {
    a->tokens = gpu->step.rows;
    Cut cut = dense_cut(gpu, a->tokens);
    launch_product(gpu, a, cut, groups_of(a->tokens, cut.tokens));
}

static ProductArguments product(uint32_t mode, Address out, const Matrix *matrix, Address in) {
    return (ProductArguments){
        .parts = {{.weights = gpu_weights(matrix), .out = out}},
        .in = in,
        .part_count = 1,
        .mode = mode,
        .columns = matrix->columns,
        .tokens_per_input = 1,
        .depths = 1,
    };
}

static ProductArguments gated_product(Address out, const Matrix *gate, const Matrix *up,
                                      Activation activation, Address in) {
    ProductArguments a = product(PRODUCT_GATED, out, gate, in);
    a.with_gelu = activation == ACTIVATION_GELU;
    a.parts[1].weights = gpu_weights(up);
    return a;
}

void gpu_project(Backend *b, const Projection *projections, size_t count, const float *in) {
    ProductArguments a = product(PRODUCT_STORE, 0, projections[0].matrix, address(in));
    a.part_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        a.parts[i] = (Part){gpu_weights(projections[i].matrix), .out = address(projections[i].out)};
    launch_dense(gpu_of(b), &a);
}

void gpu_project_add(Backend *b, float *sum, const Matrix *matrix, const float *in) {
    ProductArguments a = product(PRODUCT_ADD, address(sum), matrix, address(in));
    launch_dense(gpu_of(b), &a);
}

void gpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate) {
    ProductArguments a = gated_product(address(out), gate, up, activation, address(in));
    a.row_gate = address(row_gate);
    launch_dense(gpu_of(b), &a);
}

void gpu_head(Backend *b, float *logits, const Matrix *head, const float *in) {
    gpu_project(b, &(Projection){head, logits}, 1, in);
}

void gpu_route(Backend *b, const Experts *experts, Route *routes, const float *logits) {
    Gpu *gpu = gpu_of(b);
    RouteArguments arguments = {address(routes),
                                address(logits),
                                address(experts->scales),
                                gpu->step.rows,
                                experts->count,
                                experts->used,
                                0};
    Grid grid = {THREADS, groups_of(gpu->step.rows, THREADS / gpu->width), 1};
    LAUNCH(gpu, route, grid, arguments);
}

/* SINGLE takes the pairs as they come. */
static Cut experts_cut(const Gpu *gpu, const Experts *experts) {
    size_t pairs = (size_t)gpu->step.rows * experts->used;
    if (uses_dots(gpu))
        return gpu->step.rows <= SEVERAL_TOKENS || pairs < experts->count ? SINGLE : SEVERAL;
    return pairs <= (size_t)experts->count * SLIM_TOKENS ? SLIM : wide_cut(gpu);
}

/* Returns the most blocks that there can be. */
static uint32_t sort_pairs(Gpu *gpu, const Experts *experts, const Route *routes, Cut cut) {
    const Scratch *s = &gpu->scratch;
    uint32_t pairs = gpu->step.rows * experts->used;
    SortArguments arguments = {address(routes), s->blocks,     s->block_count, s->lists,
                               gpu->step.rows,  experts->used, cut.tokens,     0};
    LAUNCH(gpu, sort_pairs, ((Grid){THREADS, experts->count, 1}), arguments);
    uint32_t begun = clamped(pairs, 0, experts->count);
    return begun + (pairs - begun) / cut.tokens;
}

void gpu_experts_add(Backend *b, const Experts *experts, float *sum, const Route *routes,
                     const float *in) {
    Gpu *gpu = gpu_of(b);
    const Scratch *s = &gpu->scratch;
    uint32_t pairs = gpu->step.rows * experts->used;
    if (pairs == 0)
        return;
    Cut cut = experts_cut(gpu, experts);
    const HostLayer *on_host = streaming_find(gpu, experts);
    uint32_t blocks = cut.tokens > 1 || on_host ? sort_pairs(gpu, experts, routes, cut) : pairs;
    Experts near = on_host ? streaming_fetch(gpu, on_host, *experts, blocks) : *experts;
    ProductArguments products[] = {
        gated_product(s->pair_hidden, &near.gate, &near.up, experts->activation, address(in)),
        product(PRODUCT_STORE, s->pair_out, &near.down, s->pair_hidden),
    };
    products[0].tokens_per_input = experts->used;
    for (ProductArguments *a = products; a < products + 2; a++) {
        a->tokens = pairs;
        a->routes = address(routes);
        if (cut.tokens > 1) {
            a->blocks = s->blocks;
            a->block_count = s->block_count;
            a->lists = s->lists;
        }
        launch_product(gpu, a, cut, blocks);
    }
    MixArguments mix = {address(sum),       address(routes), s->pair_out,       s->block_count,
                        experts->down.rows, experts->used,   experts->replaces, 0};
    Grid grid = {THREADS, groups_of(mix.width / 4, THREADS), gpu->step.rows};
    LAUNCH(gpu, mix_experts, grid, mix);
}
