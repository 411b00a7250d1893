/* The operations that only vision towers need: LayerNorm, an ungated GELU, and sums. */
#include <stdalign.h>

#include "base/float_math.h"
#include "kernels/cpu/ops.h"

enum { TASK_ROWS = 8, GELU_COLUMNS = 8 * STRIP };

typedef struct Rows Rows;

struct Rows {
    const CpuKernels *kernels;
    void (*apply)(const Rows *work, float *out, const float *in);
    float *out;
    const float *in;
    size_t rows, width, in_stride;
    const float *weight, *bias;
    float epsilon;
    bool is_exact;
};

static void rows_task(const void *context, size_t index) {
    const Rows *work = context;
    for (size_t r = index * TASK_ROWS; r < min_size((index + 1) * TASK_ROWS, work->rows); r++)
        work->apply(work, work->out + r * work->width, work->in + r * work->in_stride);
}

static void run_rows(Cpu *cpu, Rows work) {
    work.kernels = cpu->kernels;
    parallel_for(cpu->thread_pool, ceil_div(work.rows, TASK_ROWS), rows_task, &work);
}

static void norm_row(const Rows *work, float *out, const float *in) {
    size_t width = work->width;
    float sums[STRIP] = {0}, mean = 0;
    for (size_t i = 0; i < width; i += STRIP)
        add_scaled(sums, in + i, 1, STRIP);
    for (size_t i = 0; i < STRIP; i++)
        mean += sums[i];
    mean /= (float)width;
#pragma omp simd
    for (size_t i = 0; i < width; i++)
        out[i] = in[i] - mean;
    rms_norm(work->kernels, out, out, work->weight, width, work->epsilon);
    add_scaled(out, work->bias, 1, width);
}

void cpu_layer_norm(Backend *b, float *out, const float *in, const LayerNorm *norm,
                    uint32_t parts) {
    Cpu *cpu = cpu_of(b);
    run_rows(cpu, (Rows){NULL, norm_row, out, in, cpu->rows * parts, norm->width, norm->width,
                         norm->weight, norm->bias, .epsilon = norm->epsilon});
}

static void gelu_row(const Rows *work, float *out, const float *in) {
    for (size_t first = 0; first < work->width; first += GELU_COLUMNS) {
        size_t count = min_size(GELU_COLUMNS, work->width - first);
        alignas(64) float gates[GELU_COLUMNS];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            gates[i] = in[first + i] + work->bias[first + i];
            out[first + i] = 1;
        }
        for (size_t i = 0; work->is_exact && i < count; i++)
            out[first + i] = gates[i] * (1 + float_erf(gates[i] * (float)M_SQRT1_2)) / 2;
        if (!work->is_exact)
            work->kernels->gate(out + first, gates, ACTIVATION_GELU, count);
    }
}

void cpu_gelu(Backend *b, float *out, const float *in, const float *bias, uint32_t width,
              bool is_exact) {
    Cpu *cpu = cpu_of(b);
    run_rows(cpu, (Rows){NULL, gelu_row, out, in, cpu->rows, width, width, .bias = bias,
                         .is_exact = is_exact});
}

static void add_row(const Rows *work, float *out, const float *in) {
    add_scaled(out, in, 1, work->width);
}

void cpu_add(Backend *b, float *sum, const float *in, uint32_t rows, uint32_t width,
             uint32_t stride) {
    run_rows(cpu_of(b), (Rows){NULL, add_row, sum, in, rows, width, .in_stride = stride});
}
