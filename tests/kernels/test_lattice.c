/* Lattice formats, on every instruction set: a block expands to the weights that plain C reads from
 * it, and every kind of product gives what it gives with the expanded matrix. Any bytes are a
 * block. */
#include <string.h>

#include "engine/files/types/weight_type.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/lattice.h"
#include "kernels/dispatch.h"
#include "tests/kernels/random.h"

enum { WIDTH = 2 * MAX_BLOCK, HIDDEN = MAX_BLOCK, EXPERTS = 2, ROWS = 7, TYPE_IDS = 64 };

typedef struct {
    Matrix lattice, plain;
} Twins;

static Twins random_twins(const CpuKernels *kernels, const TileFormat *format, uint32_t rows,
                          uint32_t columns, size_t copies) {
    Twins twins = {{NULL, rows, columns, *format}, {NULL, rows, columns, *format}};
    twins.plain.format.index_bits = twins.plain.format.shares_sub_scales = 0;
    size_t bytes = tile_block_bytes(format), plain_bytes = tile_block_bytes(&twins.plain.format);
    size_t blocks = copies * matrix_bytes(&twins.lattice) / bytes;
    uint8_t *lattice = test_malloc(blocks * bytes), *plain = test_malloc(blocks * plain_bytes);
    for (size_t b = 0; b < blocks; b++) {
        Half *words = (void *)(lattice + b * bytes);
        for (size_t i = 0; i < bytes / sizeof *words; i++)
            words[i] = i < TILE_ROWS ? half_from_float(random_float(0.001F)) : (Half)random_bits();
        ExpandedBlock room;
        Matrix block = plain_block(kernels, format, lattice + b * bytes, &room);
        assert_memory_equal(&block.format, &twins.plain.format, sizeof block.format);
        memcpy(plain + b * plain_bytes, block.tiles, plain_bytes);
    }
    twins.lattice.tiles = lattice;
    twins.plain.tiles = plain;
    return twins;
}

static void free_twins(const Twins *twins) {
    test_free((void *)twins->lattice.tiles);
    test_free((void *)twins->plain.tiles);
}

static void check_expansion(const CpuKernels *kernels, const TileFormat *format) {
    Twins twins = random_twins(kernels, format, 4 * TILE_ROWS, WIDTH, 1);
    for (size_t r = 0; r < twins.plain.rows; r++) {
        float found[WIDTH], expected[WIDTH];
        matrix_row(&twins.plain, r, found);
        matrix_row(&twins.lattice, r, expected);
        assert_memory_equal(found, expected, sizeof found);
    }
    free_twins(&twins);
}

static void expect_close(const float *found, const float *expected, size_t count) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += (found[i] - expected[i]) * (found[i] - expected[i]);
        size += expected[i] * expected[i];
    }
    assert_true(size > 0 && isfinite(size) && error < 1e-6 * size);
}

/* A row has the same bits alone and beside another. `extreme` makes the products of one row of
 * weights as large as they can be, to catch saturation. */
static void check_lone_row(const CpuKernels *kernels, const TileFormat *format, bool extreme) {
    Twins twins = random_twins(kernels, format, 2 * TILE_ROWS, WIDTH, 1);
    float *in = random_floats(WIDTH, 2), weights[WIDTH];
    matrix_row(&twins.lattice, TILE_ROWS, weights);
    for (size_t c = 0; extreme && c < WIDTH; c++)
        in[c] = weights[c] < 0 ? -1 : 1;
    QuantSlab alone[WIDTH / SLAB], twice[2 * WIDTH / SLAB];
    kernels->quantize(alone, 1, in, WIDTH);
    for (size_t r = 0; r < 2; r++)
        kernels->quantize(twice + r, 2, in, WIDTH);
    alignas(64) float found[TILE_ROWS] = {0}, among[2 * TILE_ROWS] = {0}, plain[TILE_ROWS] = {0};
    multiply_lattice_tile(kernels, found, &twins.lattice, 1, alone, 1);
    multiply_lattice_tile(kernels, among, &twins.lattice, 1, twice, 2);
    kernels->multiply_tile(plain, &twins.plain, 1, alone, 1);
    assert_memory_equal(found, among, sizeof found);
    assert_memory_equal(found, plain, sizeof found);
    reference_kernels.multiply_tile(memset(plain, 0, sizeof plain), &twins.lattice, 1, alone, 1);
    expect_close(found, plain, TILE_ROWS);
    test_free(in);
    free_twins(&twins);
}

enum { DENSE_OUTS = ROWS * HIDDEN, MIXED_OUTS = ROWS * TILE_ROWS, OUTS = DENSE_OUTS + MIXED_OUTS };

/* The first expert's matrices also serve as a dense layer. */
static void multiply(Backend *b, const Matrix *up, const Matrix *down, const float *in,
                     float *out) {
    Route routes[ROWS];
    for (uint32_t r = 0; r < ROWS; r++)
        routes[r] = (Route){r % EXPERTS, 1};
    const Run run = {.rows = ROWS, .prompt_rows = ROWS - 3};
    b->ops->load_step(b, &(Step){.rows = ROWS, .run_count = 1, .runs = &run});
    b->ops->project(b, &(Projection){up, out}, 1, in);
    Experts experts = {
        .count = EXPERTS, .used = 1, .gate = *up, .up = *up, .down = *down, .replaces = true};
    b->ops->experts_add(b, &experts, out + DENSE_OUTS, routes, in);
}

static void check_products(const CpuKernels *kernels, const TileFormat *format) {
    Limits limits = {.rows = ROWS,
                     .columns = WIDTH,
                     .width = WIDTH,
                     .experts = EXPERTS,
                     .experts_used = 1,
                     .expert_width = HIDDEN};
    Backend *b = cpu_backend_open(
        &(CpuOptions){.kernels = kernels, .threads = 1, .prompt_threads = 1}, &limits);
    assert_non_null(b);
    Twins up = random_twins(kernels, format, HIDDEN, WIDTH, EXPERTS);
    Twins down = random_twins(kernels, format, TILE_ROWS, HIDDEN, EXPERTS);
    float *in = random_floats((size_t)ROWS * WIDTH, 2), found[OUTS], expected[OUTS];
    multiply(b, &up.lattice, &down.lattice, in, found);
    multiply(b, &up.plain, &down.plain, in, expected);
    expect_close(found, expected, DENSE_OUTS);
    expect_close(found + DENSE_OUTS, expected + DENSE_OUTS, MIXED_OUTS);
    test_free(in);
    free_twins(&up);
    free_twins(&down);
    b->ops->close(b);
}

static void lattices_are_their_expansions(void **state) {
    const CpuKernels *kernels = *state;
    if (!cpu_kernels(kernels->name)) {
        print_message("skipped: this CPU cannot run the %s kernels\n", kernels->name);
        skip();
    }
    size_t lattices = 0;
    for (uint32_t id = 0; id < TYPE_IDS; id++) {
        const WeightType *type = weight_type(id);
        if (!type || !type->format.index_bits)
            continue;
        check_expansion(kernels, &type->format);
        check_lone_row(kernels, &type->format, false);
        check_lone_row(kernels, &type->format, true);
        if (lattices++ % 3 == 2) /* one with 4 bits and one with 3 */
            check_products(kernels, &type->format);
    }
    assert_int_equal(lattices, 7);
}

int main(void) {
    int failed = 0;
    for (size_t i = 0; cpu_kernels_at(i); i++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(lattices_are_their_expansions, (void *)cpu_kernels_at(i))};
        failed += cmocka_run_group_tests_name(cpu_kernels_at(i)->name, tests, NULL, NULL);
    }
    return failed > 0;
}
