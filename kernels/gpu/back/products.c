/* Chooses the kernel of each product, and launches the experts. */
#include <string.h>

#include "kernels/gpu/back/cut.h"

static const Cut SINGLE = {KERNEL_single_dot, THREADS, TILE_ROWS, 1};
static const Cut SEVERAL = {KERNEL_several_dot, THREADS, TILE_ROWS, SEVERAL_TOKENS};
static const Cut SLIM = {KERNEL_slim_matrix, MATRIX_THREADS, MATRIX_ROWS, SLIM_TOKENS};

static Cut wide_cut(const Gpu *gpu) {
    return (Cut){KERNEL_wide_matrix, MATRIX_THREADS, MATRIX_ROWS, WIDE_TOKENS(gpu->width)};
}

static Cut byte_cut(const Gpu *gpu) {
    return (Cut){KERNEL_bytes_matrix, BYTE_THREADS(gpu->width), BYTE_THREADS(gpu->width),
                 BYTE_TOKENS(gpu->width)};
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
    if (f->zero_slabs)
        weights.format |= ZERO_POINTS((uint32_t)__builtin_ctz(f->zero_slabs));
    memcpy(weights.levels, f->levels, sizeof weights.levels);
    return weights;
}

static Part part_of(const Matrix *matrix, Address out) {
    const TileFormat *f = &matrix->format;
    uint16_t top = f->has_levels || f->bits == FLOAT_BITS ? 0 : (uint16_t)((1U << f->bits) - 1);
    for (size_t i = 0; f->has_levels && i < 1U << f->bits; i++)
        top = f->levels[i] > top ? f->levels[i] : top;
    return (Part){gpu_weights(matrix), out, .top_level = top};
}

/* Whether a part can be multiplied in 8 bits. A gate must be stored as what it scales is. */
static bool suits_bytes(const ProductArguments *a, const Part *part) {
    const Weights *w = &part->weights, *up = &a->parts[1].weights;
    if (a->mode == PRODUCT_GATED && (w->format != up->format || w->factor != up->factor ||
                                     memcmp(w->levels, up->levels, sizeof w->levels) != 0))
        return false;
    return (w->format & 255) <= BYTE_WEIGHT_BITS && a->columns % (STAGE_SLABS * SLAB) == 0;
}

static Cut invariant_cut(const Gpu *gpu) {
    return gpu->matrix_units ? wide_cut(gpu) : SEVERAL;
}

/* Or as small and as exact as one. */
static bool is_router(const ProductArguments *a) {
    bool is_small = a->mode == PRODUCT_STORE;
    for (const Part *part = a->parts; part < a->parts + a->part_count; part++)
        is_small &= part->weights.format == FLOAT_BITS && part->weights.rows <= MATRIX_ROWS;
    return is_small;
}

/* A product that cannot give each core a stage of a wide cut takes the slim one. */
static Cut dense_cut(const Gpu *gpu, const ProductArguments *a) {
    if (gpu->batch_invariant)
        return invariant_cut(gpu);
    if (uses_dots(gpu) || (experts_use_dots(gpu) && is_router(a)))
        return a->tokens == 1 ? SINGLE : SEVERAL;
    Cut wide = wide_cut(gpu);
    size_t rows = a->mode == PRODUCT_GATED ? a->parts[1].weights.rows : 0;
    for (const Part *part = a->parts; part < a->parts + a->part_count; part++)
        rows += part->weights.rows;
    size_t stages = (size_t)groups_of(rows, wide.rows) * groups_of(a->tokens, wide.tokens) *
                    groups_of(a->columns / SLAB, STAGE_SLABS);
    return a->tokens <= SLIM_TOKENS || stages < gpu->cores ? SLIM : wide;
}

static bool uses_bytes(const Gpu *gpu) {
    bool is_long = gpu->step.has_prompt && gpu->step.rows >= gpu->byte_rows;
    return gpu->matrix_units && (is_long || gpu->batch_invariant);
}

/* Parts that suit bytes have a launch of their own. */
static void launch_dense(Gpu *gpu, ProductArguments *a, bool may_use_bytes) {
    a->tokens = gpu->step.rows;
    ProductArguments bytes = *a, others = *a;
    bytes.part_count = others.part_count = 0;
    for (const Part *part = a->parts; part < a->parts + a->part_count; part++) {
        ProductArguments *to =
            may_use_bytes && uses_bytes(gpu) && suits_bytes(a, part) ? &bytes : &others;
        to->parts[to->part_count++] = *part;
    }
    Cut cut = byte_cut(gpu);
    launch_product(gpu, &bytes, cut, groups_of(a->tokens, cut.tokens));
    cut = dense_cut(gpu, &others);
    launch_product(gpu, &others, cut, groups_of(a->tokens, cut.tokens));
}

static ProductArguments product(uint32_t mode, Address out, const Matrix *matrix, Address in) {
    return (ProductArguments){
        .parts = {part_of(matrix, out)},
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
        a.parts[i] = part_of(projections[i].matrix, address(projections[i].out));
    launch_dense(gpu_of(b), &a, true);
}

void gpu_project_add(Backend *b, float *sum, const Matrix *matrix, const float *in) {
    ProductArguments a = product(PRODUCT_ADD, address(sum), matrix, address(in));
    launch_dense(gpu_of(b), &a, true);
}

void gpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate) {
    ProductArguments a = gated_product(address(out), gate, up, activation, address(in));
    a.row_gate = address(row_gate);
    launch_dense(gpu_of(b), &a, true);
}

