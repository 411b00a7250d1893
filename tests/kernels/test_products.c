/* A product over a step of prompt and answer rows: each row is close to the product in floats, and
 * has the bits that it has alone in the same role. */
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/dispatch.h"
#include "tests/kernels/random.h"

enum { ROWS = 300, OUTS = 5 * TILE_ROWS + 3, MATRICES = 3 };

static const Run RUNS[] = {
    {.first_row = 0, .rows = 3},
    {.first_row = 3, .rows = 21, .prompt_rows = 17},
    {.first_row = 24, .rows = 1},
    {.first_row = 25, .rows = 275, .prompt_rows = 275},
};
enum { RUN_COUNT = sizeof RUNS / sizeof *RUNS };

/* out: [MATRICES][rows][OUTS] */
static void project(Backend *b, const Matrix *matrices, float *out, const float *in,
                    const Run *runs, uint32_t count) {
    Step step = {
        .rows = runs[count - 1].first_row + runs[count - 1].rows, .run_count = count, .runs = runs};
    Projection projections[MATRICES];
    for (size_t m = 0; m < MATRICES; m++) {
        projections[m].matrix = &matrices[m];
        projections[m].out = out + m * step.rows * OUTS;
    }
    b->ops->load_step(b, &step);
    b->ops->project(b, projections, MATRICES, in);
}

/* The root of the squared error, as a share of the product's. */
static double relative_error(const float *found, const Matrix *matrix, const float *in) {
    double error = 0;
    double size = 0;
    for (size_t w = 0; w < OUTS; w++) {
        float weights[2 * MAX_BLOCK];
        matrix_row(matrix, w, weights);
        double sum = 0;
        for (size_t c = 0; c < matrix->columns; c++)
            sum += (double)weights[c] * in[c];
        error += (found[w] - sum) * (found[w] - sum);
        size += sum * sum;
    }
    return sqrt(error / size);
}

/* Of OUTS rows. */
static Matrix tall_matrix(TileFormat format, uint32_t columns) {
    Matrix matrix = random_matrix(format, 3 * columns, false);
    return (Matrix){matrix.tiles, OUTS, columns, format};
}

static void check_roles(const CpuKernels *kernels, const TileFormat *formats, uint32_t columns) {
    CpuOptions options = {.kernels = kernels, .threads = 2, .prompt_threads = 2};
    Backend *b =
        cpu_backend_open(&options, &(Limits){.rows = ROWS, .columns = columns, .width = STRIP});
    assert_non_null(b);
    Matrix matrices[MATRICES];
    for (size_t m = 0; m < MATRICES; m++)
        matrices[m] = tall_matrix(formats[m], columns);
    float *in = random_floats((size_t)ROWS * columns, 2);
    float *out = test_malloc(sizeof *out * MATRICES * ROWS * OUTS);
    project(b, matrices, out, in, RUNS, RUN_COUNT);
    for (const Run *run = RUNS; run < RUNS + RUN_COUNT; run++) {
        for (size_t r = run->first_row; r < run->first_row + run->rows; r += r < 30 ? 1 : 27) {
            float alone[MATRICES][OUTS];
            Run one = {.rows = 1, .prompt_rows = r - run->first_row < run->prompt_rows};
            project(b, matrices, *alone, in + r * columns, &one, 1);
            for (size_t m = 0; m < MATRICES; m++) {
                assert_memory_equal(alone[m], out + (m * ROWS + r) * OUTS, sizeof *alone);
                if (r == 2 || r == 3)
                    assert_true(relative_error(alone[m], &matrices[m], in + r * columns) < 0.02);
            }
        }
    }
    test_free(out);
    test_free(in);
    for (size_t m = 0; m < MATRICES; m++)
        test_free((void *)matrices[m].tiles);
    b->ops->close(b);
}

/* Each set of formats needs two ways of rounding the input, and the second ends within a block. */
static void roles_keep_their_bits(void **state) {
    const CpuKernels *kernels = *state;
    if (!cpu_kernels(kernels->name)) {
        print_message("skipped: this CPU cannot run the %s kernels\n", kernels->name);
        skip();
    }
    const TileFormat bytes = {.bits = 8, .zero = 128};
    check_roles(kernels,
                (TileFormat[]){{.bits = 4, .groups = 1, .has_min = true},
                               {.bits = 6, .groups = 2, .zero = 32},
                               bytes},
                2 * MAX_BLOCK);
    check_roles(kernels, (TileFormat[]){bytes, {.bits = 5, .zero = 16}, {.bits = 4, .zero = 8}},
                MAX_BLOCK + 3 * SLAB);
}

int main(void) {
    int failed = 0;
    for (size_t i = 1; cpu_kernels_at(i); i++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(roles_keep_their_bits, (void *)cpu_kernels_at(i))};
        failed += cmocka_run_group_tests_name(cpu_kernels_at(i)->name, tests, NULL, NULL);
    }
    return failed > 0;
}
