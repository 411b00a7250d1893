/* Compares every fast kernel that this CPU can run with plain C, on awkward sizes.
 * EXTRACT_SEED repeats or varies a run. Outputs are allocated exactly, so cmocka's guard bytes
 * catch overruns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/kernels.h"
#include "kernels/dispatch.h"
#include "tests/kernels/formats.h"
#include "tests/kernels/random.h"

static const CpuKernels *const plain = &reference_kernels;

static float *copy_floats(const float *values, size_t count) {
    return memcpy(test_malloc(count * sizeof *values), values, count * sizeof *values);
}

/* Within `tolerance` of the largest expected size. Frees both. */
static void expect_close(float *actual, float *expected, size_t count, float tolerance) {
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(expected[i]));
    assert_true(largest > 0 && isfinite(largest));
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance * largest))
            fail_msg("item %zu of %zu is %g, not %g", i, count, actual[i], expected[i]);
    test_free(actual);
    test_free(expected);
}

/* For errors that are random, and whose largest therefore has no tight bound. Frees both. */
static void expect_close_in_length(float *actual, float *expected, size_t count, float tolerance) {
    double error = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        error = hypot(error, actual[i] - expected[i]);
        length = hypot(length, expected[i]);
    }
    if (!(error < tolerance * length))
        fail_msg("the error is %g, in a length of %g", error, length);
    test_free(actual);
    test_free(expected);
}

static const CpuKernels *fast_kernels(void **state) {
    const CpuKernels *kernels = *state;
    if (!cpu_kernels(kernels->name)) {
        print_message("skipped: this CPU cannot run the %s kernels\n", kernels->name);
        skip();
    }
    return kernels;
}

static void quantize_is_exact(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    enum { SLABS = 5, STRIDE = 3 };
    float *in = random_floats(SLABS * SLAB, 3);
    for (size_t i = 0; i < SLAB; i++) {
        in[i] = 0;
        in[SLAB + i] *= 1e-33F;
        in[2 * SLAB + i] = -7;
    }
    in[3 * SLAB + 17] = 4e4F;
    QuantSlab actual[SLABS * STRIDE] = {0};
    QuantSlab expected[SLABS * STRIDE] = {0};
    fast->quantize(actual, STRIDE, in, SLABS * SLAB);
    plain->quantize(expected, STRIDE, in, SLABS * SLAB);
    assert_memory_equal(actual, expected, sizeof actual);
    assert_int_equal(actual[2 * STRIDE].codes[31], -127);
    test_free(in);
}

static void check_product(const CpuKernels *fast, TileFormat format, size_t rows, bool extreme) {
    size_t columns = 3 * tile_block_columns(&format);
    columns += format.groups ? 0 : MAX_BLOCK; /* the kernels unpack that many at a time */
    Matrix matrix = random_matrix(format, (uint32_t)columns, extreme);
    float *in = random_floats(rows * columns, 2);
    for (size_t i = 0; extreme && i < rows * columns; i++)
        in[i] = i / SLAB % 2 ? -1 : 2;
    QuantSlab *slabs = test_malloc(rows * columns / SLAB * sizeof *slabs);
    for (size_t r = 0; r < rows; r++)
        plain->quantize(slabs + r, rows, in + r * columns, columns);
    float *actual = test_calloc(rows * TILE_ROWS, sizeof(float));
    float *expected = test_calloc(rows * TILE_ROWS, sizeof(float));
    fast->multiply_tile(actual, &matrix, 1, slabs, rows);
    plain->multiply_tile(expected, &matrix, 1, slabs, rows);

    float alone[TILE_ROWS] = {0}; /* the last row by itself gives the same bits */
    plain->quantize(slabs, 1, in + (rows - 1) * columns, columns);
    fast->multiply_tile(alone, &matrix, 1, slabs, 1);
    assert_memory_equal(alone, actual + (rows - 1) * TILE_ROWS, sizeof alone);

    expect_close(actual, expected, rows * TILE_ROWS, 1e-5F);
    test_free(slabs);
    test_free(in);
    test_free((void *)matrix.tiles);
}

static const size_t ROW_COUNTS[] = {1, 2, 3, 7, 16, 29, 45};

