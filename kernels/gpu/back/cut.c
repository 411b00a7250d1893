/* The grids of products. */
#include "kernels/gpu/back/cut.h"

enum {
    BAND_TOKENS = 1024,         /* whose inputs stay in the cache while the weights pass by */
    DOT_ROUNDS = 16,            /* slabs for a thread, where work-groups take turns */
    CORE_THREADS = 2 * THREADS, /* that run at once */
    ROUND_COLUMNS = 512,        /* for a work-group of round_input */
    MAX_DEPTHS = 32,
    /* In the time that a work-group takes for a slab: */
    GROUP_COST = 8, /* starting it, and storing its sums */
    JOIN_COST = 12,
    JOINED_SUMS = 2048, /* that a core stores and loads again */
};

static bool is_dot(Cut cut) {
    return cut.tokens <= SEVERAL_TOKENS;
}

/* Numbers the parts' rows and groups of rows, and returns how many groups there are. */
static uint32_t number_groups(ProductArguments *a, Cut cut) {
    uint32_t rows = a->mode == PRODUCT_GATED && !is_dot(cut) ? cut.rows / 2 : cut.rows;
    uint32_t groups = a->all_rows = 0;
    for (Part *part = a->parts; part < a->parts + a->part_count; part++) {
        part->first_group = (uint16_t)groups;
        part->first_row = a->all_rows;
        groups += groups_of(part->weights.rows, rows);
        a->all_rows += groups_of(part->weights.rows, TILE_ROWS) * TILE_ROWS;
    }
    a->all_rows *= a->mode == PRODUCT_GATED ? 2 : 1;
    return groups;
}

/* Cuts the columns so that the busiest core is done soonest. It runs MATRIX_ROWS threads in little
 * more than the time of fewer. */
static void choose_depths(const Gpu *gpu, ProductArguments *a, Cut cut, size_t groups,
                          size_t blocks) {
    uint32_t slabs = a->columns / SLAB;
    bool stays_whole = gpu->batch_invariant || a->routes ||
                       groups * blocks * cut.threads >= (size_t)2 * MATRIX_ROWS * gpu->cores;
    size_t best = SIZE_MAX;
    for (uint32_t tried = 1; tried <= MAX_DEPTHS; tried++) {
        uint32_t each = groups_of(groups_of(slabs, tried), STAGE_SLABS) * STAGE_SLABS;
        uint32_t depths = groups_of(slabs, each);
        size_t sums = (size_t)depths * a->tokens * a->all_rows;
        if (depths > 1 && (stays_whole || sums > gpu->scratch.sum_count))
            return;
        size_t turns = clamped(groups_of(groups * blocks * depths, gpu->cores),
                               MATRIX_ROWS / cut.threads, SIZE_MAX);
        size_t joining = depths > 1 ? JOIN_COST + sums / gpu->cores / JOINED_SUMS : 0;
        size_t cost = turns * (each + GROUP_COST) + joining;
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

/* The device's memory is busy only while many threads wait for it. So the teams of a product by
 * dots are as large as lets all run at once. Where there are too many, they are short-lived. */
static Cut choose_teams(const Gpu *gpu, ProductArguments *a, Cut cut, uint32_t blocks) {
    bool may_narrow = a->mode == PRODUCT_STORE && !gpu->batch_invariant; /* others store slabs */
    while (may_narrow && cut.rows > 8 && (size_t)number_groups(a, cut) * blocks < gpu->cores)
        cut.rows /= 2;
    size_t teams = (size_t)number_groups(a, cut) * blocks, room = (size_t)gpu->cores * CORE_THREADS;
    uint32_t matrices = a->mode == PRODUCT_GATED ? 2 : 1;
    uint32_t columns = a->parts[0].weights.format == FLOAT_BITS ? SLAB / 2 : SLAB;
    uint32_t shares = a->columns / columns * cut.rows / 4 * matrices; /* each of four rows */
    bool all_fit = teams * 2 * TILE_ROWS <= room && !gpu->batch_invariant;
    uint32_t team = THREADS, rounds = all_fit ? 1 : DOT_ROUNDS;
    while (team > TILE_ROWS * matrices &&
           (team / 2 * rounds >= shares || (all_fit && teams * team > room)))
        team /= 2;
    /* Small work-groups spread more evenly over the cores. Intel's have a fixed size. */
    if (gpu->width == 32)
        cut.threads = clamped(team, all_fit ? THREADS / 4 : THREADS / 2, THREADS);
    a->row_lanes = (uint16_t)(cut.rows / 4);
    a->team = (uint16_t)team;
    a->teams = (uint16_t)(cut.threads / team);
    cut.rows *= a->teams;
    return cut;
}

static void round_input(Gpu *gpu, ProductArguments a, Cut cut, uint32_t blocks) {
    a.depths = (uint16_t)(a.routes ? 1 : groups_of(a.columns, ROUND_COLUMNS));
    LAUNCH(gpu, round_input, ((Grid){THREADS, (size_t)blocks * cut.tokens / TOKEN_GROUP, a.depths}),
           a);
}

void launch_product(Gpu *gpu, ProductArguments *a, Cut cut, uint32_t blocks) {
    if (blocks == 0 || a->part_count == 0)
        return;
    if (cut.kernel == KERNEL_bytes_matrix) {
        a->rounded = a->routes ? gpu->scratch.pair_rounded : gpu->scratch.queries;
        round_input(gpu, *a, cut, blocks);
    } else if (is_dot(cut)) {
        cut = choose_teams(gpu, a, cut, blocks);
        a->has_codes = uses_dots(gpu);
        a->is_beside = can_run_beside(gpu, a);
    }
    uint32_t bands = groups_of(blocks, a->blocks ? 4 : BAND_TOKENS / cut.tokens);
    a->band = groups_of(blocks, bands);
    size_t groups = number_groups(a, cut);
    a->partial = gpu->scratch.sums;
    if (!is_dot(cut))
        choose_depths(gpu, a, cut, groups, blocks);
    Grid grid = {cut.threads, groups * a->band, (size_t)bands * a->depths};
    queue_reserve(&gpu->queue, estimated_seconds(gpu, multiply_adds(a, cut, blocks)));
    queue_add(&gpu->queue, cut.kernel, grid, a, sizeof *a);
    if (a->is_beside)
        queue_last(&gpu->queue, cut.kernel)->is_beside = true;
    uint32_t quads = a->all_rows / (a->mode == PRODUCT_GATED ? 8 : 4);
    if (a->depths > 1)
        LAUNCH(gpu, join_depths, ((Grid){THREADS, groups_of(quads, THREADS), a->tokens}), *a);
}
