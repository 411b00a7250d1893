/* The machine's limits, read bandwidth and 8-bit arithmetic: measured, each as the best of many
 * runs, or estimated. */
#include <string.h>

#include "base/os/clock.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/ops.h"

enum {
    READ_BYTES = 512 << 20, /* past any cache */
    CHUNK_BYTES = 2 << 20,
    STREAMS = 4, /* one stream alone leaves a core's prefetcher short of work */
    LINE = 64,
    SPIN_ROUNDS = 1 << 22,
    RUNS = 25, /* long enough to outlast a moment in which a core is busy elsewhere */
};

static void read_task(const void *context, size_t index) {
    const volatile uint8_t *chunk = (const uint8_t *)context + index * CHUNK_BYTES;
    for (size_t at = 0; at < CHUNK_BYTES / STREAMS; at += LINE)
        for (size_t stream = 0; stream < STREAMS; stream++)
            (void)chunk[stream * (CHUNK_BYTES / STREAMS) + at];
}

static void spin_task(const void *context, size_t index) {
    (void)index;
    ((const CpuKernels *)context)->spin_int8(SPIN_ROUNDS);
}

static double best_seconds(ThreadPool *thread_pool, int threads, size_t count, Task *task,
                           const void *context) {
    double best = INFINITY;
    thread_pool_limit(thread_pool, threads);
    for (int run = 0; run < RUNS; run++) {
        double start = clock_seconds();
        parallel_for(thread_pool, count, task, context);
        best = fmin(best, clock_seconds() - start);
    }
    return best;
}

bool cpu_measure(Backend *b, Peaks *peaks) {
    const Cpu *cpu = cpu_of(b);
    void *memory = b->ops->alloc(b, READ_BYTES);
    if (!memory)
        return false;
    memset(memory, 1, READ_BYTES); /* untouched pages would all be the one page of zeros */
    peaks->read_bytes_s = READ_BYTES / best_seconds(cpu->thread_pool, cpu->decode_threads,
                                                    READ_BYTES / CHUNK_BYTES, read_task, memory);
    b->ops->release(b, memory, READ_BYTES);

    int threads = cpu->prompt_threads;
    double operations = 2 * cpu->kernels->spin_int8(SPIN_ROUNDS) * threads;
    peaks->int8_ops_s = operations / best_seconds(cpu->thread_pool, threads, (size_t)threads,
                                                  spin_task, cpu->kernels);
    return true;
}

double cpu_operations_per_byte(const Backend *b, const TileFormat *format) {
    const double core_bytes_s = 20e9, machine_bytes_s = 60e9, most = 48;
    const Cpu *cpu = (const Cpu *)b;
    double operations_s = cpu->kernels->exact_rates[format->bits >= 8] * cpu->decode_threads;
    double bytes_s = fmin(core_bytes_s * cpu->decode_threads, machine_bytes_s);
    return fmin(operations_s / bytes_s, most);
}
