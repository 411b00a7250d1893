/* A product over a step of prompt and answer rows: each row is close to the product in floats, and
 * has the bits that it has alone in the same role. */
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/dispatch.h"
#include "tests/kernels/random.h"

enum { ROWS = 300, COLUMNS = 2 * MAX_BLOCK, OUTS = 2 * TILE_ROWS };

static const Run RUNS[] = {
    {.first_row = 0, .rows = 3},
    {.first_row = 3, .rows = 21, .prompt_rows = 17},
    {.first_row = 24, .rows = 1},
    {.first_row = 25, .rows = 275, .prompt_rows = 275},
};
enum { RUN_COUNT = sizeof RUNS / sizeof *RUNS };

static void project(Backend *b, const Matrix *matrix, float *out, const float *in, const Run *runs,
                    uint32_t count) {
    Step step = {
        .rows = runs[count - 1].first_row + runs[count - 1].rows, .run_count = count, .runs = runs};
    b->ops->load_step(b, &step);
    b->ops->project(b, &(Projection){matrix, out}, 1, in);
}

/* The root of the squared error, as a share of the product's. */
static double relative_error(const float *found, const Matrix *matrix, const float *in) {
    double error = 0;
    double size = 0;
    for (size_t w = 0; w < OUTS; w++) {
        float weights[COLUMNS];
        matrix_row(matrix, w, weights);
        double sum = 0;
        for (size_t c = 0; c < COLUMNS; c++)
            sum += (double)weights[c] * in[c];
        error += (found[w] - sum) * (found[w] - sum);
        size += sum * sum;
    }
    return sqrt(error / size);
}

static void roles_keep_their_bits(void **state) {
    (void)state;
    CpuOptions options = {.kernels = cpu_kernels(NULL), .threads = 2, .prompt_threads = 2};
    Backend *b =
        cpu_backend_open(&options, &(Limits){.rows = ROWS, .columns = COLUMNS, .width = OUTS});
    assert_non_null(b);
    Matrix matrix =
        random_matrix((TileFormat){.bits = 4, .groups = 1, .has_min = true}, COLUMNS, false);
    float *in = random_floats((size_t)ROWS * COLUMNS, 2);
    float *out = test_malloc(sizeof *out * ROWS * OUTS);
    project(b, &matrix, out, in, RUNS, RUN_COUNT);
    for (const Run *run = RUNS; run < RUNS + RUN_COUNT; run++) {
        for (size_t r = run->first_row; r < run->first_row + run->rows; r++) {
            float alone[OUTS];
            Run one = {.rows = 1, .prompt_rows = r - run->first_row < run->prompt_rows};
            project(b, &matrix, alone, in + r * COLUMNS, &one, 1);
            assert_memory_equal(alone, out + r * OUTS, sizeof alone);
            if (r < 30)
                assert_true(relative_error(alone, &matrix, in + r * COLUMNS) < 0.02);
        }
    }
    test_free(out);
    test_free(in);
    test_free((void *)matrix.tiles);
    b->ops->close(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(roles_keep_their_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
