/* Attention and the recurrences at sizes that the fixtures lack: each is close to its plainer form,
 * and keeps its bits however the rows are cut into steps and tasks. */
#include <pthread.h>
#include <string.h>

#include "base/os/pages.h"
#include "kernels/cpu/cpu.h"
#include "kernels/dispatch.h"
#include "tests/kernels/random.h"

enum { TOKENS = 540, PAGES = TOKENS / PAGE_TOKENS + 1, ASKED = 50, PAST = TOKENS - ASKED };

static Backend *open_backend(const CpuKernels *kernels, int threads) {
    if (!cpu_kernels(kernels->name)) {
        print_message("skipped: this CPU cannot run the %s kernels\n", kernels->name);
        skip();
    }
    Backend *b = cpu_backend_open(
        &(CpuOptions){.kernels = kernels, .threads = threads, .prompt_threads = threads},
        &(Limits){.rows = TOKENS, .columns = STRIP, .width = STRIP});
    assert_non_null(b);
    return b;
}

static void load_run(Backend *b, const Run *run) {
    b->ops->load_step(b, &(Step){.rows = run->rows, .run_count = 1, .runs = run});
}

static void expect_close(const float *found, const float *expected, size_t count, double share) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += (found[i] - expected[i]) * (found[i] - expected[i]);
        size += expected[i] * expected[i];
    }
    assert_true(size > 0 && sqrt(error / size) < share);
}

/* The last ASKED rows, in steps of `chunk`. Pages hold NaN wherever nothing has been stored yet. */
static float *attend(Backend *b, const Attention *layer, const float *in, uint32_t chunk,
                     bool is_prompt) {
    size_t page_bytes = attention_page_bytes(layer),
           width = (size_t)layer->heads * layer->head_size;
    size_t kv_width = (size_t)layer->kv_heads * layer->head_size;
    uint8_t *memory = memset(test_malloc(PAGES * page_bytes), 0xFF, PAGES * page_bytes);
    uint8_t *pages[PAGES];
    for (size_t i = 0; i < PAGES; i++)
        pages[i] = memory + i * page_bytes;
    float *out = test_malloc(ASKED * width * sizeof *out);
    for (uint32_t at = 0, rows; at < TOKENS; at += rows) {
        rows = at < PAST ? PAST : chunk < TOKENS - at ? chunk : TOKENS - at;
        Run run = {.rows = rows, .position = at, .prompt_rows = is_prompt * rows, .pages = pages};
        load_run(b, &run);
        float *k = (float *)in + at * kv_width; /* nothing is set that would change it */
        b->ops->rope_store(b, layer, NULL, k, k + STRIP, in);
        if (at >= PAST)
            b->ops->attend(b, layer, out + (at - PAST) * width,
                           in + (at - PAST) * width * (layer->gated ? 2 : 1));
    }
    test_free(memory);
    return out;
}

static void prompts_attend_like_answers(void **state) {
    static const Attention LAYERS[] = {
        {.heads = 5, .kv_heads = 1, .head_size = 2 * STRIP, .gated = true},
        {.heads = 2, .kv_heads = 2, .head_size = STRIP, .window = 250, .byte_cache = true},
        {.heads = 1, .kv_heads = 1, .head_size = MAX_HEAD_SIZE, .window = 9},
    };
    Backend *b = open_backend(*state, 2);
    float *in = random_floats((size_t)(TOKENS + 1) * MAX_HEAD_SIZE, 0.8F);
    for (const Attention *layer = LAYERS; layer < LAYERS + 3; layer++) {
        size_t count = (size_t)ASKED * layer->heads * layer->head_size;
        float *expected = attend(b, layer, in, ASKED, false);
        float *whole = attend(b, layer, in, ASKED, true), *cut = attend(b, layer, in, 11, true);
        expect_close(whole, expected, count, 1e-3);
        assert_memory_equal(whole, cut, count * sizeof *cut);
        test_free(cut);
        test_free(whole);
        test_free(expected);
    }
    test_free(in);
    b->ops->close(b);
}

static void *attend_once(void *backend) {
    static const Attention LAYER = {.heads = 1, .kv_heads = 1, .head_size = STRIP};
    float *in = random_floats((size_t)(TOKENS + 1) * STRIP, 0.8F);
    test_free(attend(backend, &LAYER, in, ASKED, true));
    test_free(in);
    return NULL;
}

/* A large frame skips the guard page, so on a small stack it would overwrite other memory. */
static void attention_needs_little_stack(void **state) {
    enum { STACK_BYTES = 1 << 20, MOST_BYTES = 192 << 10 };
    Backend *b = open_backend(*state, 1);
    uint8_t *stack = pages_alloc(STACK_BYTES);
    pthread_attr_t attributes;
    pthread_t thread;
    assert_true(stack && pthread_attr_init(&attributes) == 0 &&
                pthread_attr_setstack(&attributes, stack, STACK_BYTES) == 0 &&
                pthread_create(&thread, &attributes, attend_once, b) == 0 &&
                pthread_join(thread, NULL) == 0);
    size_t untouched = 0;
    while (stack[untouched] == 0)
        untouched++;
    assert_in_range(STACK_BYTES - untouched, 1, MOST_BYTES);
    pthread_attr_destroy(&attributes);
    pages_free(stack, STACK_BYTES);
    b->ops->close(b);
}

