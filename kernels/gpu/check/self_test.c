/* The self-test, and the check of the matrix units with which every back end starts. */
#include <assert.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "kernels/cpu/cpu.h"
#include "kernels/gpu/back/ops.h"
#include "kernels/gpu/check/scenarios.h"

/* The largest error, over the results' typical size. Inputs are rounded to 8 bits for dots, and to
 * halves for the matrix units; a wrong index or a lost term gives an error near 1. */
#define DOT_TOLERANCE 0.12
#define HALF_TOLERANCE 0.015
#define FLOAT_TOLERANCE 3e-4 /* above the rounding of floats, below a neighbouring token */

enum { FEW_CORES = 1, SOME_CORES = 4, MANY_CORES = 1 << 20 };

/* A number of rows and a pretended number of cores, which together select certain kernels. */
typedef struct {
    const char *name;
    const Scenario *scenario;
    uint32_t rows, cores;
    bool matrix_units;
    double tolerance;
    bool in_parts; /* every launch is too long for a submission */
    bool in_bytes, is_invariant;
    size_t variants; /* the most to try, unless 0 */
} Path;

static const Path PATHS[] = {
    {"product, single dot", &PRODUCTS, 1, MANY_CORES, false, .tolerance = DOT_TOLERANCE},
    {"product, several dots", &PRODUCTS, 7, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"product, slim matrix", &PRODUCTS, 11, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"product, matrix, split", &PRODUCTS, 37, MANY_CORES, true, .tolerance = HALF_TOLERANCE},
    {"product, wide matrix, split", &PRODUCTS, 37, SOME_CORES, true, HALF_TOLERANCE, .variants = 1},
    {"product, wide matrix", &PRODUCTS, 69, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"product, byte matrix", &PRODUCTS, 9, FEW_CORES, true, DOT_TOLERANCE, .in_bytes = true},
    {"product, byte matrix, split", &PRODUCTS, 37, MANY_CORES, true, DOT_TOLERANCE,
     .in_bytes = true, .variants = 1},
    {"product, byte matrix, long", &PRODUCTS, 133, FEW_CORES, true, DOT_TOLERANCE, .in_bytes = true,
     .variants = 1},
    {"product, invariant", &PRODUCTS, 1, FEW_CORES, true, DOT_TOLERANCE, .in_bytes = true,
     .is_invariant = true, .variants = 2},
    {"experts, single dot", &EXPERTS, 2, MANY_CORES, false, .tolerance = DOT_TOLERANCE},
    {"experts, several dots", &EXPERTS, 11, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"experts, slim matrix", &EXPERTS, 26, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"experts, wide matrix", &EXPERTS, 109, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"experts, byte matrix", &EXPERTS, 109, FEW_CORES, true, DOT_TOLERANCE, .in_bytes = true},
    {"experts, invariant", &EXPERTS, 2, FEW_CORES, true, DOT_TOLERANCE, .in_bytes = true,
     .is_invariant = true, .variants = 1},
    {"fused, single dot", &LAYER, 1, MANY_CORES, false, .tolerance = DOT_TOLERANCE},
    {"fused, several dots", &LAYER, 3, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"fused, matrix, split", &LAYER, 6, MANY_CORES, true, .tolerance = DOT_TOLERANCE},
    {"rows", &ROW_OPERATIONS, 3, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"rows, halves", &ROW_OPERATIONS, 3, FEW_CORES, false, .tolerance = HALF_TOLERANCE},
    {"attention, plain", &ATTENTION, 5, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"attention, plain, split", &ATTENTION, 1, MANY_CORES, false, .tolerance = DOT_TOLERANCE},
    {"attention, plain, halves", &ATTENTION, 5, FEW_CORES, false, .tolerance = HALF_TOLERANCE},
    {"attention, matrix", &ATTENTION, 35, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"attention, few queries", &ATTENTION, 2, FEW_CORES, true, DOT_TOLERANCE, .variants = 2},
    {"attention, in parts", &ATTENTION, 35, FEW_CORES, false, HALF_TOLERANCE, .in_parts = true},
    {"attention, matrix, split", &ATTENTION, 3, MANY_CORES, true, .tolerance = HALF_TOLERANCE},
    {"attention, plain, split", &RARE_ATTENTION, 2, MANY_CORES, false, .tolerance = HALF_TOLERANCE},
    {"attention, matrix", &RARE_ATTENTION, 19, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"delta rule", &DELTA_RULE, 43, FEW_CORES, false, .tolerance = DOT_TOLERANCE},
    {"delta rule, halves", &DELTA_RULE, 43, FEW_CORES, false, .tolerance = HALF_TOLERANCE},
    {"delta rule, matrix", &DELTA_RULE, 43, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"selective scan", &SELECTIVE_SCAN, 19, FEW_CORES, false, DOT_TOLERANCE, .variants = 1},
    {"selective scan, halves", &SELECTIVE_SCAN, 19, FEW_CORES, false, .tolerance = HALF_TOLERANCE},
    {"broken row, plain", &BROKEN_ROW, 6, FEW_CORES, false, .tolerance = FLOAT_TOLERANCE},
    {"broken row, matrix", &BROKEN_ROW, 6, FEW_CORES, true, .tolerance = FLOAT_TOLERANCE},
    {"vision tower, dots", &TOWER, 3, MANY_CORES, false, .tolerance = DOT_TOLERANCE},
    {"vision tower, halves", &TOWER, 5, FEW_CORES, false, .tolerance = HALF_TOLERANCE},
    {"vision tower, matrix", &TOWER, 35, FEW_CORES, true, .tolerance = HALF_TOLERANCE},
    {"pick and route", &CHOICES, 8, FEW_CORES, false, .tolerance = FLOAT_TOLERANCE},
};