static void tile_products_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (size_t f = 0; f < FORMAT_COUNT; f++) {
        for (size_t r = 0; r < sizeof ROW_COUNTS / sizeof *ROW_COUNTS; r++)
            check_product(fast, FORMATS[f], ROW_COUNTS[r], false);
        check_product(fast, FORMATS[f], 18, true);
    }
}

/* Equal codes and the largest weights bring each 16-bit sum to its limit. */
static void narrow_products_are_exact(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    enum { ROWS = 29, SLABS = 3, COLUMNS = SLABS * SLAB };
    for (int round = 0; fast->multiply_narrow && round < 3; round++) {
        Matrix matrix = random_matrix((TileFormat){.bits = 8, .zero = 128}, COLUMNS, round == 1);
        for (size_t s = 0, bytes = tile_block_bytes(&matrix.format); round == 2 && s < SLABS; s++)
            memset((uint8_t *)matrix.tiles + (SLABS + s) * bytes + TILE_ROWS * sizeof(Half), 0,
                   (size_t)SLAB * TILE_ROWS);
        float *in = random_floats(ROWS * COLUMNS, 2);
        for (size_t i = 0; i < (size_t)16 * COLUMNS; i++)
            in[i] = (float)(i % SLAB <= i / COLUMNS) * (i / SLAB % 2 ? -1 : 2);
        QuantSlab slabs[SLABS * ROWS], usual[SLABS * ROWS];
        for (size_t r = 0; r < ROWS; r++) {
            fast->quantize_narrow(slabs + r, ROWS, in + r * COLUMNS, COLUMNS);
            plain->quantize(usual + r, ROWS, in + r * COLUMNS, COLUMNS);
        }
        for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
            size_t at = i % COLUMNS / SLAB * ROWS + i / COLUMNS;
            float rounded = slabs[at].scale * (float)slabs[at].codes[i % SLAB];
            assert_true(fabsf(rounded - in[i]) <= 0.501F * slabs[at].scale);
            assert_true(slabs[at].scale <= 4.05F * usual[at].scale);
        }
        assert_int_equal(slabs[0].codes[0], 127); /* a lone value keeps all its bits */
        float *actual = test_calloc((size_t)ROWS * TILE_ROWS, sizeof(float));
        float *expected = test_calloc((size_t)ROWS * TILE_ROWS, sizeof(float));
        fast->multiply_narrow(actual, &matrix, 1, slabs, ROWS);
        plain->multiply_tile(expected, &matrix, 1, slabs, ROWS);
        expect_close(actual, expected, (size_t)ROWS * TILE_ROWS, 1e-5F);
        test_free(in);
        test_free((void *)matrix.tiles);
    }
}

typedef enum { RANDOM_INPUT, WHOLE_INPUT, EQUAL_INPUT } InputKind;

/* Whole numbers up to 127 need no rounding to bytes, even where each slab is multiplied by another
 * eighth. Equal ones bring every sum to its limit. */
static float *block_inputs(size_t rows, size_t columns, InputKind kind) {
    float *in = random_floats(rows * columns, 127);
    for (size_t i = 0; kind != RANDOM_INPUT && i < rows * columns; i++) {
        size_t row = i / columns, slab = i % columns / SLAB;
        in[i] = kind == EQUAL_INPUT || i % SLAB == 0 ? (row % 2 ? -127 : 127) : rintf(in[i]);
        if (kind == WHOLE_INPUT && slab > 0)
            in[i] *= (float)(1 + (row + slab) % 8) / 8;
    }
    return in;
}

/* Gives every row one scale and every code one value, its lowest or its highest. */
static void level_matrix(const Matrix *matrix) {
    TileBlock rows[TILE_ROWS];
    for (size_t r = 0; r < TILE_ROWS; r++) {
        rows[r].scale = half_from_float(0.01F);
        rows[r].min = half_from_float(0.01F * ((float)r - 16));
        memset(rows[r].sub_scale, 63, sizeof rows[r].sub_scale);
        memset(rows[r].sub_min, 63, sizeof rows[r].sub_min);
        memset(rows[r].codes, r % 2 ? (1 << matrix->format.bits) - 1 : 0, MAX_BLOCK);
    }
    for (size_t at = 0; at < matrix_bytes(matrix); at += tile_block_bytes(&matrix->format))
        tile_pack_block(&matrix->format, rows, (uint8_t *)matrix->tiles + at);
}

