/* Cuts matrix products into tasks: a block of rows times a few tiles. */
#include "kernels/cpu/matmul.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "kernels/cpu/lattice.h"

enum {
    BLOCK_ROWS = 64,     /* their sums stay in the L1 cache, and their inputs in L2 */
    PANEL_ROWS = 256,    /* that share the widening of a panel */
    ROW_STEP = 16,       /* blocks of a multiple of this leave the kernels no odd rows */
    QUANTIZE_ROWS = 8,   /* in one task */
    TASKS_PER_THREAD = 8 /* enough to even out the threads; more would cut the streams short */
};

typedef struct {
    const Cpu *cpu;
    const Product *product;
    size_t columns;
    size_t passes; /* 2 if refining */
    size_t tiles;  /* of all projections */
    size_t tasks_per_block;
} Work;

size_t add_row_blocks(Cpu *cpu, size_t count, RowBlock rows) {
    for (size_t left = ceil_div(rows.rows, rows.widens ? PANEL_ROWS : BLOCK_ROWS); left > 0;
         left--) {
        RowBlock *block = &cpu->blocks[count++];
        *block = rows;
        block->rows =
            (uint32_t)min_size(rows.rows, ceil_div(rows.rows, left * ROW_STEP) * ROW_STEP);
        rows.first += block->rows;
        rows.rows -= block->rows;
    }
    return count;
}

static size_t row_at(const uint32_t *rows, size_t index) {
    return rows ? rows[index] : index;
}

static const float *input_row(const Work *work, size_t row) {
    return work->product->in + row_at(work->product->in_rows, row) * work->columns;
}

static_assert(sizeof(QuantBlock) <= sizeof(QuantSlab) * MAX_BLOCK / SLAB, "the room of its slabs");

/* QuantSlab[slabs][passes][block->rows], or QuantBlock[panels][block->rows] */
static void *quantized_block(const Work *work, const RowBlock *block) {
    size_t slabs = block->first * work->passes * (work->columns / SLAB);
    return work->cpu->quantized + slabs * sizeof(QuantSlab);
}