static bool reads_halves(const Path *path) {
    bool may_use_dots = !path->matrix_units || path->scenario == &DELTA_RULE; /* in short steps */
    return may_use_dots && path->tolerance == HALF_TOLERANCE;
}

static void try_path(Gpu *gpu, const Path *path, size_t variant, Harness *harness) {
    gpu->cores = path->cores;
    gpu->matrix_units = path->matrix_units;
    double max_seconds = gpu->queue.max_seconds;
    gpu->queue.max_seconds = path->in_parts ? 0 : max_seconds;
    uint32_t sparse_rows = gpu->sparse_rows;
    gpu->sparse_rows = path->scenario == &LAYER ? path->rows : 0;
    gpu->byte_rows = SEVERAL_TOKENS + 1;
    bool was_invariant = gpu->batch_invariant;
    gpu->batch_invariant |= path->is_invariant;
    *harness = (Harness){
        .b = &gpu->backend, .reads_halves = reads_halves(path), .in_bytes = path->in_bytes};
    path->scenario->run(harness, variant, path->rows);
    gpu->queue.max_seconds = max_seconds;
    gpu->byte_rows = BYTE_ROWS;
    gpu->batch_invariant = was_invariant;
    gpu->sparse_rows = sparse_rows;
}

/* A compiler may build XMX instructions for a chip that lacks them, or lay their operands out in a
 * way that no test here could see. */
static bool matrix_units_agree(Gpu *gpu) {
    Harness matrix;
    Harness dots;
    Path path = {
        .scenario = &PRODUCTS, .rows = SLIM_TOKENS + 1, .cores = FEW_CORES, .in_bytes = true};
    try_path(gpu, &path, 0, &dots);
    path.matrix_units = true;
    try_path(gpu, &path, 0, &matrix);
    bool agree = harness_error(&matrix, &dots) <= DOT_TOLERANCE;
    if (matrix.failed || dots.failed)
        driver_fail(gpu->driver, "out of memory; close other programs that use the GPU");
    harness_end(&matrix);
    harness_end(&dots);
    gpu->cores = gpu->driver->device.cores;
    return agree;
}

Backend *gpu_backend_open(Driver *driver, const Limits *limits) {
    Gpu *gpu = gpu_start(driver, limits);
    if (!gpu)
        return NULL;
    bool present = driver->device.has_matrix_units;
    gpu->matrix_units = present && matrix_units_agree(gpu);
    gpu->backend.kernels = gpu->matrix_units ? "matrix"
                           : present         ? "dot (matrix units disagree)"
                                             : "dot";
    if (!driver_failed(driver))
        return &gpu->backend;
    gpu->backend.ops->close(&gpu->backend);
    return NULL;
}

static void check_variant(Gpu *gpu, Backend *cpu, const Path *path, size_t variant,
                          GpuCheck *check) {
    Harness found;
    Harness expected = {
        .b = cpu, .is_exact = true, .reads_halves = reads_halves(path), .in_bytes = path->in_bytes};
    try_path(gpu, path, variant, &found);
    path->scenario->run(&expected, variant, path->rows);
    *check = (GpuCheck){.error = harness_error(&found, &expected),
                        .tolerance = path->tolerance,
                        .uses_matrix_units = path->matrix_units};
    check->passed = check->error <= check->tolerance;
    snprintf(check->name, sizeof check->name, "%s: %s", path->name,
             path->scenario->variant_name(variant));
    if (found.failed || expected.failed)
        driver_fail(gpu->driver, "out of memory; close other programs that use the GPU");
    harness_end(&found);
    harness_end(&expected);
}

static bool check_paths(Gpu *gpu, Backend *cpu, GpuReport *report) {
    bool passed = true;
    for (const Path *path = PATHS; path < PATHS + sizeof PATHS / sizeof *PATHS; path++) {
        if (path->matrix_units && !gpu->driver->device.has_matrix_units)
            continue;
        for (size_t i = 0; path->scenario->variant_name(i) && !driver_failed(gpu->driver); i++) {
            if (path->variants && i == path->variants)
                break;
            assert(report->count < MAX_GPU_CHECKS);
            GpuCheck *check = &report->checks[report->count++];
            check_variant(gpu, cpu, path, i, check);
            passed &= check->passed || (path->matrix_units && !report->matrix_units);
        }
    }
    return passed && !driver_failed(gpu->driver);
}

bool gpu_self_test(Driver *driver, GpuReport *report) {
    double start = clock_seconds();
    *report = (GpuReport){0};
    Backend *gpu = gpu_backend_open(driver, &SCENARIO_LIMITS);
    Backend *cpu = cpu_backend_open(&(CpuOptions){&reference_kernels, 1, 1}, &SCENARIO_LIMITS);
    bool passed = false;
    if (gpu && cpu) {
        report->matrix_units = gpu_of(gpu)->matrix_units;
        passed = check_paths(gpu_of(gpu), cpu, report);
        report->kernels_run = gpu_of(gpu)->queue.kernels_used;
    } else {
        driver_fail(driver, "out of memory; close other programs that use the GPU");
    }
    if (gpu)
        gpu->ops->close(gpu);
    if (cpu)
        cpu->ops->close(cpu);
    report->seconds = clock_seconds() - start;
    return passed;
}