static void check_block_product(const CpuKernels *fast, TileFormat format, size_t rows,
                                size_t columns, InputKind kind) {
    const BlockProduct *product = fast->block_product(&format);
    if (!product) {
        assert_int_equal(format.bits, 8);
        return;
    }
    static alignas(64) uint8_t blocks[64 * MAX_BLOCK_BYTES];
    Matrix matrix = random_matrix(format, (uint32_t)columns, false);
    if (kind == EQUAL_INPUT)
        level_matrix(&matrix);
    float *in = block_inputs(rows, columns, kind);
    float *actual = random_floats(rows * TILE_ROWS, 1);
    float *expected = copy_floats(actual, rows * TILE_ROWS), alone[TILE_ROWS];
    memcpy(alone, actual, sizeof alone);
    for (size_t r = 0; r < rows; r++)
        product->quantize(blocks + r * product->bytes, rows, in + r * columns, columns);
    product->multiply(actual, &matrix, blocks, rows, matrix.tiles);
    product->multiply(alone, &matrix, blocks, 1, matrix.tiles);
    assert_memory_equal(alone, actual, sizeof alone);
    for (size_t w = 0; w < TILE_ROWS; w++) {
        float weights[MAX_BLOCK];
        matrix_row(&matrix, w, weights);
        for (size_t i = 0; i < rows * columns; i++)
            expected[i / columns * TILE_ROWS + w] += weights[i % columns] * in[i];
    }
    /* Where 8 bits have a product, weights without levels keep 12 bits or more. The others become
     * 7 bits there, and elsewhere bytes. */
    bool lacks_vnni = fast->block_product(&(TileFormat){.bits = 8, .zero = 128});
    if (lacks_vnni && format.has_levels)
        expect_close_in_length(actual, expected, rows * TILE_ROWS, 5e-2F);
    else if (!lacks_vnni || (kind == RANDOM_INPUT && format.bits < 8))
        expect_close_in_length(actual, expected, rows * TILE_ROWS, 2.5e-2F);
    else
        expect_close(actual, expected, rows * TILE_ROWS, 2e-3F);
    test_free(in);
    test_free((void *)matrix.tiles);
}

/* The error of a product whose input has one value 100 times the size of the others. */
static double outlier_error(const CpuKernels *fast, const Matrix *matrix, bool by_blocks) {
    static alignas(64) uint8_t block[MAX_BLOCK_BYTES];
    const BlockProduct *product = fast->block_product(&matrix->format);
    double error = 0;
    for (size_t place = 0; place < MAX_BLOCK; place += 17) {
        float in[MAX_BLOCK], out[TILE_ROWS] = {0}, weights[MAX_BLOCK];
        for (size_t c = 0; c < MAX_BLOCK; c++)
            in[c] = c == place ? 100 : random_float(1);
        if (by_blocks) {
            product->quantize(block, 1, in, MAX_BLOCK);
            product->multiply(out, matrix, block, 1, matrix->tiles);
        } else {
            plain->quantize((void *)block, 1, in, MAX_BLOCK);
            plain->multiply_tile(out, matrix, 0, (void *)block, 1);
        }
        for (size_t w = 0; w < TILE_ROWS; w++) {
            matrix_row(matrix, w, weights);
            for (size_t c = 0; c < MAX_BLOCK; c++)
                out[w] -= weights[c] * in[c];
            error += out[w] * out[w];
        }
    }
    return error;
}

/* Under one plain scale, the squared error would be eight times that of the exact product. */
static void a_large_activation_spoils_no_block(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    if (!fast->block_product)
        return;
    Matrix matrix = random_matrix((TileFormat){.bits = 4, .zero = 8}, MAX_BLOCK, false);
    assert_true(outlier_error(fast, &matrix, true) < 2.5 * outlier_error(fast, &matrix, false));
    test_free((void *)matrix.tiles);
}

/* A row of weights times itself has the largest sums that the lengths of both sides allow. With
 * levels, every other input is scaled to about MIN_SLAB_SIZE. */
