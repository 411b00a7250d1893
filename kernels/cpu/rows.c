/* Operations on each row by itself: embedding, norms, gates, the soft cap and the pick. */
#include <stdalign.h>
#include <string.h>

#include "base/float_math.h"
#include "kernels/cpu/ops.h"

void cpu_keep_outputs(Backend *b, float *x, uint32_t width) {
    Cpu *cpu = cpu_of(b);
    cpu->rows = cpu->step.output_count;
    cpu->prompt_rows = 0;
    for (size_t r = 0; r < cpu->rows; r++)
        memmove(x + r * width, x + (size_t)cpu->step.outputs[r] * width, width * sizeof *x);
}

typedef struct {
    const Cpu *cpu;
    float *out;
    const Matrix *embedding;
    float scale;
} Embedding;

static void embed_task(const void *context, size_t row) {
    const Embedding *work = context;
    size_t width = work->embedding->columns;
    float *out = work->out + row * width;
    matrix_row(work->embedding, (size_t)work->cpu->step.tokens[row], out);
    if (work->scale != 1)
        work->cpu->kernels->scale(out, out, work->scale, NULL, width);
}

void cpu_embed(Backend *b, float *out, const Matrix *embedding, float scale) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, embed_task, &(Embedding){cpu, out, embedding, scale});
}

typedef struct {
    const Cpu *cpu;
    float *out;
    const float *in, *weight;
    size_t width;
    float epsilon;
    float scale; /* of a sum */
} Norm;

static void norm_task(const void *context, size_t row) {
    const Norm *work = context;
    rms_norm(work->cpu->kernels, work->out + row * work->width, work->in + row * work->width,
             work->weight, work->width, work->epsilon);
}

void cpu_norm(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
              float epsilon) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, norm_task,
                 &(Norm){cpu, out, in, weight, width, epsilon, 1});
}

static void norm_add_task(const void *context, size_t row) {
    const Norm *work = context;
    float *sum = work->out + row * work->width;
    const float *in = work->in + row * work->width;
    float mean = work->cpu->kernels->sum_squares(in, work->width) / (float)work->width;
    float factor = 1 / sqrtf(mean + work->epsilon);
#pragma omp simd
    for (size_t i = 0; i < work->width; i++)
        sum[i] = (sum[i] + in[i] * factor * work->weight[i]) * work->scale;
}

void cpu_norm_add(Backend *b, float *sum, const float *in, const float *weight, uint32_t width,
                  float epsilon, float scale) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, norm_add_task,
                 &(Norm){cpu, sum, in, weight, width, epsilon, scale});
}

typedef struct {
    const Cpu *cpu;
    float *out;
    const float *in, *gate;
    size_t width;
} Gating;

static void to_input_task(const void *context, size_t row) {
    const Gating *work = context;
    size_t first = row * work->width;
    memcpy(work->out + first, work->in + first, work->width * sizeof *work->out);
    if (work->gate)
        work->cpu->kernels->gate(work->out + first, work->gate + first, ACTIVATION_GELU,
                                 work->width);
}

static void squared_relu_task(const void *context, size_t row) {
    const Gating *work = context;
    size_t first = row * work->width;
    work->cpu->kernels->squared_relu(work->out + first, work->in + first, work->width);
}

void squared_relu_rows(const Cpu *cpu, float *out, const float *in, size_t rows, size_t width) {
    parallel_for(cpu->thread_pool, rows, squared_relu_task, &(Gating){cpu, out, in, NULL, width});
}

void cpu_squared_relu(Backend *b, float *out, const float *in, uint32_t width) {
    squared_relu_rows(cpu_of(b), out, in, cpu_of(b)->rows, width);
}

void cpu_to_input(Backend *b, float *out, const float *in, const float *gate, uint32_t width) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, to_input_task, &(Gating){cpu, out, in, gate, width});
}

enum { CAP_CHUNK = 1024 };

typedef struct {
    const Cpu *cpu;
    float *logits;
    size_t count;
    float cap;
} Capping;

/* tanh(x) is 2 sigmoid(2 x) - 1. An infinite logit becomes NaN, so that it still shows. */
static void soft_cap_task(const void *context, size_t chunk) {
    const Capping *work = context;
    float *logits = work->logits + chunk * CAP_CHUNK;
    size_t count = min_size(CAP_CHUNK, work->count - chunk * CAP_CHUNK);
    float cap = work->cap;
    alignas(64) float values[CAP_CHUNK] = {0}, gates[CAP_CHUNK] = {0};
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        values[i] = 2 * cap + 0 * logits[i];
        gates[i] = logits[i] * (2 / cap);
    }
    work->cpu->kernels->gate(values, gates, ACTIVATION_SIGMOID, CAP_CHUNK);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        logits[i] = values[i] - cap;
}

void cpu_soft_cap(Backend *b, float *logits, uint32_t vocabulary, float cap) {
    Cpu *cpu = cpu_of(b);
    size_t count = cpu->rows * vocabulary;
    parallel_for(cpu->thread_pool, ceil_div(count, CAP_CHUNK), soft_cap_task,
                 &(Capping){cpu, logits, count, cap});
}

void keep_best(int32_t *ids, float *values, size_t count, int32_t id, float value) {
    if (!(value > values[count - 1]))
        return;
    size_t i = count - 1;
    for (; i > 0 && value > values[i - 1]; i--) {
        ids[i] = ids[i - 1];
        values[i] = values[i - 1];
    }
    ids[i] = id;
    values[i] = value;
}

typedef struct {
    const Cpu *cpu;
    Pick *picks;
    const float *logits;
    size_t vocabulary;
} Picking;

static void pick_task(const void *context, size_t row) {
    enum { CHUNK = 256 };
    const Picking *work = context;
    const CpuKernels *kernels = work->cpu->kernels;
    const float *logits = work->logits + row * work->vocabulary;
    size_t whole = work->vocabulary / CHUNK * CHUNK;
    Pick *pick = &work->picks[row];
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        pick->tokens[i] = -1;
        pick->logits[i] = -INFINITY;
    }
    for (size_t first = 0; first < work->vocabulary; first += CHUNK) {
        if (first < whole && kernels->max(logits + first, CHUNK) <= pick->logits[PICK_TOKENS - 1])
            continue;
        for (size_t i = first; i < min_size(first + CHUNK, work->vocabulary); i++)
            keep_best(pick->tokens, pick->logits, PICK_TOKENS, (int32_t)i, logits[i]);
    }

    alignas(64) float unused[CHUNK];
    double sum = 0;
    for (size_t first = 0; first < whole; first += CHUNK)
        sum += kernels->exp_sum(unused, logits + first, pick->logits[0], CHUNK);
    for (size_t i = whole; i < work->vocabulary; i++)
        sum += float_exp(logits[i] - pick->logits[0]);
    pick->log_sum_exp = pick->logits[0] + (float)log(sum);
}

void cpu_pick(Backend *b, Pick *picks, const float *logits, uint32_t vocabulary) {
    Cpu *cpu = cpu_of(b);
    parallel_for(cpu->thread_pool, cpu->rows, pick_task,
                 &(Picking){cpu, picks, logits, vocabulary});
}