enum { KEY_HEADS = 2, HEADS = 4, KEYS = 2 * STRIP, VALUES = 5 * STRIP, DELTA_ROWS = 70 };
enum { CHANNELS = 2 * KEY_HEADS * KEYS + HEADS * VALUES, OUTPUTS = HEADS * VALUES };

static double silu(double x) {
    return x / (1 + exp(-x));
}

/* To that length, unless it is 0. */
static void convolve_plainly(double *out, const Delta *layer, const float *in, size_t row,
                             size_t channel, size_t size, double length) {
    double squares = 1e-6;
    for (size_t i = 0; i < size; i++) {
        double sum = 0;
        for (size_t back = 0; back < layer->conv_width && back <= row; back++)
            sum += in[(row - back) * CHANNELS + channel + i] *
                   layer->conv[(layer->conv_width - 1 - back) * CHANNELS + channel + i];
        out[i] = silu(sum);
        squares += out[i] * out[i];
    }
    for (size_t i = 0; length > 0 && i < size; i++)
        out[i] *= length / sqrt(squares);
}

/* One head, token by token. A row's gate is its first channels, and its alpha and beta are too. */
static void recur_plainly(float *out, const Delta *layer, const float *in, size_t head) {
    double state[VALUES][KEYS] = {0}, q[KEYS], k[KEYS], v[VALUES];
    size_t key_head = layer->heads_cycle ? head % KEY_HEADS : head / (HEADS / KEY_HEADS);
    for (size_t r = 0; r < DELTA_ROWS; r++) {
        convolve_plainly(q, layer, in, r, key_head * KEYS, KEYS, 1 / sqrt(KEYS));
        convolve_plainly(k, layer, in, r, (KEY_HEADS + key_head) * KEYS, KEYS, 1);
        convolve_plainly(v, layer, in, r, (size_t)2 * KEY_HEADS * KEYS + head * VALUES, VALUES, 0);
        const float *row = in + r * CHANNELS;
        double decay = pow(1 + exp((double)row[head] + layer->dt_bias[head]), layer->decay[head]);
        double beta = 1 / (1 + exp((double)-row[HEADS + head])), squares = 0;
        for (size_t c = 0; c < VALUES; c++) {
            double update = v[c];
            for (size_t i = 0; i < KEYS; i++)
                update -= decay * state[c][i] * k[i];
            v[c] = 0;
            for (size_t i = 0; i < KEYS; i++) {
                state[c][i] = decay * state[c][i] + beta * update * k[i];
                v[c] += state[c][i] * q[i];
            }
            squares += v[c] * v[c];
        }
        for (size_t c = 0; c < VALUES; c++)
            out[r * OUTPUTS + head * VALUES + c] =
                (float)(v[c] / sqrt(squares / VALUES + layer->epsilon) * layer->norm[c] *
                        silu(row[head * VALUES + c]));
    }
}

/* The rows of a run from `first_wrong` on are drafts that will be rejected. */
static void recur_run(Backend *b, const Delta *layer, const Run *run, size_t first_wrong,
                      float *out, const float *in) {
    static float rows[DELTA_ROWS][CHANNELS], gates[DELTA_ROWS][OUTPUTS], found[DELTA_ROWS][OUTPUTS];
    float alphas[DELTA_ROWS][HEADS], betas[DELTA_ROWS][HEADS], *convolved = NULL;
    for (size_t r = 0; r < run->rows; r++) {
        memcpy(rows[r], in + (r < first_wrong ? run->position + r : r) * CHANNELS, sizeof *rows);
        memcpy(gates[r], rows[r], sizeof *gates);
        memcpy(alphas[r], rows[r], sizeof *alphas);
        memcpy(betas[r], rows[r] + HEADS, sizeof *betas);
    }
    load_run(b, run);
    b->ops->convolve(b, layer, convolved, *rows);
    b->ops->delta_rule(b, layer, *found, convolved, *gates, *alphas, *betas);
    memcpy(out + (size_t)run->position * OUTPUTS, found, first_wrong * sizeof *found);
}

static uint32_t random_below(uint32_t end) {
    return random_bits() % end;
}

/* In one run, or in runs of random lengths with random drafts. The slot starts as NaN. */
static float *recur(Backend *b, const Delta *layer, const float *in, bool is_cut) {
    float *out = test_malloc(sizeof *out * DELTA_ROWS * OUTPUTS);
    Run run = {.slot = memset(test_malloc(delta_slot_bytes(layer)), 0xFF, delta_slot_bytes(layer))};
    while (run.position < DELTA_ROWS) {
        uint32_t left = DELTA_ROWS - run.position;
        uint32_t sure = is_cut ? 1 + random_below(random_below(2) ? 2 : 20) : left;
        sure = sure < left ? sure : left;
        run.drafts = random_below(1 + (left - sure < MAX_DRAFTS ? left - sure : MAX_DRAFTS));
        run.rows = sure + run.drafts;
        uint32_t accepted = random_below(1 + run.drafts);
        recur_run(b, layer, &run, sure + accepted, out, in);
        run.position += sure + accepted;
        run.accepted = accepted;
    }
    test_free(run.slot);
    return out;
}