static void block_products_hold_their_largest_sums(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    static alignas(64) uint8_t block[MAX_BLOCK_BYTES];
    for (size_t f = 0; fast->block_product && f < FORMAT_COUNT; f++) {
        const BlockProduct *product = fast->block_product(&FORMATS[f]);
        Matrix matrix = random_matrix(FORMATS[f], MAX_BLOCK, false);
        for (size_t w = 0; product && w < TILE_ROWS; w++) {
            float weights[MAX_BLOCK], in[MAX_BLOCK], out[TILE_ROWS] = {0};
            matrix_row(&matrix, w, weights);
            float squares = plain->sum_squares(weights, MAX_BLOCK);
            bool is_tiny = w % 2 && FORMATS[f].has_levels;
            float factor = is_tiny ? MIN_SLAB_SIZE / sqrtf(squares / MAX_BLOCK) : 1;
            plain->scale(in, weights, factor, NULL, MAX_BLOCK);
            product->quantize(block, 1, in, MAX_BLOCK);
            product->multiply(out, &matrix, block, 1, matrix.tiles);
            assert_true(fabsf(out[w] / factor - squares) <= 0.02F * squares);
        }
        test_free((void *)matrix.tiles);
    }
}

static void expect_no_number(float sums[TILE_ROWS]) {
    for (size_t w = 0; w < TILE_ROWS; w++)
        assert_true(!isfinite(sums[w]));
    memset(sums, 0, TILE_ROWS * sizeof *sums);
}

/* A damaged model is noticed only if such a value gets as far as the logits. */
static void a_lone_nan_or_infinity_reaches_every_sum(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    static alignas(64) uint8_t block[MAX_BLOCK_BYTES];
    float *in = random_floats(MAX_BLOCK, 1), out[TILE_ROWS] = {0};
    for (size_t f = 0; f < FORMAT_COUNT; f++) {
        const BlockProduct *product = fast->block_product ? fast->block_product(&FORMATS[f]) : NULL;
        Matrix matrix = random_matrix(FORMATS[f], MAX_BLOCK, false);
        for (size_t place = f; place < MAX_BLOCK; place += 23) {
            in[place] = place % 3 ? NAN : -INFINITY;
            for (size_t i = 0; i < 2; i++) {
                (i ? plain : fast)->quantize((void *)block, 1, in, MAX_BLOCK);
                fast->multiply_tile(out, &matrix, 0, (void *)block, 1);
                expect_no_number(out);
            }
            if (product) {
                product->quantize(block, 1, in, MAX_BLOCK);
                product->multiply(out, &matrix, block, 1, matrix.tiles);
                expect_no_number(out);
            }
            in[place] = 0;
        }
        test_free((void *)matrix.tiles);
    }
    test_free(in);
}

static void block_products_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (size_t f = 0; fast->block_product && f < FORMAT_COUNT; f++) {
        check_block_product(fast, FORMATS[f], 15, MAX_BLOCK, WHOLE_INPUT);
        check_block_product(fast, FORMATS[f], 7, MAX_BLOCK, RANDOM_INPUT);
        check_block_product(fast, FORMATS[f], 2, MAX_BLOCK, EQUAL_INPUT);
        for (size_t slabs = 1; slabs < 8; slabs += 1 + slabs / 2)
            if (slabs * SLAB % tile_block_columns(&FORMATS[f]) == 0)
                check_block_product(fast, FORMATS[f], 2 + slabs, slabs * SLAB, WHOLE_INPUT);
    }
}

/* Words may differ by one, where the scales differ in their last bit. */
static void expect_words(const int16_t *actual, const int16_t *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_true(abs(actual[i] - expected[i]) <= 1);
}

static void expect_scales(const float *actual, const float *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_true(fabsf(actual[i] / expected[i] - 1) < 2e-6F);
}

