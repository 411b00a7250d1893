/* Attention and the delta rule at sizes that the fixtures lack: each is close to its plainer form,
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

enum { HEADS = 3, KEYS = 2 * STRIP, VALUES = 4 * STRIP, DELTA_ROWS = 41, DRAFTS = 3 };

/* With `drafts`, a first run ends in that many, of which the second accepts all but one. */
static float *recur(const CpuKernels *kernels, int threads, const float *in, uint32_t drafts) {
    static const float DECAYS[HEADS] = {-0.05F, -1, -9};
    const Delta layer = {
        1, HEADS, KEYS, VALUES, 4, .epsilon = 1e-6F, .decay = DECAYS, .dt_bias = in, .norm = in};
    Backend *b = open_backend(kernels, threads);
    uint8_t *slot = test_malloc(delta_slot_bytes(&layer));
    float *out = test_malloc(sizeof *out * DELTA_ROWS * HEADS * VALUES);
    const Run runs[] = {
        {.rows = drafts ? 21 : 20, .drafts = drafts, .slot = slot},
        {.rows = DELTA_ROWS - 20,
         .position = 20,
         .accepted = drafts ? drafts - 1 : 0,
         .slot = slot},
    };
    for (const Run *run = runs; run < runs + 2; run++) {
        size_t row = run->position;
        load_run(b, run);
        b->ops->delta_rule(b, &layer, out + row * HEADS * VALUES, in + row * delta_channels(&layer),
                           in + row * HEADS * VALUES, in + row * HEADS, in + 1 + row * HEADS);
    }
    test_free(slot);
    b->ops->close(b);
    return out;
}

/* With one thread a head has two tasks, and with two threads four. */
static void the_delta_rule_keeps_its_bits(void **state) {
    size_t count = (size_t)DELTA_ROWS * HEADS * VALUES;
    Backend *b = open_backend(*state, 1); /* skips before anything is allocated */
    b->ops->close(b);
    float *in = random_floats(DELTA_ROWS * (2 * KEYS + HEADS * VALUES), 0.2F);
    float *expected = recur(&reference_kernels, 1, in, 0);
    float *alone = recur(*state, 1, in, 0), *split = recur(*state, 2, in, DRAFTS);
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
        };
        failed += cmocka_run_group_tests_name(cpu_kernels_at(i)->name, tests, NULL, NULL);
    }
    return failed > 0;
}
