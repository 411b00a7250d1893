/* The products of prompts on a matrix unit.
 *
 * The unit is so fast that moving its operands is most of the work. So a thread stays with one
 * block of rows and one range of tiles, takes a few tiles through each chunk of the rows while that
 * is in its L2 cache, and prefetches the weights that come next.
 *
 * Experts and answers have too few rows to pay for unpacking the weights, and stay with the vector
 * units. Their exact product is slower here, since its sums leave the unit after every slab. */
#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/cpu/lattice.h"
#include "kernels/cpu/matmul.h"
#include "kernels/cpu/matrix_unit.h"

enum {
    BYTE_ROWS = 512, /* in a block; they share the widening of a panel */
    BFLOAT_ROWS = 128,
    MAX_TILES = 4,                /* at once; more would leave the threads uneven */
    MAX_SUM_ROWS = 2 * BYTE_ROWS, /* of those tiles together */
    ROWS_AHEAD = 6,               /* of the output, prefetched */
};

/* A thread's own memory. */
typedef struct {
    alignas(64) atomic_size_t next; /* of its range of tiles, which others may also take from */
    size_t end;
    alignas(64) float sums[MAX_SUM_ROWS * TILE_ROWS];
} Worker;

static size_t rounded_bytes(size_t rows, size_t columns, Coding coding) {
    return ceil_div(rows, GROUP_ROWS) * (coding == CODING_BYTES
                                             ? columns / MAX_BLOCK * sizeof(GroupBlock)
                                             : columns / SLAB * sizeof(RowStep));
}

static_assert(sizeof(RowStep) / GROUP_ROWS * MAX_BLOCK / SLAB <= MAX_BLOCK_BYTES,
              "a row's room in Cpu.quantized");

size_t unit_products_bytes(void) {
    return sizeof(Worker);
}

/* A block of rows, rounded. */
typedef struct {
    const Cpu *cpu;
    const Product *product;
    Coding coding;
    size_t first, count;
    uint8_t *rounded; /* [chunks][groups] */
} Rows;

static size_t product_columns(const Product *product) {
    return product->projections->matrix->columns;
}

static const float *input_row(const Rows *rows, size_t row) {
    const Product *product = rows->product;
    return product->in + row_at(product->in_rows, rows->first + row) * product_columns(product);
}

static void quantize_row(const CpuKernels *kernels, GroupBlock *out, size_t row, const float *in,
                         size_t n) {
    QuantBlock blocks[CHUNK_BLOCKS];
    kernels->quantize_blocks(blocks, 1, in, n);
    for (size_t b = 0; b < n / MAX_BLOCK; b++) {
        for (size_t s = 0; s < BLOCK_STEPS; s++)
            memcpy(out[b].steps[s].rows[row], blocks[b].codes + s * STEP_BYTES, STEP_BYTES);
        out[b].scales[row] = blocks[b].scale;
        out[b].offsets[row] = blocks[b].scale * (float)blocks[b].start;
    }
}

static void *rounded_chunk(const Rows *rows, size_t column) {
    return rows->rounded + rounded_bytes(rows->count, column, rows->coding);
}

static void round_rows(const Rows *rows, size_t first, size_t end) {
    const CpuKernels *kernels = rows->cpu->kernels;
    size_t columns = product_columns(rows->product);
    for (size_t r = first; r < end; r++) {
        const float *in = input_row(rows, r);
        for (size_t c = 0; c < columns; c += CHUNK_COLUMNS) {
            size_t n = min_size(CHUNK_COLUMNS, columns - c);
            void *out = (uint8_t *)rounded_chunk(rows, c) +
                        rounded_bytes(r - r % GROUP_ROWS, n, rows->coding);
            if (rows->coding == CODING_BYTES)
                quantize_row(kernels, out, r % GROUP_ROWS, in + c, n);
            else
                kernels->matrix_unit->round_row(out, r % GROUP_ROWS, in + c, n);
        }
    }
}

typedef struct {
    const Matrix *matrix;
    const uint8_t *packed;
    size_t block_bytes; /* of MAX_BLOCK columns */
    float *out;         /* in row 0 */
    size_t outs;
} Tile;

static Tile make_tile(const Matrix *matrix, float *out, size_t index) {
    const TileFormat *format = &matrix->format;
    return (Tile){matrix, matrix->tiles + index * tile_bytes(matrix),
                  MAX_BLOCK / tile_block_columns(format) * tile_block_bytes(format),
                  out + index * TILE_ROWS, min_size(TILE_ROWS, matrix->rows - index * TILE_ROWS)};
}

