/* Cuts matrix products into tasks: a block of rows times a few tiles. */
#include "kernels/cpu/matmul.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "kernels/cpu/lattice.h"

enum {
    BLOCK_ROWS = 64,   /* their sums stay in the L1 cache, and their inputs in L2 */
    PANEL_ROWS = 512,  /* that share the widening of a panel */
    ROW_STEP = 16,     /* blocks of a multiple of this leave the kernels no odd rows */
    QUANTIZE_ROWS = 8, /* in one task */
    GROUP_SUMS = 2 * PANEL_ROWS * TILE_ROWS,
    GROUP_TILES = 4,      /* that meet 256 columns of a prompt's rows while those are in L2 */
    TASK_BYTES = 1 << 16, /* of weights times rows, at least: less would cut the streams short */
};

typedef struct {
    const Cpu *cpu;
    const Product *product;
    size_t columns;
    size_t passes;          /* 2 if refining */
    size_t tiles;           /* of all projections */
    size_t tasks_per_block; /* in quantising */
} Work;

size_t add_row_blocks(Cpu *cpu, size_t count, RowBlock rows) {
    /* Many threads need smaller tasks, to end together. */
    size_t most = !rows.widens ? BLOCK_ROWS : cpu->threads > 4 ? PANEL_ROWS / 2 : PANEL_ROWS;
    for (size_t left = ceil_div(rows.rows, most); left > 0; left--) {
        RowBlock *block = &cpu->blocks[count++];
        *block = rows;
        block->rows =
            (uint32_t)min_size(rows.rows, ceil_div(rows.rows, left * ROW_STEP) * ROW_STEP);
        rows.first += block->rows;
        rows.rows -= block->rows;
    }
    return count;
}

static const float *input_row(const Work *work, size_t row) {
    return work->product->in + row_at(work->product->in_rows, row) * work->columns;
}

static_assert(sizeof(QuantBlock) <= MAX_BLOCK_BYTES &&
                  sizeof(QuantSlab) * MAX_BLOCK / SLAB <= MAX_BLOCK_BYTES,
              "the room of 256 columns");

/* QuantSlab[slabs][passes][block->rows], or blocks of 256 columns: [blocks][block->rows] */
static void *quantized_block(const Work *work, const RowBlock *block) {
    return work->cpu->quantized + block->first * work->passes * quantized_bytes(work->columns);
}

static void quantize_row(const Work *work, const RowBlock *block, size_t row) {
    const CpuKernels *kernels = work->cpu->kernels;
    const float *in = input_row(work, block->first + row);
    const BlockProduct *by_blocks = work->product->by_blocks;
    if (block->widens) {
        by_blocks->quantize((uint8_t *)quantized_block(work, block) + row * by_blocks->bytes,
                            block->rows, in, work->columns);
        return;
    }
    QuantSlab *slab = (QuantSlab *)quantized_block(work, block) + row;
    size_t stride = work->passes * block->rows;
    if (work->product->in_slabs) {
        const size_t count = work->columns / SLAB;
        const size_t first = row_at(work->product->in_rows, block->first + row) * count;
        for (size_t s = 0; s < count; s++)
            slab[s * stride] = work->product->in_slabs[first + s];
        return;
    }
    (work->product->narrows ? kernels->quantize_narrow : kernels->quantize)(slab, stride, in,
                                                                            work->columns);
    for (size_t c = 0; work->product->refine && c < work->columns; c += SLAB, slab += stride) {
        float rest[SLAB];
        for (size_t i = 0; i < SLAB; i++)
            rest[i] = in[c + i] - slab->scale * (float)slab->codes[i];
        kernels->quantize(slab + block->rows, stride, rest, SLAB);
    }
}

static void quantize_task(const void *context, size_t index) {
    const Work *work = context;
    const RowBlock *block = &work->cpu->blocks[index / work->tasks_per_block];
    size_t first = index % work->tasks_per_block * QUANTIZE_ROWS;
    for (size_t r = first; r < min_size(first + QUANTIZE_ROWS, block->rows); r++)
        quantize_row(work, block, r);
}