/* Token 1 has only zeros, and token 2 a lone value. */
static void word_roundings_match(void **state) {
    const WordKernels *both[] = {fast_kernels(state)->words, plain->words};
    enum { SIZE = 3 * STRIP, WORDS = SIZE * STRIP, STRIDE = STRIP * STRIP + 6 };
    float *in = random_floats(WORDS, 9), *factors = random_floats(SIZE, 1);
    Half keys[WORDS], values[WORDS];
    plain->to_halves(keys, in, WORDS);
    plain->to_halves(values, in, WORDS);
    for (size_t d = 0; d < SIZE; d++)
        for (size_t t = 1; t < 3; t++)
            keys[d * STRIP + t] = values[(d / STRIP * STRIP + t) * STRIP + d % STRIP] =
                t == 2 && d == 70 ? half_from_float(-MAX_HALF) : 0;
    int16_t words[2][4][3 * STRIDE] = {0};
    float scales[2][2 * STRIP + 3];
    for (size_t i = 0; both[0] && i < 2; i++) {
        float scores[SIZE], *more = scales[i] + 2 * STRIP;
        memcpy(scores, in, sizeof scores);
        scores[5] = -INFINITY;
        both[i]->round_keys(words[i][0], scales[i], keys, SIZE);
        both[i]->round_values(words[i][1], STRIDE, scales[i] + STRIP, values, SIZE);
        more[0] = both[i]->round(words[i][2], in, SIZE);
        Weighing found = both[i]->weigh(words[i][3], scores, factors, 3, SIZE);
        more[1] = found.total;
        more[2] = found.scale;
        assert_true(found.largest > 3 && words[i][3][5] == 0);
        assert_true(both[i]->weigh(words[i][3] + SIZE, scores, factors, 20, STRIP).largest == 20);
    }
    if (both[0]) {
        expect_words(**words, *words[1], sizeof *words / sizeof ***words);
        expect_scales(scales[0], scales[1], 2 * STRIP + 3);
    }
    test_free(factors);
    test_free(in);
}

/* Row 0 and column 0 bring their sum to its limit. */
static void word_products_match(void **state) {
    const WordKernels *both[] = {fast_kernels(state)->words, plain->words};
    if (!both[0])
        return;
    enum { ROWS = 19, DEPTH = MAX_WORD_DEPTH };
    float *in = random_floats(ROWS * DEPTH, 1), *factors = random_floats(ROWS * 2 * STRIP, 1e-4F);
    float scales[ROWS], *outs[2];
    int16_t words[ROWS * DEPTH], strips[DEPTH * STRIP];
    for (size_t i = 0; i < (size_t)DEPTH * STRIP; i++)
        strips[i] = (int16_t)(i / 2 % STRIP ? random_float(TOP_WORD) : TOP_WORD);
    for (size_t k = 0; k < DEPTH; k++)
        in[k] = 1;
    for (size_t r = 0; r < ROWS; r++)
        scales[r] = both[0]->round(words + r * DEPTH, in + r * DEPTH, DEPTH);
    for (size_t i = 0; i < 2; i++) {
        outs[i] = copy_floats(factors, (size_t)ROWS * 2 * STRIP);
        for (size_t adds = 0; adds < 2; adds++)
            both[i]->multiply(&(WordProduct){outs[i] + adds * STRIP, (size_t)2 * STRIP, words,
                                             DEPTH, scales, ROWS, DEPTH - adds * STRIP, adds,
                                             adds ? NULL : in + DEPTH},
                              strips);
        assert_true(fabsf(outs[i][0] / in[DEPTH] / (DEPTH * TOP_WORD) - 1) < 1e-3F);
    }
    expect_close(outs[0], outs[1], (size_t)ROWS * 2 * STRIP, 1e-6F);
    test_free(factors);
    test_free(in);
}

static float panel_weight(const Panel *panel, size_t row, size_t column) {
    int code = panel->codes[column / 4][row][column % 4] - 128;
    return panel->scales[row] * (float)code;
}

/* Of the Hadamard transform across a block's slabs. */
static float rotated_value(const float *block, size_t column) {
    float sum = 0;
    for (unsigned s = 0; s < MAX_BLOCK / SLAB; s++)
        sum += block[(size_t)s * SLAB + column % SLAB] *
               (__builtin_parity(s & column / SLAB) ? -1.0F : 1);
    return sum;
}

static void check_widening(const CpuKernels *fast, TileFormat format, bool extreme) {
    Matrix matrix = random_matrix(format, MAX_BLOCK, extreme);
    Panel panel;
    fast->widen(&panel, &matrix);
    for (size_t r = 0; r < TILE_ROWS; r++) {
        float weights[MAX_BLOCK];
        matrix_row(&matrix, r, weights);
        float largest = 0;
        for (size_t c = 0; c < MAX_BLOCK; c++) {
            float expected = rotated_value(weights, c) / 8;
            largest = fmaxf(largest, fabsf(expected));
            assert_true(fabsf(panel_weight(&panel, r, c) - expected) <= 1.5F * panel.scales[r]);
        }
        assert_true(extreme || panel.scales[r] < largest / 64); /* the steps are small */
    }
    test_free((void *)matrix.tiles);
}