static size_t quantised_tiles(const Projection *projection) {
    return projection->matrix->format.bits == FLOAT_BITS ? 0 : matrix_tiles(projection->matrix);
}

static size_t count_tiles(const Product *product) {
    size_t tiles = 0;
    for (size_t i = 0; i < product->projection_count; i++)
        tiles += quantised_tiles(&product->projections[i]);
    return product->gate ? 2 * tiles : tiles;
}

/* With a gate, the gate's tile follows each of the projection's. */
static Tile tile_at(const Product *product, size_t index) {
    const Projection *projection = product->projections;
    if (product->gate)
        return make_tile(index % 2 ? product->gate : projection->matrix, projection->out,
                         index / 2);
    for (; index >= quantised_tiles(projection); projection++)
        index -= quantised_tiles(projection);
    return make_tile(projection->matrix, projection->out, index);
}

static float *output_at(const Rows *rows, const Tile *tile, size_t row) {
    return tile->out + row_at(rows->product->out_rows, rows->first + row) * tile->matrix->rows;
}

static inline void write_sums(const Rows *rows, const Tile *tile, size_t row, const float *sums) {
    float *out = output_at(rows, tile, row);
    prefetch_floats(output_at(rows, tile, min_size(row + ROWS_AHEAD, rows->count - 1)), TILE_ROWS);
    if (rows->product->add)
        add_scaled(out, sums, 1, tile->outs);
    else if (tile->outs == TILE_ROWS) /* a constant size avoids a slow string instruction */
        memcpy(out, sums, TILE_ROWS * sizeof *sums);
    else
        memcpy(out, sums, tile->outs * sizeof *sums);
}

static void multiply_chunk(const Rows *rows, const ChunkProduct *chunk, const Tile *tile,
                           size_t column) {
    const CpuKernels *kernels = rows->cpu->kernels;
    ExpandedBlock rooms[CHUNK_BLOCKS];
    Matrix blocks[CHUNK_BLOCKS];
    Panel panels[CHUNK_BLOCKS];
    for (size_t b = 0; b < ceil_div(chunk->columns, MAX_BLOCK); b++) {
        blocks[b] =
            plain_block(kernels, &tile->matrix->format,
                        tile->packed + (column / MAX_BLOCK + b) * tile->block_bytes, &rooms[b]);
        if (rows->coding == CODING_BYTES)
            kernels->widen(&panels[b], &blocks[b]);
    }
    if (rows->coding == CODING_BYTES)
        kernels->matrix_unit->multiply_panels(chunk, rounded_chunk(rows, column), panels);
    else
        kernels->matrix_unit->multiply_bfloats(chunk, rounded_chunk(rows, column), blocks);
}

/* Takes `count` tiles from `first` through all the chunks, and writes their sums. */
static void multiply_tiles(const Rows *rows, float *sums, size_t first, size_t count) {
    const Product *product = rows->product;
    size_t columns = product_columns(product), groups = ceil_div(rows->count, GROUP_ROWS);
    size_t floats = groups * GROUP_ROWS * TILE_ROWS, step = product->gate ? 2 : 1;
    Tile tiles[MAX_TILES + 1];
    for (size_t t = 0; t <= count; t++)
        tiles[t] = tile_at(product, min_size(first + t, count_tiles(product) - 1));
    for (size_t column = 0; column < columns; column += CHUNK_COLUMNS) {
        for (size_t t = 0; t < count; t++) {
            bool turns = t + 1 == count, ends = turns && column + CHUNK_COLUMNS >= columns;
            const Tile *next = turns && !ends ? tiles : &tiles[t + 1];
            size_t next_column = ends ? 0 : column + (turns ? CHUNK_COLUMNS : 0);
            ChunkProduct chunk = {
                sums + t * floats,
                groups,
                min_size(CHUNK_COLUMNS, columns - column),
                .adds = column > 0,
                .ahead = next->packed + next_column / MAX_BLOCK * next->block_bytes,
                .ahead_bytes = CHUNK_BLOCKS * next->block_bytes,
            };
            multiply_chunk(rows, &chunk, &tiles[t], column);
        }
    }
    for (size_t t = 0; product->gate && t < count; t += 2)
        rows->cpu->kernels->gate(sums + t * floats, sums + (t + 1) * floats, product->activation,
                                 rows->count * TILE_ROWS);
    for (size_t r = 0; r < rows->count; r++)
        for (size_t t = 0; t < count; t += step)
            write_sums(rows, &tiles[t], r, sums + t * floats + r * TILE_ROWS);
}

