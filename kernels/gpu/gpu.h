/* The GPU back end, on any driver, and its self-test. */
#ifndef KERNELS_GPU_GPU_H
#define KERNELS_GPU_GPU_H

#include "kernels/backend.h"
#include "kernels/gpu/driver.h"

enum { MAX_GPU_VOCABULARY = 1 << 20 };

/* The Limits.rows that suit this device. */
uint32_t gpu_step_rows(const GpuDevice *device);
/* The device memory that a back end takes for itself, beside what `alloc` hands out. */
size_t gpu_backend_bytes(const Limits *limits);

/* The driver must outlive the back end. Matrix units are used if the device has them and they
 * agree with the integer path; `kernels` says which: "matrix", "dot", or "dot (matrix units
 * disagree)". NULL without memory, or if the driver has failed. */
Backend *gpu_backend_open(Driver *driver, const Limits *limits);

/* From now on, no choice of arithmetic depends on a step's shape, so a row has the same result in
 * any step. `kernels` says so, since states from before are not quite the same. */
void gpu_make_batch_invariant(Backend *b);

/* Host memory for the three matrices of one layer's experts, to be written directly. The device
 * gives up as much as the largest such layer takes. Both last until the back end is closed. NULL
 * without memory. */
uint8_t *gpu_host_experts(Backend *b, size_t bytes);

enum { MAX_GPU_CHECKS = 224 };

typedef struct {
    char name[64];           /* the operation, its path and its weight format or shape */
    double error, tolerance; /* relative to the CPU's result; the error may be NaN */
    bool uses_matrix_units, passed;
} GpuCheck;

typedef struct {
    GpuCheck checks[MAX_GPU_CHECKS];
    size_t count;
    bool matrix_units;    /* whether a back end would use them */
    uint64_t kernels_run; /* a bit for each KernelId */
    double seconds;
} GpuReport;

/* Runs every kernel beside the CPU's plain C. True if all that a back end would use passed. If it
 * could not finish, the driver's `failure` says why. */
bool gpu_self_test(Driver *driver, GpuReport *report);

#endif