static void panels_round_the_weights(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (size_t f = 0; f < FORMAT_COUNT; f++)
        for (size_t round = 0; round < 4 && FORMATS[f].bits < 8; round++)
            check_widening(fast, FORMATS[f], round == 0);
}

static void blocks_round_the_activations(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    enum { BLOCKS = 3 };
    QuantBlock blocks[BLOCKS];
    float *in = random_floats(BLOCKS * MAX_BLOCK, 2);
    fast->quantize_blocks(blocks, 1, in, BLOCKS * MAX_BLOCK);
    for (size_t b = 0; b < BLOCKS; b++) {
        int32_t start = 0;
        for (size_t c = 0; c < MAX_BLOCK; c++) {
            float rounded = blocks[b].scale * (float)blocks[b].codes[c];
            assert_true(fabsf(rounded - rotated_value(in + b * MAX_BLOCK, c)) <=
                        0.501F * blocks[b].scale);
            start -= 128 * blocks[b].codes[c];
        }
        assert_int_equal(blocks[b].start, start);
        assert_true(blocks[b].scale <= 8 * 2.0F / 127);
    }
    test_free(in);
}

static void check_strips(const CpuKernels *fast, size_t rows, size_t depth, bool halves) {
    enum { STRIDE = STRIP + 5, OFFSET = 3, MAX_ROWS = 19, MAX_DEPTH = 70 };
    float *strips = random_floats(depth * STRIP, 1);
    Half half_strips[MAX_DEPTH * STRIP];
    plain->to_halves(half_strips, strips, depth * STRIP);
    float *inputs = random_floats(rows * (OFFSET + depth), 1);
    const float *in[MAX_ROWS];
    for (size_t r = 0; r < rows; r++)
        in[r] = inputs + (rows - 1 - r) * (OFFSET + depth);
    float *outs[2] = {random_floats(rows * STRIDE, 1)};
    outs[1] = copy_floats(outs[0], rows * STRIDE);
    for (size_t i = 0; i < 2; i++) {
        StripProduct product = {outs[i], STRIDE, in, OFFSET, rows, depth, NULL};
        if (halves)
            (i ? plain : fast)->multiply_halves(&product, half_strips);
        else
            (i ? plain : fast)->multiply_floats(&product, strips);
    }
    expect_close(outs[0], outs[1], rows * STRIDE, 2e-6F);
    test_free(inputs);
    test_free(strips);
}

static void strip_products_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (size_t rows = 1; rows <= 19; rows++) {
        check_strips(fast, rows, 1 + random_bits() % 70, false);
        check_strips(fast, rows, 1 + random_bits() % 70, true);
    }
}

static void halves_are_exact(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (uint32_t first = 0; first < HALF_INFINITY; first += STRIP / 4) {
        float in[STRIP];
        for (size_t i = 0; i < STRIP; i += 4) { /* each half, the tie after it, and beside that */
            float low = half_to_float((Half)(first + i / 4));
            in[i] = low;
            in[i + 1] = (low + half_to_float((Half)(first + i / 4 + 1))) / 2;
            in[i + 2] = -nextafterf(in[i + 1], 0);
            in[i + 3] = nextafterf(in[i + 1], INFINITY);
        }
        Half actual[STRIP];
        Half expected[STRIP];
        fast->to_halves(actual, in, STRIP);
        plain->to_halves(expected, in, STRIP);
        assert_memory_equal(actual, expected, sizeof actual);
        assert_int_equal(actual[0], first);
    }
}

static void halves_saturate_and_keep_a_nan(void **state) {
    const CpuKernels *tables[2] = {plain, fast_kernels(state)};
    const float in[STRIP] = {1e9F, -INFINITY, NAN};
    for (size_t i = 0; i < 2; i++) {
        Half out[STRIP];
        tables[i]->to_halves(out, in, STRIP);
        assert_true(half_to_float(out[0]) == MAX_HALF && half_to_float(out[1]) == -MAX_HALF);
        assert_true(isnan(half_to_float(out[2])));
    }
}