typedef struct {
    const Cpu *cpu;
    const Product *product;
    size_t block_rows; /* of all blocks but the last */
    size_t tiles;
} Work;

static Rows block_at(const Work *work, size_t block) {
    size_t first = block * work->block_rows;
    size_t count = min_size(work->block_rows, work->product->unit_rows - first);
    return (Rows){work->cpu,
                  work->product,
                  work->product->unit_coding,
                  first,
                  count,
                  work->cpu->quantized + rounded_bytes(first, product_columns(work->product),
                                                       work->product->unit_coding)};
}

/* Rounds a group, and while its rows are at hand multiplies them by the matrices of floats. */
static void round_task(const void *context, size_t group) {
    const Work *work = context;
    const Product *product = work->product;
    Rows rows = block_at(work, group * GROUP_ROWS / work->block_rows);
    size_t first = group * GROUP_ROWS - rows.first;
    size_t end = min_size(first + GROUP_ROWS, rows.count);
    round_rows(&rows, first, end);
    const float *in[GROUP_ROWS];
    for (size_t r = first; r < end; r++)
        in[r - first] = input_row(&rows, r);
    for (size_t i = 0; i < product->projection_count; i++) {
        const Projection *projection = &product->projections[i];
        for (size_t t = quantised_tiles(projection); t < matrix_tiles(projection->matrix); t++) {
            Tile tile = make_tile(projection->matrix, projection->out, t);
            alignas(64) float sums[GROUP_ROWS * TILE_ROWS] = {0};
            work->cpu->kernels->multiply_floats(
                &(StripProduct){sums, TILE_ROWS, in, 0, end - first, tile.matrix->columns, NULL},
                (const void *)tile.packed);
            for (size_t r = first; r < end; r++)
                write_sums(&rows, &tile, r, sums + (r - first) * TILE_ROWS);
        }
    }
}

/* Tiles are numbered through all blocks. Returns how many it took from `*first`. */
static size_t take_tiles(const Work *work, Worker *owner, size_t *first) {
    const size_t most = work->block_rows * MAX_TILES <= MAX_SUM_ROWS ? MAX_TILES : MAX_TILES / 2;
    size_t count = 0;
    *first = owner->next;
    do {
        count = min_size(owner->end - *first, work->tiles - *first % work->tiles);
        count = min_size(count, most);
    } while (count > 0 && !atomic_compare_exchange_weak(&owner->next, first, *first + count));
    return count;
}

/* Works through its own range, and then helps with the others. */
static void product_task(const void *context, size_t index) {
    const Work *work = context;
    const Cpu *cpu = work->cpu;
    Worker *worker = thread_scratch(cpu, index);
    cpu->kernels->matrix_unit->acquire();
    for (size_t i = 0; i < (size_t)cpu->threads; i++) {
        Worker *owner = thread_scratch(cpu, (index + i) % (size_t)cpu->threads);
        for (size_t first = 0, count; (count = take_tiles(work, owner, &first)) > 0;) {
            Rows rows = block_at(work, first / work->tiles);
            multiply_tiles(&rows, worker->sums, first % work->tiles, count);
        }
    }
    cpu->kernels->matrix_unit->release();
}

void run_unit_product(Cpu *cpu, const Product *product) {
    const Coding coding = product->unit_coding;
    size_t groups = ceil_div(product->unit_rows, GROUP_ROWS);
    size_t blocks = ceil_div(product->unit_rows, coding == CODING_BYTES ? BYTE_ROWS : BFLOAT_ROWS);
    Work work = {cpu, product, .block_rows = ceil_div(groups, 2 * blocks) * 2 * GROUP_ROWS,
                 .tiles = count_tiles(product)};
    parallel_for(cpu->thread_pool, groups, round_task, &work);

    size_t threads = (size_t)cpu->threads, step = product->gate ? 2 : 1;
    size_t total = ceil_div(product->unit_rows, work.block_rows) * work.tiles / step;
    for (size_t i = 0; i < threads; i++) {
        Worker *worker = thread_scratch(cpu, i);
        worker->next = i * total / threads * step;
        worker->end = (i + 1) * total / threads * step;
    }
    parallel_for(cpu->thread_pool, threads, product_task, &work);
}