/* One tile of a matrix, and where its product goes: [rows][TILE_ROWS], with room for each pass. */
typedef struct {
    const Matrix *matrix;
    size_t tile;
    float *sums;
} TileWork;

static size_t block_bytes(const Matrix *matrix) {
    return tile_bytes(&(Matrix){.columns = MAX_BLOCK, .format = matrix->format});
}

static const uint8_t *packed_block(TileWork at, size_t index) {
    return at.matrix->tiles + at.tile * tile_bytes(at.matrix) + index * block_bytes(at.matrix);
}

static void multiply_block(const Work *work, const RowBlock *block, TileWork at, size_t index,
                           const uint8_t *next) {
    const CpuKernels *kernels = work->cpu->kernels;
    const BlockProduct *by_blocks = work->product->by_blocks;
    ExpandedBlock room;
    Matrix plain = plain_block(kernels, &at.matrix->format, packed_block(at, index), &room);
    plain.columns = (uint32_t)min_size(MAX_BLOCK, work->columns - index * MAX_BLOCK);
    const uint8_t *in = quantized_block(work, block);
    by_blocks->multiply(at.sums, &plain, in + index * block->rows * by_blocks->bytes, block->rows,
                        next);
}

static void multiply_tile(const Work *work, const RowBlock *block, TileWork at) {
    const CpuKernels *kernels = work->cpu->kernels;
    const Matrix *matrix = at.matrix;
    const void *in = quantized_block(work, block);
    size_t rows = work->passes * block->rows, count = (size_t)block->rows * TILE_ROWS;
    if (matrix->format.bits == FLOAT_BITS) {
        const float *floats[PANEL_ROWS];
        for (size_t r = 0; r < block->rows; r++)
            floats[r] = input_row(work, block->first + r);
        StripProduct product = {at.sums, TILE_ROWS, floats, 0, block->rows, matrix->columns, NULL};
        kernels->multiply_floats(&product,
                                 (const void *)(matrix->tiles + at.tile * tile_bytes(matrix)));
    } else if (matrix->format.index_bits) {
        multiply_lattice_tile(kernels, at.sums, matrix, at.tile, in, rows);
    } else if (work->product->narrows) {
        kernels->multiply_narrow(at.sums, matrix, at.tile, in, rows);
    } else {
        kernels->multiply_tile(at.sums, matrix, at.tile, in, rows);
        if (work->product->refine)
            add_scaled(at.sums, at.sums + count, 1, count);
    }
}

/* The `count` tiles are followed in their matrices by those `step` further. */
static void multiply_tiles(const Work *work, const RowBlock *block, const TileWork *tiles,
                           size_t count, size_t step) {
    bool widens[GROUP_TILES];
    for (size_t i = 0; i < count; i++) {
        memset(tiles[i].sums, 0, work->passes * block->rows * TILE_ROWS * sizeof(float));
        widens[i] = block->widens && tiles[i].matrix->format.bits != FLOAT_BITS;
        if (!widens[i])
            multiply_tile(work, block, tiles[i]);
    }
    size_t blocks = block->widens ? ceil_div(work->columns, MAX_BLOCK) : 0;
    for (size_t b = 0; b < blocks; b++) {
        for (size_t i = 0; i < count; i++) {
            TileWork later = tiles[i];
            later.tile += b + 1 < blocks ? 0 : step;
            if (widens[i])
                multiply_block(work, block, tiles[i], b, packed_block(later, (b + 1) % blocks));
        }
    }
}

static float *output_at(const Work *work, const RowBlock *block, const Projection *projection,
                        size_t row, size_t tile) {
    return projection->out +
           row_at(work->product->out_rows, block->first + row) * projection->matrix->rows +
           tile * TILE_ROWS;
}

static void write_sums(float *out, const float *sums, size_t count, bool adds) {
    if (adds)
        add_scaled(out, sums, 1, count);
    else if (count == TILE_ROWS) /* a constant size avoids a slow string instruction */
        memcpy(out, sums, TILE_ROWS * sizeof *sums);
    else
        memcpy(out, sums, count * sizeof *sums);
}

