/* No submission holds more work than a slow GPU finishes well within i915's 20 s. The driver here
 * runs nothing: it adds up the multiply-adds that the launches' arguments ask for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "kernels/gpu/back/ops.h"

/* The shape of a dense 27B model, at the end of its longest context. */
enum { LAYERS = 64, WIDTH = 5120, HIDDEN = 17408, HEADS = 24, KV_HEADS = 4, HEAD_SIZE = 256 };
enum { ROWS = 512, CONTEXT = 262144 };

/* An eighth of the peak of a core of UHD Graphics. Two submissions may be under way. */
static const double CORE_MULTIPLY_ADDS = 20e9;
static const double MAX_SECONDS = 5;

typedef struct {
    Driver driver;
    size_t submissions;
    double total, largest; /* multiply-adds */
} Counter;

static double multiply_adds(const Launch *launch) {
    if (launch->kernel == KERNEL_several_dot) {
        ProductArguments a;
        memcpy(&a, launch->arguments, sizeof a);
        return (double)(a.parts[0].weights.rows + a.parts[1].weights.rows) * a.columns * a.tokens;
    }
    if (launch->kernel != KERNEL_attend_plain)
        return 0;
    AttendArguments a;
    memcpy(&a, launch->arguments, sizeof a);
    return 2.0 * a.piece_count * PIECE_ROWS * HEADS * HEAD_SIZE * CONTEXT;
}

static void count_run(Driver *d, const Launch *launches, size_t count) {
    Counter *counter = (Counter *)d;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += multiply_adds(&launches[i]);
    counter->submissions++;
    counter->total += sum;
    counter->largest = fmax(counter->largest, sum);
}

static void *any_address(Driver *d, size_t bytes) {
    (void)bytes;
    return d;
}

static void ignore_release(Driver *d, void *memory) {
    (void)d, (void)memory;
}

static void ignore_clear(Driver *d, void *memory, size_t bytes) {
    (void)d, (void)memory, (void)bytes;
}

static void ignore_upload(Driver *d, void *memory, const void *host, size_t bytes) {
    (void)d, (void)memory, (void)host, (void)bytes;
}

static Recording *refuse_recording(Driver *d, const Launch *launches, size_t count) {
    (void)d, (void)launches, (void)count;
    return NULL;
}

static const DriverOps COUNTER_OPS = {.alloc = any_address,
                                      .release = ignore_release,
                                      .clear = ignore_clear,
                                      .upload = ignore_upload,
                                      .run = count_run,
                                      .record = refuse_recording};

static Counter count_step(uint32_t cores, bool has_watchdog) {
    static uint8_t *pages[CONTEXT / PAGE_TOKENS];
    static int32_t tokens[ROWS];
    Counter counter = {
        .driver = {&COUNTER_OPS,
                   .device = {.width = 8, .cores = cores, .has_watchdog = has_watchdog}}};
    Gpu *gpu = gpu_start(&counter.driver, &(Limits){ROWS, HIDDEN, .width = WIDTH});
    assert_non_null(gpu);
    Backend *b = &gpu->backend;
    Run run = {.rows = ROWS, .position = CONTEXT - ROWS, .pages = pages};
    b->ops->load_step(b, &(Step){ROWS, 1, .tokens = tokens, .runs = &run});
    Matrix up = {NULL, HIDDEN, WIDTH, {.bits = 8}};
    Matrix down = {NULL, WIDTH, HIDDEN, {.bits = 8}};
    for (size_t i = 0; i < LAYERS; i++) {
        b->ops->attend(b, &(Attention){HEADS, KV_HEADS, .head_size = HEAD_SIZE}, NULL, NULL);
        b->ops->gated_up(b, NULL, &up, &up, NULL, ACTIVATION_SILU, NULL);
        b->ops->project_add(b, NULL, &down, NULL);
    }
    b->ops->close(b);
    return counter;
}

static void a_long_step_is_cut_into_short_submissions(void **state) {
    (void)state;
    Counter whole = count_step(2, false);
    assert_int_equal(whole.submissions, 1);
    assert_true(whole.total ==
                1.0 * LAYERS * ROWS * (3.0 * WIDTH * HIDDEN + 2.0 * HEADS * HEAD_SIZE * CONTEXT));
    for (uint32_t cores = 2; cores <= 8; cores *= 2) {
        Counter cut = count_step(cores, true);
        assert_true(cut.total == whole.total);
        assert_true(cut.largest / (cores * CORE_MULTIPLY_ADDS) < MAX_SECONDS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_step_is_cut_into_short_submissions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