static void expansion_is_exact(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    ByteSquare square;
    for (size_t k = 0; k < STRIP; k++) {
        square.scales[k] = half_from_float(random_float(3));
        for (size_t c = 0; c < STRIP; c++)
            square.codes[k][c] = (int8_t)random_bits();
    }
    for (size_t by_column = 0; by_column < 2; by_column++) {
        float actual[STRIP * STRIP];
        float expected[STRIP * STRIP];
        fast->expand(actual, &square, by_column);
        plain->expand(expected, &square, by_column);
        assert_memory_equal(actual, expected, sizeof actual);
    }
}

enum { COUNT = 5 * STRIP };

static void sums_and_scales_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    float *in = random_floats(COUNT, 20);
    float *weight = random_floats(COUNT, 2);
    assert_true(fabsf(fast->sum_squares(in, COUNT) / plain->sum_squares(in, COUNT) - 1) < 1e-6F);
    for (size_t i = 0; i < COUNT; i++) {
        in[i] += 100;
        assert_true(fast->max(in, COUNT) == in[i] && plain->max(in, COUNT) == in[i]);
        in[i] -= 100;
    }
    for (size_t weighted = 0; weighted < 2; weighted++) {
        float *actual = test_malloc(COUNT * sizeof(float));
        float *expected = test_malloc(COUNT * sizeof(float));
        fast->scale(actual, in, 0.3F, weighted ? weight : NULL, COUNT);
        plain->scale(expected, in, 0.3F, weighted ? weight : NULL, COUNT);
        expect_close(actual, expected, COUNT, 0);
    }
    test_free(weight);
    test_free(in);
}

static void exponentials_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    float *in = random_floats(COUNT, 40);
    float actual[COUNT];
    float expected[COUNT];
    in[7] = -INFINITY;
    float sum = fast->exp_sum(actual, in, 40, COUNT);
    assert_true(fabsf(sum / plain->exp_sum(expected, in, 40, COUNT) - 1) < 1e-6F);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(fabsf(actual[i] - expected[i]) <= 5e-7F * expected[i]);
    in[7] = NAN;
    assert_true(isnan(fast->exp_sum(actual, in, 40, COUNT)));
    test_free(in);
}

static void gates_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    float *gates = random_floats(COUNT, 8);
    gates[0] = -300;
    for (Activation activation = 0; activation <= ACTIVATION_SIGMOID; activation++) {
        gates[1] = activation == ACTIVATION_SIGMOID ? 300 : 0;
        float *actual = random_floats(COUNT, 2);
        float *expected = copy_floats(actual, COUNT);
        fast->gate(actual, gates, activation, COUNT);
        plain->gate(expected, gates, activation, COUNT);
        expect_close(actual, expected, COUNT, 1e-6F);
    }
    test_free(gates);
}

static void convolutions_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    enum { WIDTH = 4, STRIDE = COUNT + 9 };
    float *in = random_floats(WIDTH * COUNT, 2);
    float *weights = random_floats(WIDTH * STRIDE, 1);
    const float *taps[WIDTH] = {in + 2 * COUNT, in, in + 3 * COUNT, in + COUNT};
    for (size_t width = 1; width <= WIDTH; width++) {
        float *actual = test_malloc(COUNT * sizeof(float));
        float *expected = test_malloc(COUNT * sizeof(float));
        const float *bias = width % 2 ? weights : NULL;
        fast->convolve(actual, taps, width, weights, STRIDE, bias, COUNT);
        plain->convolve(expected, taps, width, weights, STRIDE, bias, COUNT);
        expect_close(actual, expected, COUNT, 1e-6F);
    }
    test_free(weights);
    test_free(in);
}

static void dots_and_combinations_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    enum { ROWS = 5 };
    for (size_t n = STRIP; n <= 5 * STRIP; n += 2 * STRIP) {
        float *rows = random_floats(ROWS * n, 1), *in = random_floats(n, 1);
        float *actual = test_malloc(n * sizeof(float)), *expected = test_malloc(n * sizeof(float));
        fast->dots(actual, in, rows, ROWS, n);
        plain->dots(expected, in, rows, ROWS, n);
        for (size_t j = 0; j < ROWS; j++)
            assert_true(fabsf(actual[j] - expected[j]) < 1e-4F);
        const float *terms[] = {rows + 3 * n, rows, rows + n};
        fast->combine(actual, terms, in, 3, n);
        plain->combine(expected, terms, in, 3, n);
        expect_close(actual, expected, n, 5e-6F);
        test_free(in);
        test_free(rows);
    }
}