/* With their gates, they are at most GROUP_TILES, and have at most GROUP_SUMS. */
static void compute_tiles(const Work *work, const RowBlock *block, const Projection *projection,
                          size_t first, size_t count) {
    const Product *product = work->product;
    const size_t size = (size_t)block->rows * TILE_ROWS, total = product->gate ? 2 * count : count;
    alignas(64) float sums[GROUP_SUMS];
    TileWork tiles[GROUP_TILES];
    for (size_t i = 0; i < total; i++) {
        const Matrix *matrix = i < count ? projection->matrix : product->gate;
        tiles[i] = (TileWork){matrix, block->expert * matrix_tiles(matrix) + first + i % count,
                              sums + i * work->passes * size};
    }
    for (size_t r = 0; !block->widens && r < block->rows; r++) {
        __builtin_prefetch(output_at(work, block, projection, r, first), 0, 2);
        __builtin_prefetch(output_at(work, block, projection, r, first) + TILE_ROWS / 2, 0, 2);
    }
    multiply_tiles(work, block, tiles, total, count);
    for (size_t i = 0; product->gate && i < count; i++)
        work->cpu->kernels->gate(tiles[i].sums, tiles[count + i].sums, product->activation, size);
    enum { ROWS_AHEAD = 12 };
    const size_t columns = projection->matrix->rows - first * TILE_ROWS;
    for (size_t r = 0; r < block->rows; r++) {
        float *out = output_at(work, block, projection, r, first);
        size_t later = min_size(r + ROWS_AHEAD, block->rows - 1);
        for (size_t i = 0; block->widens && i < 2 * count; i++)
            __builtin_prefetch(output_at(work, block, projection, later, first) +
                               i * TILE_ROWS / 2);
        for (size_t i = 0; i < count; i++)
            write_sums(out + i * TILE_ROWS, tiles[i].sums + r * TILE_ROWS,
                       min_size(TILE_ROWS, columns - i * TILE_ROWS), product->add);
    }
}

/* Counts by block, and then by tile. */
static void product_task(const void *context, size_t first, size_t end) {
    const Work *work = context;
    for (size_t count; first < end; first += count) {
        const RowBlock *block = &work->cpu->blocks[first / work->tiles];
        const Projection *projection = work->product->projections;
        size_t tile = first % work->tiles;
        for (; tile >= matrix_tiles(projection->matrix); projection++)
            tile -= matrix_tiles(projection->matrix);
        size_t most = block->rows > PANEL_ROWS / 2 ? GROUP_TILES / 2 : GROUP_TILES;
        most = !block->widens ? 1 : work->product->gate ? most / 2 : most;
        count = min_size(most, min_size(end - first, matrix_tiles(projection->matrix) - tile));
        compute_tiles(work, block, projection, tile, count);
    }
}

void run_product(Cpu *cpu, const Product *product) {
    if (product->unit_rows > 0)
        run_unit_product(cpu, product);
    size_t blocks = product->block_count;
    if (blocks == 0)
        return;
    Work work = {cpu, product, .columns = product->projections[0].matrix->columns,
                 .passes = product->refine ? 2 : 1};
    for (size_t i = 0; i < product->projection_count; i++)
        work.tiles += matrix_tiles(product->projections[i].matrix);

    size_t most_rows = 1;
    for (size_t i = 0; i < blocks; i++)
        most_rows = max_size(most_rows, cpu->blocks[i].rows);
    work.tasks_per_block = ceil_div(most_rows, QUANTIZE_ROWS);
    parallel_for(cpu->thread_pool, blocks * work.tasks_per_block, quantize_task, &work);

    size_t least = ceil_div(TASK_BYTES, tile_bytes(product->projections->matrix) * most_rows);
    parallel_ranges(cpu->thread_pool, blocks * work.tiles, least, product_task, &work);
}

/* How the rows of prompts meet a matrix. They may be rounded for a faster product. */
typedef struct {
    bool widens, narrows, on_unit;
    const BlockProduct *by_blocks;
} Method;

