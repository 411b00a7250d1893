/* The products and attention of prompts on a matrix unit, through the back end: close to plain C,
 * and with the same bits for a row alone and among many, on any number of threads. */
#include <string.h>

#include "engine/files/types/weight_type.h"
#include "kernels/cpu/cpu.h"
#include "kernels/dispatch.h"
#include "tests/kernels/formats.h"
#include "tests/kernels/random.h"

#ifdef __x86_64__
#include "tests/kernels/amx_model.h"
#define amx_unit modelled_unit
#define spin_amx modelled_spin
#include "kernels/x86/amx.c" /* NOLINT(bugprone-suspicious-include) */
#endif

enum { ROWS = 277, ANSWER_ROWS = 3, MAX_COLUMNS = 5 * MAX_BLOCK };
enum { GATED = 8 * TILE_ROWS };

/* The root of the squared error, as a share of the product's. */
static const double BFLOAT_ERROR = 0.004, BYTE_ERROR = 0.03;

/* The CPU's own unit, or else the model of one. */
static const CpuKernels *unit_kernels(void) {
    static CpuKernels kernels;
    kernels = *cpu_kernels(NULL);
#ifdef __x86_64__
    if (!kernels.matrix_unit && x86_has_avx512_vnni())
        kernels.matrix_unit = &modelled_unit;
#endif
    if (!kernels.matrix_unit) {
        print_message("skipped: this CPU has neither AMX nor AVX-512 VNNI to model it with\n");
        skip();
    }
    return &kernels;
}

static Backend *open_backend(int threads) {
    const CpuKernels *kernels = unit_kernels();
    Backend *b = cpu_backend_open(
        &(CpuOptions){.kernels = kernels, .threads = threads, .prompt_threads = threads},
        &(Limits){.rows = ROWS, .columns = MAX_COLUMNS});
    assert_non_null(b);
    return b;
}

/* Answers' rows come first, so that the prompt's are not where their numbers say. */
static void load_rows(Backend *b, uint32_t answer_rows, uint32_t prompt_rows) {
    static Run runs[2];
    runs[0] = (Run){.rows = answer_rows};
    runs[1] = (Run){answer_rows, prompt_rows, .prompt_rows = prompt_rows};
    b->ops->load_step(b, &(Step){answer_rows + prompt_rows, 2, .runs = runs});
}

static Matrix tall_matrix(TileFormat format, uint32_t rows, uint32_t columns) {
    Matrix matrix = {NULL, rows, columns, format};
    size_t bytes = tile_bytes(&matrix), tiles = matrix_tiles(&matrix);
    uint8_t *all = test_malloc(tiles * bytes);
    for (size_t t = 0; t < tiles; t++) {
        void *tile = format.bits == FLOAT_BITS
                         ? random_floats(bytes / sizeof(float), 1)
                         : (void *)random_matrix(format, columns, false).tiles;
        memcpy(all + t * bytes, tile, bytes);
        test_free(tile);
    }
    matrix.tiles = all;
    return matrix;
}

static void multiply_plainly(float *out, Matrix matrix, const float *in) {
    for (size_t w = 0; w < matrix.rows; w++) {
        float weights[MAX_COLUMNS];
        matrix_row(&matrix, w, weights);
        double sum = 0;
        for (size_t c = 0; c < matrix.columns; c++)
            sum += (double)weights[c] * in[c];
        out[w] = (float)sum;
    }
}