static void state_updates_match(void **state) {
    const CpuKernels *fast = fast_kernels(state);
    for (size_t keys = STRIP; keys <= 4 * STRIP; keys += STRIP) {
        float *before = random_floats(keys * STRIP, 1), *actual = copy_floats(before, keys * STRIP);
        float *expected = test_malloc(keys * STRIP * sizeof(float));
        float *in = random_floats(DELTA_CHUNK * (keys + 3 * STRIP), 0.5F);
        StateUpdate update = {in, keys, 3 * STRIP, .decay = 0.8F};
        memcpy(update.weights, before, sizeof update.weights);
        fast->update_state(actual, actual, in + DELTA_CHUNK * keys, &update);
        plain->update_state(expected, before, in + DELTA_CHUNK * keys, &update);
        expect_close(actual, expected, keys * STRIP, 5e-6F);
        test_free(in);
        test_free(before);
    }
}

static void squared_relus_match(void **state) {
    enum { COUNT = 3 * STRIP };
    const CpuKernels *fast = fast_kernels(state);
    float *in = random_floats(COUNT, 9), actual[COUNT], expected[COUNT];
    in[5] = NAN;
    fast->squared_relu(actual, in, COUNT);
    plain->squared_relu(expected, in, COUNT);
    assert_true(isnan(actual[5]) && isnan(expected[5]));
    actual[5] = expected[5] = 0;
    assert_memory_equal(actual, expected, sizeof actual);
    test_free(in);
}

int main(void) {
    const char *chosen = getenv("EXTRACT_SEED");
    const uint64_t first_seed = chosen ? strtoull(chosen, NULL, 10) : seed;
    printf("EXTRACT_SEED=%llu\n", (unsigned long long)first_seed);
    int failed = 0;
    for (size_t i = 1; cpu_kernels_at(i); i++) {
        seed = first_seed; /* so that its inputs do not depend on which sets were skipped */
        void *kernels = (void *)cpu_kernels_at(i);
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(quantize_is_exact, kernels),
            cmocka_unit_test_prestate(tile_products_match, kernels),
            cmocka_unit_test_prestate(narrow_products_are_exact, kernels),
            cmocka_unit_test_prestate(block_products_match, kernels),
            cmocka_unit_test_prestate(a_large_activation_spoils_no_block, kernels),
            cmocka_unit_test_prestate(block_products_hold_their_largest_sums, kernels),
            cmocka_unit_test_prestate(a_lone_nan_or_infinity_reaches_every_sum, kernels),
            cmocka_unit_test_prestate(word_roundings_match, kernels),
            cmocka_unit_test_prestate(word_products_match, kernels),
            cmocka_unit_test_prestate(strip_products_match, kernels),
            cmocka_unit_test_prestate(halves_are_exact, kernels),
            cmocka_unit_test_prestate(halves_saturate_and_keep_a_nan, kernels),
            cmocka_unit_test_prestate(expansion_is_exact, kernels),
            cmocka_unit_test_prestate(sums_and_scales_match, kernels),
            cmocka_unit_test_prestate(exponentials_match, kernels),
            cmocka_unit_test_prestate(gates_match, kernels),
            cmocka_unit_test_prestate(convolutions_match, kernels),
            cmocka_unit_test_prestate(dots_and_combinations_match, kernels),
            cmocka_unit_test_prestate(state_updates_match, kernels),
            cmocka_unit_test_prestate(squared_relus_match, kernels),
        };
        failed += cmocka_run_group_tests_name(((CpuKernels *)kernels)->name, tests, NULL, NULL);
        const struct CMUnitTest panel_tests[] = {
            cmocka_unit_test_prestate(panels_round_the_weights, kernels),
            cmocka_unit_test_prestate(blocks_round_the_activations, kernels),
        };
        if (cpu_kernels_at(i)->widen)
            failed += cmocka_run_group_tests_name(cpu_kernels_at(i)->name, panel_tests, NULL, NULL);
    }
    return failed > 0;
}
