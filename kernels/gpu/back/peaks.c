/* Measures the device's limits: read bandwidth, and its fastest arithmetic in 8 bits. */
#include "base/os/clock.h"
#include "kernels/gpu/back/ops.h"

enum {
    MAX_BYTES = 1 << 30, /* past any cache */
    MIN_BYTES = 16 << 20,
    GROUPS_PER_CORE = 8,
    LAUNCHES = 8,
    RUNS = 4,
};

/* Of one launch, in the best of a few runs. */
static double best_seconds(Gpu *gpu, KernelId kernel, size_t groups, const uint8_t *memory) {
    ReadArguments arguments = {address(memory), address(memory)};
    double best = INFINITY;
    gpu->backend.ops->read(&gpu->backend, memory, 0);
    for (int run = 0; run < RUNS; run++) {
        for (int i = 0; i < LAUNCHES; i++)
            queue_add(&gpu->queue, kernel, (Grid){THREADS, groups, 1}, &arguments,
                      sizeof arguments);
        double start = clock_seconds();
        gpu->backend.ops->read(&gpu->backend, memory, 0);
        best = fmin(best, clock_seconds() - start);
    }
    return best / LAUNCHES;
}

/* Some devices compress zeros, and all spend less power on them. */
static void fill_with_noise(Backend *b, uint8_t *memory, size_t bytes) {
    uint32_t noise[READ_BYTES / sizeof(uint32_t)];
    for (uint32_t i = 0; i < sizeof noise / sizeof *noise; i++)
        noise[i] = i * i * 2654435761U;
    b->ops->write(b, memory, noise, sizeof noise);
    for (size_t done = sizeof noise; done < bytes; done *= 2)
        b->ops->copy(b, memory + done, memory, done);
}

bool gpu_measure(Backend *b, Peaks *peaks) {
    Gpu *gpu = gpu_of(b);
    size_t bytes = MAX_BYTES;
    uint8_t *memory = NULL;
    while (!(memory = b->ops->alloc(b, bytes)) && bytes > MIN_BYTES)
        bytes /= 2;
    if (!memory)
        return false;
    fill_with_noise(b, memory, bytes);
    peaks->read_bytes_s =
        (double)bytes / best_seconds(gpu, KERNEL_read_memory, bytes / READ_BYTES, memory);

    size_t groups = (size_t)gpu->cores * GROUPS_PER_CORE;
    double products = gpu->matrix_units ? 2 * SLAB * TOKEN_GROUP : 4; /* for each thread and turn */
    double operations = 2 * products * SPIN_CHAINS * SPIN_ROUNDS * THREADS * (double)groups;
    KernelId spin = gpu->matrix_units ? KERNEL_spin_matrix : KERNEL_spin_dot;
    peaks->int8_ops_s = operations / best_seconds(gpu, spin, groups, memory);
    b->ops->release(b, memory, bytes);
    return !driver_failed(gpu->driver);
}