static void the_delta_rule_keeps_its_bits(void **state) {
    static const float DECAYS[HEADS] = {-0.05F, -1, -90, -0.001F};
    const size_t count = (size_t)DELTA_ROWS * OUTPUTS;
    Backend *alone = open_backend(*state, 1), *b = open_backend(*state, 3);
    float *in = random_floats((size_t)DELTA_ROWS * CHANNELS, 1),
          *expected = random_floats(count, 1);
    for (uint32_t width = 1; width <= MAX_CONV_WIDTH; width = width * 2 + width % 2 * 2) {
        const Delta layer = {KEY_HEADS,       HEADS,         KEYS,      VALUES,
                             width,           width == 4,    1e-6F,     .conv = in,
                             .decay = DECAYS, .dt_bias = in, .norm = in};
        for (size_t head = 0; head < HEADS; head++)
            recur_plainly(expected, &layer, in, head);
        float *whole = recur(alone, &layer, in, false);
        expect_close(whole, expected, count, 1e-5);
        for (size_t i = 0; i < 4; i++) {
            float *cut = recur(b, &layer, in, true);
            assert_memory_equal(whole, cut, count * sizeof *cut);
            test_free(cut);
        }
        test_free(whole);
    }
    test_free(expected);
    test_free(in);
    b->ops->close(b);
    alone->ops->close(alone);
}

/* Heads of 48 straddle the strips. With `drafts`, a first run ends in that many, of which the
 * second accepts all but one. */
static float *scan(const CpuKernels *kernels, int threads, const float *in, uint32_t drafts) {
    static const float DECAYS[] = {-0.05F, -1, -9, -0.3F};
    const Delta layer = {2,
                         4,
                         KEYS,
                         48,
                         4,
                         .epsilon = 1e-6F,
                         .conv = in,
                         .decay = DECAYS,
                         .dt_bias = in,
                         .norm = in,
                         .conv_bias = in + 1,
                         .skip = in + 2};
    const size_t columns = scan_columns(&layer), cut = drafts ? 20 : 1;
    Backend *b = open_backend(kernels, threads);
    uint8_t *slot = memset(test_malloc(scan_slot_bytes(&layer)), 0xFF, scan_slot_bytes(&layer));
    float *out = test_malloc(sizeof *out * DELTA_ROWS * columns);
    float *prepared = test_malloc(sizeof *out * DELTA_ROWS * scan_row_floats(&layer));
    const Run runs[] = {
        {.rows = cut + (drafts > 0), .drafts = drafts, .slot = slot},
        {.rows = DELTA_ROWS - cut,
         .position = cut,
         .accepted = drafts - (drafts > 0),
         .slot = slot},
    };
    for (const Run *run = runs; run < runs + 2; run++) {
        size_t row = run->position;
        load_run(b, run);
        b->ops->selective_scan(b, &layer, out + row * columns, prepared,
                               in + row * delta_channels(&layer), in + row * columns,
                               in + row * layer.value_heads);
    }
    test_free(prepared);
    test_free(slot);
    b->ops->close(b);
    return out;
}

static void the_selective_scan_keeps_its_bits(void **state) {
    size_t count = (size_t)DELTA_ROWS * 4 * 48;
    Backend *b = open_backend(*state, 1); /* skips before anything is allocated */
    b->ops->close(b);
    float *in = random_floats(count + (size_t)DELTA_ROWS * 4 * KEYS, 1);
    float *expected = scan(&reference_kernels, 1, in, 0);
    float *alone = scan(*state, 1, in, 0), *split = scan(*state, 2, in, 3);
    expect_close(alone, expected, count, 1e-5);
    assert_memory_equal(alone, split, count * sizeof *split);
    test_free(split);
    test_free(alone);
    test_free(expected);
    test_free(in);
}

int main(void) {
    int failed = 0;
    for (size_t i = 1; cpu_kernels_at(i); i++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(prompts_attend_like_answers, (void *)cpu_kernels_at(i)),
            cmocka_unit_test_prestate(attention_needs_little_stack, (void *)cpu_kernels_at(i)),
            cmocka_unit_test_prestate(the_delta_rule_keeps_its_bits, (void *)cpu_kernels_at(i)),
            cmocka_unit_test_prestate(the_selective_scan_keeps_its_bits, (void *)cpu_kernels_at(i)),
        };
        failed += cmocka_run_group_tests_name(cpu_kernels_at(i)->name, tests, NULL, NULL);
    }
    return failed > 0;
}