void gpu_head(Backend *b, float *logits, const Matrix *head, const float *in) {
    ProductArguments a = product(PRODUCT_STORE, address(logits), head, address(in));
    launch_dense(gpu_of(b), &a, false);
}

void gpu_route(Backend *b, const Experts *experts, Route *routes, const float *logits) {
    Gpu *gpu = gpu_of(b);
    RouteArguments arguments = {address(routes),
                                address(logits),
                                address(experts->scales),
                                address(experts->choice_bias),
                                gpu->step.rows,
                                experts->count,
                                experts->used,
                                experts->total_weight};
    Grid grid = {THREADS, groups_of(gpu->step.rows, THREADS / gpu->width), 1};
    LAUNCH(gpu, route, grid, arguments);
}

/* SINGLE takes the pairs as they come. */
static Cut experts_cut(const Gpu *gpu, const Experts *experts, const ProductArguments *a) {
    size_t pairs = (size_t)gpu->step.rows * experts->used;
    bool has_many = pairs > (size_t)experts->count * TOKEN_GROUP || gpu->batch_invariant;
    if (has_many && uses_bytes(gpu) && suits_bytes(a, a->parts))
        return byte_cut(gpu);
    if (gpu->batch_invariant)
        return invariant_cut(gpu);
    if (experts_use_dots(gpu))
        return gpu->step.rows <= SEVERAL_TOKENS || pairs < experts->count ? SINGLE : SEVERAL;
    return pairs <= (size_t)experts->count * SLIM_TOKENS ? SLIM : wide_cut(gpu);
}

/* Returns the most blocks that there can be. */
static uint32_t sort_pairs(Gpu *gpu, const Experts *experts, const Route *routes,
                           uint32_t block_tokens) {
    const Scratch *s = &gpu->scratch;
    uint32_t pairs = gpu->step.rows * experts->used;
    SortArguments arguments = {
        address(routes), s->blocks,     s->block_count, s->lists,
        gpu->step.rows,  experts->used, block_tokens,   follows_shared_expert(gpu)};
    LAUNCH(gpu, sort_pairs, ((Grid){THREADS, experts->count, 1}), arguments);
    queue_last(&gpu->queue, KERNEL_sort_pairs)->is_beside = arguments.is_beside;
    uint32_t begun = clamped(pairs, 0, experts->count);
    return begun + (pairs - begun) / block_tokens;
}

void gpu_experts_add(Backend *b, const Experts *experts, float *sum, const Route *routes,
                     const float *in) {
    Gpu *gpu = gpu_of(b);
    const Scratch *s = &gpu->scratch;
    uint32_t pairs = gpu->step.rows * experts->used;
    if (pairs == 0)
        return;
    const HostLayer *on_host = streaming_find(gpu, experts);
    bool is_gated = experts->gate.rows > 0;
    ProductArguments products[] = {
        is_gated ? gated_product(s->pair_hidden, &experts->gate, &experts->up, experts->activation,
                                 address(in))
                 : product(PRODUCT_STORE, s->pair_out, &experts->up, address(in)),
        product(PRODUCT_STORE, s->pair_out, &experts->down, s->pair_hidden),
    };
    Cut cuts[] = {experts_cut(gpu, experts, &products[0]), experts_cut(gpu, experts, &products[1])};
    /* Squares, and outputs that go to a norm, may pass the largest half. */
    bool in_halves = is_gated && !experts->replaces &&
                     (cuts[1].kernel == KERNEL_wide_matrix || cuts[1].kernel == KERNEL_slim_matrix);
    products[1].mode = in_halves ? PRODUCT_HALVES : PRODUCT_STORE;
    uint32_t block_tokens = clamped(cuts[0].tokens, cuts[1].tokens, SIZE_MAX);
    uint32_t blocks =
        block_tokens > 1 || on_host ? sort_pairs(gpu, experts, routes, block_tokens) : pairs;
    Experts near = on_host ? streaming_fetch(gpu, on_host, *experts, blocks) : *experts;
    products[0].parts[0].weights.tiles = address(near.gate.tiles);
    products[0].parts[is_gated].weights.tiles = address(near.up.tiles);
    products[1].parts[0].weights.tiles = address(near.down.tiles);
    products[0].tokens_per_input = experts->used;
    products[1].knows_routes = true;
    Launch shared;
    bool is_postponed = postpone_shared_expert(gpu, &shared);
    for (size_t i = 0; i < 2; i++) {
        ProductArguments *a = &products[i];
        a->tokens = pairs;
        a->routes = address(routes);
        a->block_cuts = block_tokens / cuts[i].tokens;
        if (block_tokens > 1) {
            a->blocks = s->blocks;
            a->block_count = s->block_count;
            a->lists = s->lists;
        }
        launch_product(gpu, a, cuts[i], blocks * a->block_cuts);
        if (i == 0 && is_postponed)
            queue_put_back(&gpu->queue, &shared);
        if (i == 0 && !is_gated)
            launch_squared_relu(gpu,
                                (InputArguments){s->pair_hidden, s->pair_out, 0, experts->up.rows,
                                                 experts_use_dots(gpu)},
                                pairs);
    }
    MixArguments mix = {
        address(sum),
        {s->pair_out, address(routes), s->block_count, experts->used, experts->replaces, in_halves},
        .width = experts->down.rows};
    Grid grid = {THREADS, groups_of(mix.width / 4, THREADS), gpu->step.rows};
    LAUNCH(gpu, mix_experts, grid, mix);
}
