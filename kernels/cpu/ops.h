/* What the files of the CPU back end share. backend.h documents the operations. */
#ifndef KERNELS_CPU_OPS_H
#define KERNELS_CPU_OPS_H

#include "kernels/backend.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/parallel.h"

/* Rows of a product's input that meet the same weights and are quantised together. */
typedef struct {
    uint32_t first, rows, expert;
    bool widens; /* its rows are a prompt's, and go through a BlockProduct */
} RowBlock;

typedef struct {
    Backend backend;
    int decode_threads, prompt_threads;
    const CpuKernels *kernels;

    Step step;
    size_t rows; /* fewer than the step's after keep_outputs */
    ThreadPool *thread_pool;
    int threads;              /* in this step */
    uint32_t *row_runs;       /* [rows] */
    uint32_t *role_rows;      /* [rows]: the prompts' rows, and then the others */
    size_t prompt_rows;       /* none after keep_outputs */
    const float *unconvolved; /* what `convolve` leaves to `delta_rule` */

    /* Scratch. A pair is a row and one of its experts; pairs are sorted by expert. */
    void *scratch;
    size_t scratch_bytes;
    uint8_t *quantized; /* the rows of a product's input, rounded */
    RowBlock *blocks;
    uint32_t *expert_starts; /* [experts + 1] */
    uint32_t *pair_rows;     /* [pairs] */
    uint32_t *route_pairs;   /* [rows][experts_used] */
    float *pair_hidden;      /* [pairs][expert_width] */
    float *pair_out;         /* [pairs][width] */
    uint8_t *thread_memory;  /* [threads][thread_bytes], for what is too large for a stack */
    size_t thread_bytes, thread_memory_bytes;
} Cpu;

static inline Cpu *cpu_of(Backend *backend) {
    return (Cpu *)backend;
}

/* For the task of this index, in a loop with no more tasks than threads. */
static inline void *thread_scratch(const Cpu *cpu, size_t index) {
    return cpu->thread_memory + index * cpu->thread_bytes;
}

/* What each of these files needs of it. */
size_t delta_scratch_bytes(void);
size_t word_attention_bytes(void);
size_t unit_attention_bytes(void);
size_t unit_products_bytes(void);

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t ceil_div(size_t a, size_t b) {
    return (a + b - 1) / b;
}

/* The room of a row in Cpu.quantized. */
static inline size_t quantized_bytes(size_t columns) {
    return ceil_div(columns, MAX_BLOCK) * MAX_BLOCK_BYTES;
}

static inline bool has_unit_rows(const Cpu *cpu) {
    return cpu->kernels->matrix_unit && cpu->prompt_rows > 0;
}

static inline size_t row_position(const Cpu *cpu, size_t row) {
    const Run *run = &cpu->step.runs[cpu->row_runs[row]];
    return run->position + row - run->first_row;
}

/* For rows that lie too far apart for the hardware to foresee. */
static inline void prefetch_bytes(const void *bytes, size_t n) {
    for (size_t i = 0; i < n; i += 64)
        __builtin_prefetch((const char *)bytes + i, 0, 2);
}

static inline void prefetch_floats(const float *floats, size_t n) {
    prefetch_bytes(floats, n * sizeof *floats);
}

static inline void rms_norm(const CpuKernels *kernels, float *out, const float *in,
                            const float *weight, size_t n, float epsilon) {
    float mean = kernels->sum_squares(in, n) / (float)n;
    kernels->scale(out, in, 1 / sqrtf(mean + epsilon), weight, n);
}

static inline void add_scaled(float *restrict sum, const float *restrict in, float factor,
                              size_t n) {
#pragma omp simd
    for (size_t i = 0; i < n; i++)
        sum[i] += factor * in[i];
}

/* rows.c */
void cpu_keep_outputs(Backend *b, float *x, uint32_t width);
void cpu_embed(Backend *b, float *out, const Matrix *embedding, float scale);
void cpu_norm(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
              float epsilon);
void cpu_norm_add(Backend *b, float *sum, const float *in, const float *weight, uint32_t width,
                  float epsilon, float scale);
void cpu_to_input(Backend *b, float *out, const float *in, const float *gate, uint32_t width);
void cpu_squared_relu(Backend *b, float *out, const float *in, uint32_t width);
/* The same for rows that are not the step's. `out` may be `in`. */
void squared_relu_rows(const Cpu *cpu, float *out, const float *in, size_t rows, size_t width);
void cpu_soft_cap(Backend *b, float *logits, uint32_t vocabulary, float cap);
void cpu_pick(Backend *b, Pick *picks, const float *logits, uint32_t vocabulary);
/* Enters a value in a list of `count`, best first, if it beats the last one. */
void keep_best(int32_t *ids, float *values, size_t count, int32_t id, float value);

/* matmul.c */
void cpu_project(Backend *b, const Projection *projections, size_t count, const float *in);
void cpu_project_add(Backend *b, float *sum, const Matrix *matrix, const float *in);
void cpu_head(Backend *b, float *logits, const Matrix *head, const float *in);
void cpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate);

/* attention.c */
void cpu_rope_angles(Backend *b, float *angles, const Rope *rope);
void cpu_rope_store(Backend *b, const Attention *layer, float *q, float *k, float *v,
                    const float *angles);
void cpu_attend(Backend *b, const Attention *layer, float *out, const float *q);

/* delta.c */
void cpu_convolve(Backend *b, const Delta *layer, float *out, const float *in);
void cpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta);

/* scan.c */
void cpu_selective_scan(Backend *b, const Delta *layer, float *out, float *prepared,
                        const float *in, const float *gate, const float *steps);

/* experts.c */
void cpu_route(Backend *b, const Experts *experts, Route *routes, const float *logits);
void cpu_experts_add(Backend *b, const Experts *experts, float *sum, const Route *routes,
                     const float *in);

/* vision.c */
void cpu_layer_norm(Backend *b, float *out, const float *in, const LayerNorm *norm, uint32_t parts);
void cpu_gelu(Backend *b, float *out, const float *in, const float *bias, uint32_t width,
              bool is_exact);
void cpu_add(Backend *b, float *sum, const float *in, uint32_t rows, uint32_t width,
             uint32_t stride);

/* peaks.c */
bool cpu_measure(Backend *b, Peaks *peaks);

#endif