static Method method_for(const Cpu *cpu, const Matrix *matrix) {
    const CpuKernels *kernels = cpu->kernels;
    const TileFormat *format = &matrix->format;
    if (format->bits == FLOAT_BITS)
        return (Method){0};
    if (format->bits == 8 && cpu->step.is_tower && kernels->multiply_narrow)
        return (Method){.narrows = true};
    if (kernels->matrix_unit) /* beside weights of 8 bits, a panel's rounding would show */
        return (Method){format->bits != 8 && matrix->columns % MAX_BLOCK == 0, .on_unit = true};
    const BlockProduct *by_blocks = kernels->block_product ? kernels->block_product(format) : NULL;
    return (Method){by_blocks, .by_blocks = by_blocks};
}

/* Floats go with any method, since they read the input as it is. */
static bool shares_method(const Cpu *cpu, Method method, const Matrix *matrix) {
    Method own = method_for(cpu, matrix);
    return matrix->format.bits == FLOAT_BITS ||
           (own.widens == method.widens && own.narrows == method.narrows &&
            own.on_unit == method.on_unit && own.by_blocks == method.by_blocks);
}

/* The projections share the method of the first. */
static Product dense_product(Cpu *cpu, const float *in, const Projection *projections, size_t count,
                             const Matrix *gate) {
    Method method = method_for(cpu, projections->matrix);
    if (gate && (gate->format.bits == FLOAT_BITS || !shares_method(cpu, method, gate)))
        method = (Method){0};
    uint32_t wide = method.widens || method.on_unit ? (uint32_t)cpu->prompt_rows : 0;
    size_t blocks =
        method.on_unit ? 0 : add_row_blocks(cpu, 0, (RowBlock){.rows = wide, .widens = true});
    Product product = {
        .in = in,
        .in_rows = wide > 0 ? cpu->role_rows : NULL,
        .out_rows = wide > 0 ? cpu->role_rows : NULL,
        .block_count = add_row_blocks(
            cpu, blocks, (RowBlock){.first = wide, .rows = (uint32_t)cpu->rows - wide}),
        .unit_rows = method.on_unit ? wide : 0,
        .unit_coding = method.widens ? CODING_BYTES : CODING_BFLOATS,
        .projection_count = count,
        .gate = gate,
        .narrows = method.narrows,
        .by_blocks = method.by_blocks,
    };
    memcpy(product.projections, projections, count * sizeof *projections);
    return product;
}

void cpu_project(Backend *b, const Projection *projections, size_t count, const float *in) {
    Cpu *cpu = cpu_of(b);
    for (size_t taken; count > 0; projections += taken, count -= taken) {
        Method method = method_for(cpu, projections->matrix);
        for (taken = 1; taken < count; taken++)
            if (cpu->prompt_rows > 0 && !shares_method(cpu, method, projections[taken].matrix))
                break;
        Product product = dense_product(cpu, in, projections, taken, NULL);
        run_product(cpu, &product);
    }
}

void cpu_project_add(Backend *b, float *sum, const Matrix *matrix, const float *in) {
    Product product = dense_product(cpu_of(b), in, &(Projection){matrix, sum}, 1, NULL);
    product.add = true;
    run_product(cpu_of(b), &product);
}

/* Beside 8-bit weights, rounding the head's input would be a fifth of all the error in the logits.
 * Beside coarser ones it does not show. */
void cpu_head(Backend *b, float *logits, const Matrix *head, const float *in) {
    Product product = dense_product(cpu_of(b), in, &(Projection){head, logits}, 1, NULL);
    product.refine = head->format.bits == 8;
    run_product(cpu_of(b), &product);
}

typedef struct {
    const CpuKernels *kernels;
    const Projection *projection;
    const float *gates;
} RowGating;

static void gate_row_task(const void *context, size_t row) {
    const RowGating *work = context;
    const size_t width = work->projection->matrix->rows;
    float *out = work->projection->out + row * width;
    work->kernels->scale(out, out, sigmoid(work->gates[row]), NULL, width);
}

void cpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate) {
    Cpu *cpu = cpu_of(b);
    Product product = dense_product(cpu, in, &(Projection){up, out}, 1, gate);
    product.activation = activation;
    run_product(cpu, &product);
    if (row_gate)
        parallel_for(cpu->thread_pool, cpu->rows, gate_row_task,
                     &(RowGating){cpu->kernels, product.projections, row_gate});
}