static void quantize_row(const Work *work, const RowBlock *block, size_t row) {
    const CpuKernels *kernels = work->cpu->kernels;
    const float *in = input_row(work, block->first + row);
    if (block->widens) {
        kernels->quantize_blocks((QuantBlock *)quantized_block(work, block) + row, block->rows, in,
                                 work->columns);
        return;
    }
    QuantSlab *slab = (QuantSlab *)quantized_block(work, block) + row;
    size_t stride = work->passes * block->rows;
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

static void multiply_widened(const Work *work, const RowBlock *block, const Matrix *matrix,
                             size_t tile, float *sums) {
    const CpuKernels *kernels = work->cpu->kernels;
    const QuantBlock *in = quantized_block(work, block);
    size_t panels = matrix->columns / MAX_BLOCK;
    size_t bytes = tile_bytes(matrix) / panels;
    for (size_t i = 0; i < panels; i++) {
        Panel panel;
        ExpandedBlock room;
        Matrix plain = plain_block(kernels, &matrix->format,
                                   matrix->tiles + (tile * panels + i) * bytes, &room);
        kernels->widen(&panel, &plain.format, plain.tiles);
        kernels->multiply_panel(sums, &panel, in + i * block->rows, block->rows);
    }
}

/* sums: [block->rows][TILE_ROWS], with room for each pass */
static void multiply_tile(const Work *work, const RowBlock *block, const Matrix *matrix,
                          size_t tile, float *sums) {
    const CpuKernels *kernels = work->cpu->kernels;
    tile += block->expert * matrix_tiles(matrix);
    size_t count = (size_t)block->rows * TILE_ROWS;
    memset(sums, 0, work->passes * count * sizeof *sums);
    if (matrix->format.bits == FLOAT_BITS) {
        const float *in[PANEL_ROWS];
        for (size_t r = 0; r < block->rows; r++)
            in[r] = input_row(work, block->first + r);
        StripProduct product = {sums, TILE_ROWS, in, 0, block->rows, matrix->columns};
        kernels->multiply_floats(&product,
                                 (const void *)(matrix->tiles + tile * tile_bytes(matrix)));
    } else if (block->widens) {
        multiply_widened(work, block, matrix, tile, sums);
    } else if (matrix->format.index_bits) {
        multiply_lattice_tile(kernels, sums, matrix, tile, quantized_block(work, block),
                              block->rows);
    } else if (work->product->narrows) {
        kernels->multiply_narrow(sums, matrix, tile, quantized_block(work, block), block->rows);
    } else {
        kernels->multiply_tile(sums, matrix, tile, quantized_block(work, block),
                               work->passes * block->rows);
        if (work->product->refine)
            add_scaled(sums, sums + count, 1, count);
    }
}

static void compute_tile(const Work *work, const RowBlock *block, const Projection *projection,
                         size_t tile) {
    const Product *product = work->product;
    size_t stride = projection->matrix->rows;
    float *outs[PANEL_ROWS];
    for (size_t r = 0; r < block->rows; r++) {
        outs[r] = projection->out + row_at(product->out_rows, block->first + r) * stride +
                  tile * TILE_ROWS;
        __builtin_prefetch(outs[r], 0, 2);
        __builtin_prefetch(outs[r] + TILE_ROWS / 2, 0, 2);
    }
    alignas(64) float sums[PANEL_ROWS * TILE_ROWS];
    multiply_tile(work, block, projection->matrix, tile, sums);
    if (product->gate) {
        alignas(64) float gates[PANEL_ROWS * TILE_ROWS];
        multiply_tile(work, block, product->gate, tile, gates);
        work->cpu->kernels->gate(sums, gates, product->activation, (size_t)block->rows * TILE_ROWS);
    }
    size_t count = min_size(TILE_ROWS, stride - tile * TILE_ROWS);
    for (size_t r = 0; r < block->rows; r++) {
        if (product->add)
            add_scaled(outs[r], sums + r * TILE_ROWS, 1, count);
        else if (count == TILE_ROWS) /* a constant size avoids a slow string instruction */
            memcpy(outs[r], sums + r * TILE_ROWS, TILE_ROWS * sizeof *sums);
        else
            memcpy(outs[r], sums + r * TILE_ROWS, count * sizeof *sums);
    }
}

static void product_task(const void *context, size_t index) {
    const Work *work = context;
    const RowBlock *block = &work->cpu->blocks[index / work->tasks_per_block];
    size_t part = index % work->tasks_per_block;
    size_t end = (part + 1) * work->tiles / work->tasks_per_block;
    for (size_t next = part * work->tiles / work->tasks_per_block; next < end; next++) {
        const Projection *projection = work->product->projections;
        size_t tile = next;
        for (; tile >= matrix_tiles(projection->matrix); projection++)
            tile -= matrix_tiles(projection->matrix);
        compute_tile(work, block, projection, tile);
    }
}

void run_product(Cpu *cpu, const Product *product) {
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

    size_t wanted = (size_t)cpu->threads * TASKS_PER_THREAD * (most_rows > 8 ? 4 : 1);
    work.tasks_per_block = min_size(work.tiles, ceil_div(wanted, blocks));
    parallel_for(cpu->thread_pool, blocks * work.tasks_per_block, product_task, &work);
}

/* Beside weights of 8 bits, the panel's rounding would show. */
static bool may_widen(const Matrix *matrix) {
    return matrix->format.bits != 8;
}

static Product dense_product(Cpu *cpu, const float *in, const Projection *projections, size_t count,
                             const Matrix *gate) {
    bool widens = cpu->kernels->widen && projections->matrix->columns % MAX_BLOCK == 0 &&
                  (!gate || may_widen(gate));
    bool narrows = cpu->step.is_tower && cpu->kernels->multiply_narrow && !gate;
    for (size_t i = 0; i < count; i++) {
        widens = widens && may_widen(projections[i].matrix);
        narrows = narrows && projections[i].matrix->format.bits == 8;
    }
    uint32_t wide = widens ? (uint32_t)cpu->prompt_rows : 0;
    size_t blocks = add_row_blocks(cpu, 0, (RowBlock){.rows = wide, .widens = true});
    Product product = {
        .in = in,
        .in_rows = wide > 0 ? cpu->role_rows : NULL,
        .out_rows = wide > 0 ? cpu->role_rows : NULL,
        .block_count = add_row_blocks(
            cpu, blocks, (RowBlock){.first = wide, .rows = (uint32_t)cpu->rows - wide}),
        .projection_count = count,
        .gate = gate,
        .narrows = narrows,
    };
    memcpy(product.projections, projections, count * sizeof *projections);
    return product;
}

void cpu_project(Backend *b, const Projection *projections, size_t count, const float *in) {
    Product product = dense_product(cpu_of(b), in, projections, count, NULL);
    run_product(cpu_of(b), &product);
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

void cpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate) {
    Cpu *cpu = cpu_of(b);
    Product product = dense_product(cpu, in, &(Projection){up, out}, 1, gate);
    product.activation = activation;
    run_product(cpu, &product);
    for (size_t r = 0; row_gate && r < cpu->rows; r++, out += up->rows)
        cpu->kernels->scale(out, out, sigmoid(row_gate[r]), NULL, up->rows);
}