static void expect_near(const float *found, const float *expected, size_t count, double share) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(found[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    if (!(sqrt(error / size) < share))
        fail_msg("the error is %g of the product", sqrt(error / size));
}

/* Matrices of floats, with a part of a tile, and of 8 bits share the input. */
static void check_projections(Backend *b, Backend *alone, TileFormat format, uint32_t columns,
                              uint32_t rows) {
    const Matrix matrices[] = {
        tall_matrix(format, 7 * TILE_ROWS, columns),
        tall_matrix((TileFormat){.bits = FLOAT_BITS}, 40, columns),
        tall_matrix(format, 45, columns),
        tall_matrix((TileFormat){.bits = 8, .zero = 128}, TILE_ROWS, columns)};
    float *in = random_floats((size_t)rows * columns, 2);
    float single[COUNT(matrices)][7 * TILE_ROWS], expected[7 * TILE_ROWS];
    Projection all[COUNT(matrices)], one[COUNT(matrices)];
    for (size_t i = 0; i < COUNT(matrices); i++) {
        all[i] = (Projection){&matrices[i], random_floats((size_t)rows * matrices[i].rows, 1)};
        one[i] = (Projection){&matrices[i], single[i]};
    }
    load_rows(b, ANSWER_ROWS, rows - ANSWER_ROWS);
    b->ops->project(b, all, COUNT(all), in);
    for (size_t back = 1; back <= rows; back += 1 + (rows - back) / 4) {
        size_t r = rows - back;
        load_rows(alone, r < ANSWER_ROWS, r >= ANSWER_ROWS);
        alone->ops->project(alone, one, COUNT(one), in + r * columns);
        for (size_t i = 0; i < COUNT(matrices); i++) {
            size_t outs = matrices[i].rows;
            assert_memory_equal(single[i], all[i].out + r * outs, outs * sizeof(float));
            if (r != rows - 1)
                continue;
            bool has_bytes = matrices[i].format.bits < 8 && columns % MAX_BLOCK == 0;
            multiply_plainly(expected, matrices[i], in + r * columns);
            double scatter = outs < 100 ? 2 : 1;
            expect_near(single[i], expected, outs, has_bytes ? BYTE_ERROR : scatter * BFLOAT_ERROR);
        }
    }
    for (size_t i = 0; i < COUNT(matrices); i++) {
        test_free(all[i].out);
        test_free((void *)matrices[i].tiles);
    }
    test_free(in);
}

static void projections_match(void **state) {
    (void)state;
    Backend *b = open_backend(3), *alone = open_backend(1);
    enum { IQ3_S = 21 };
    check_projections(b, alone, weight_type(IQ3_S)->format, MAX_COLUMNS, 20);
    for (size_t f = 0; f < FORMAT_COUNT; f++) {
        check_projections(b, alone, FORMATS[f], 3 * MAX_BLOCK, 4 + (uint32_t)f * 5);
        size_t block = tile_block_columns(&FORMATS[f]);
        if (block < MAX_BLOCK)
            check_projections(b, alone, FORMATS[f], 2 * MAX_BLOCK + 3 * (uint32_t)block, 36);
    }
    check_projections(b, alone, (TileFormat){.bits = 8, .zero = 128}, MAX_COLUMNS, ROWS);
    check_projections(b, alone, (TileFormat){4, 1, .has_min = true}, MAX_COLUMNS, ROWS);
    b->ops->close(b);
    alone->ops->close(alone);
}

/* Beside the product of the same rounded values, which leaves no room for a small fault. */
static void panel_products_are_exact(void **state) {
    (void)state;
    enum { BLOCKS = MAX_COLUMNS / MAX_BLOCK, PROMPT = 3 * 16 + 1 };
    Backend *b = open_backend(3);
    const CpuKernels *kernels = unit_kernels();
    Matrix matrix = tall_matrix((TileFormat){4, 1, .has_min = true}, TILE_ROWS, MAX_COLUMNS);
    float *in = random_floats((size_t)PROMPT * MAX_COLUMNS, 2);
    float found[PROMPT * TILE_ROWS], expected[PROMPT * TILE_ROWS] = {0};
    load_rows(b, 0, PROMPT);
    b->ops->project(b, &(Projection){&matrix, found}, 1, in);
    for (size_t i = 0; i < (size_t)PROMPT * BLOCKS; i++) {
        Panel panel;
        QuantBlock block;
        const uint8_t *packed = matrix.tiles + i % BLOCKS * tile_block_bytes(&matrix.format);
        kernels->widen(&panel, &(Matrix){packed, TILE_ROWS, MAX_BLOCK, matrix.format});
        kernels->quantize_blocks(&block, 1, in + i * MAX_BLOCK, MAX_BLOCK);
        for (size_t w = 0; w < TILE_ROWS; w++) {
            int dot = 0;
            for (size_t c = 0; c < MAX_BLOCK; c++)
                dot += block.codes[c] * (panel.codes[c / 4][w][c % 4] - 128);
            expected[i / BLOCKS * TILE_ROWS + w] += (float)dot * block.scale * panel.scales[w];
        }
    }
    expect_near(found, expected, COUNT(found), 1e-5);
    test_free(in);
    test_free((void *)matrix.tiles);
    b->ops->close(b);
}

static void gate_plainly(float *out, const Matrix *gate, const Matrix *up, const float *in) {
    float gates[GATED];
    multiply_plainly(gates, *gate, in);
    multiply_plainly(out, *up, in);
    reference_kernels.gate(out, gates, ACTIVATION_SILU, up->rows);
}

static void gates_and_sums_match(void **state) {
    (void)state;
    Backend *b = open_backend(3);
    const TileFormat format = {.bits = 8, .zero = 128};
    Matrix gate = tall_matrix(format, GATED, MAX_COLUMNS);
    Matrix up = tall_matrix(format, GATED, MAX_COLUMNS);
    float *in = random_floats((size_t)ROWS * MAX_COLUMNS, 0.1F);
    float *gated = random_floats((size_t)ROWS * GATED, 1);
    float *sums = test_calloc((size_t)ROWS * GATED, sizeof(float));
    load_rows(b, ANSWER_ROWS, ROWS - ANSWER_ROWS);
    b->ops->gated_up(b, gated, &gate, &up, in, ACTIVATION_SILU, NULL);
    b->ops->project_add(b, sums, &gate, in);
    b->ops->project_add(b, sums, &up, in);
    for (size_t r = ANSWER_ROWS; r < ROWS; r += 61) {
        float expected[GATED], second[GATED];
        gate_plainly(expected, &gate, &up, in + r * MAX_COLUMNS);
        expect_near(gated + r * GATED, expected, GATED, 2 * BFLOAT_ERROR);
        multiply_plainly(expected, gate, in + r * MAX_COLUMNS);
        multiply_plainly(second, up, in + r * MAX_COLUMNS);
        for (size_t i = 0; i < GATED; i++)
            expected[i] += second[i];
        expect_near(sums + r * GATED, expected, GATED, BFLOAT_ERROR);
    }
    void *blocks[] = {sums, gated, in, (void *)up.tiles, (void *)gate.tiles};
    for (size_t i = 0; i < COUNT(blocks); i++)
        test_free(blocks[i]);
    b->ops->close(b);
}

enum { POSITIONS = ROWS, HEADS = 6, KV_HEADS = 2, PAGES = POSITIONS / PAGE_TOKENS + 1 };

static void attend(Backend *b, const Attention *layer, Run run, float *out, const float *q) {
    size_t before = (size_t)run.position * layer->heads * layer->head_size;
    b->ops->load_step(b, &(Step){run.rows, 1, .runs = &run});
    b->ops->attend(b, layer, out + before, q + before * (layer->gated ? 2 : 1));
}

/* Beside the same rows as an answer's, which attend in floats. Unwritten positions hold NaN. */
static void check_attention(Attention layer, double error) {
    Backend *b = open_backend(3);
    size_t floats = (size_t)POSITIONS * layer.heads * layer.head_size;
    float *q = random_floats(2 * floats, 1), *k = random_floats(floats, 2),
          *v = random_floats(floats, 2);
    float *expected = random_floats(floats, 1), *whole = random_floats(floats, 1),
          *cut = random_floats(floats, 1);
    uint8_t *pages[PAGES];
    for (size_t i = 0; i < PAGES; i++)
        pages[i] =
            memset(test_malloc(attention_page_bytes(&layer)), 0xFF, attention_page_bytes(&layer));
    Run run = {.rows = POSITIONS, .pages = pages};
    b->ops->load_step(b, &(Step){POSITIONS, 1, .runs = &run});
    b->ops->rope_store(b, &layer, q, k, v, q);
    attend(b, &layer, run, expected, q);
    run.prompt_rows = POSITIONS - ANSWER_ROWS;
    attend(b, &layer, run, whole, q);
    expect_near(whole, expected, floats, error);
    assert_memory_not_equal(whole, expected, floats * sizeof *whole);
    size_t prompt = floats / POSITIONS * run.prompt_rows;
    assert_memory_equal(whole + prompt, expected + prompt, (floats - prompt) * sizeof *whole);
    for (uint32_t rows = 1; run.position < POSITIONS - ANSWER_ROWS;
         run.position += run.rows, rows = rows * 3 % 61) {
        uint32_t left = POSITIONS - ANSWER_ROWS - run.position;
        run.rows = run.prompt_rows = rows < left ? rows : left;
        attend(b, &layer, run, cut, q);
    }
    assert_memory_equal(cut, whole, prompt * sizeof *cut);
    for (size_t i = 0; i < PAGES; i++)
        test_free(pages[i]);
    void *blocks[] = {q, k, v, expected, whole, cut};
    for (size_t i = 0; i < COUNT(blocks); i++)
        test_free(blocks[i]);
    b->ops->close(b);
}

/* Rounding to halves is an error of 0.0002. */
static void attention_matches(void **state) {
    (void)state;
    check_attention((Attention){HEADS, KV_HEADS, 96, .scale = 0.5F, .gated = true}, 3e-5);
    check_attention((Attention){1, 1, MAX_WIDE_HEAD_SIZE, .window = 37, .scale = 0.2F}, 3e-5);
    check_attention((Attention){HEADS, KV_HEADS, 32, .scale = 1, .byte_cache = true}, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(projections_match),
        cmocka_unit_test(panel_products_are_exact),
        cmocka_unit_test(gates_and_sums_match),
        cmocka_unit_test(attention_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
