/* The GPU back end's state, and the operations that its files share. An operation only queues
 * launches; they start when the engine touches memory. */
#ifndef KERNELS_GPU_BACK_OPS_H
#define KERNELS_GPU_BACK_OPS_H

#include "kernels/gpu/back/pool.h"
#include "kernels/gpu/back/queue.h"
#include "kernels/gpu/gpu.h"
#include "kernels/gpu/source/arguments.h"
#include "kernels/gpu/source/shapes.h"

enum { BYTE_ROWS = 65 }; /* a step of fewer mostly waits for memory */

/* The loaded step. Its arrays are on the device. */
typedef struct {
    uint32_t rows, run_count, piece_count, output_count;
    uint32_t longest_run, longest_sequence;
    bool has_prompt;
    Address step_rows, runs, pieces;
    /* For the chunked delta rule: the long runs, their chunks, what is left of all runs and its
     * rows, and a run of no rows for each long one whose state may lack deferred rows. */
    uint32_t chunked_count, chunk_count, rest_count, rest_row_count, resumed_count;
    Address chunked, chunks, rests, rest_rows, resumed;
    Address positions; /* or 0 */
    uint32_t rope_sections[ROPE_AXES];
} GpuStep;

/* Room for what one operation passes from kernel to kernel; see arguments.h. */
typedef struct {
    uint8_t *memory;
    size_t bytes;
    size_t sum_count; /* floats in `sums` */
    uint32_t max_chunks;
    void *gather_list, *gathered;
    Address block_count, blocks, lists;
    Address queries, sums,
        softmax; /* these share their room with the next; products use the first two too */
    Address key_chunks, value_chunks;
    Address pair_hidden, pair_out, pair_rounded;
} Scratch;

typedef struct HostLayer HostLayer;

typedef struct {
    HostLayer *layers;
    uint8_t *room; /* on the device, for one of them at a time */
    size_t room_bytes;
} Streaming;

typedef struct Readback Readback;

typedef struct {
    Backend backend;
    Driver *driver;
    bool matrix_units, batch_invariant;
    uint32_t width, cores; /* as in GpuDevice; they choose the kernels and their grids */
    uint32_t byte_rows;    /* from which on a step with a prompt is multiplied in 8 bits */
    Pool pool;
    Scratch scratch;
    Streaming streaming;
    GpuStep step;
    uint32_t sparse_rows;           /* up to so many in a step, an expert has only a few of them */
    Address unconvolved, convolved; /* the `in` and `out` of the last `convolve` */
    uint8_t *descriptor, *host_descriptor;
    size_t descriptor_bytes;
    Readback *readbacks, **next_readback;
    Queue queue;
} Gpu;

static inline Gpu *gpu_of(Backend *b) {
    return (Gpu *)b;
}

static inline Address address(const void *memory) {
    return (uintptr_t)memory;
}

static inline uint32_t groups_of(size_t count, size_t size) {
    return (uint32_t)((count + size - 1) / size);
}

static inline uint32_t clamped(size_t value, size_t least, size_t most) {
    value = value < most ? value : most;
    return (uint32_t)(value > least ? value : least);
}

/* For kernels that give each item an octet. */
static inline Grid octet_grid(size_t items) {
    return (Grid){HEAD_THREADS, groups_of(items, HEAD_THREADS / OCTET), 1};
}

/* Whether the step's products use integer dots, and so need their inputs as codes. */
static inline bool uses_dots(const Gpu *gpu) {
    return !gpu->matrix_units || (gpu->step.rows <= SEVERAL_TOKENS && !gpu->batch_invariant);
}

/* Whether the step's experts and their router do, whatever its other products do. */
static inline bool experts_use_dots(const Gpu *gpu) {
    return uses_dots(gpu) || (gpu->step.rows <= gpu->sparse_rows && !gpu->batch_invariant);
}

/* A cautious estimate of the time for so many multiply-adds. A core of UHD Graphics peaks at about
 * 150 G a second in floats, and one with matrix units at 2,000 G in halves. */
static inline double estimated_seconds(const Gpu *gpu, double multiply_adds) {
    return multiply_adds / (gpu->cores * (gpu->matrix_units ? 100e9 : 20e9));
}

#define LAUNCH(gpu, name, grid, arguments)                                                         \
    queue_add(&(gpu)->queue, KERNEL_##name, grid, &(arguments), sizeof(arguments))

/* gpu_backend_open, without the check of the matrix units. */
Gpu *gpu_start(Driver *driver, const Limits *limits);

bool gpu_reserve_descriptor(Gpu *gpu, size_t bytes);
size_t gpu_descriptor_bytes(size_t rows);
void gpu_load_step(Backend *b, const Step *step);
bool gpu_measure(Backend *b, Peaks *peaks);

void gpu_keep_outputs(Backend *b, float *x, uint32_t width);
void gpu_embed(Backend *b, float *out, const Matrix *embedding, float scale);
void gpu_norm(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
              float epsilon);
void gpu_norm_floats(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
                     float epsilon);
void gpu_norm_add(Backend *b, float *sum, const float *in, const float *weight, uint32_t width,
                  float epsilon, float scale);
void gpu_to_input(Backend *b, float *out, const float *in, const float *gate, uint32_t width);
void gpu_squared_relu(Backend *b, float *out, const float *in, uint32_t width);
/* The same for rows that are not the step's. */
void launch_squared_relu(Gpu *gpu, InputArguments arguments, uint32_t rows);
void gpu_soft_cap(Backend *b, float *logits, uint32_t vocabulary, float cap);
void gpu_pick(Backend *b, Pick *picks, const float *logits, uint32_t vocabulary);

void gpu_layer_norm(Backend *b, float *out, const float *in, const LayerNorm *norm, uint32_t parts);
void gpu_gelu(Backend *b, float *out, const float *in, const float *bias, uint32_t width,
              bool is_exact);
void gpu_add(Backend *b, float *sum, const float *in, uint32_t rows, uint32_t width,
             uint32_t stride);

Weights gpu_weights(const Matrix *matrix);
void gpu_project(Backend *b, const Projection *projections, size_t count, const float *in);
void gpu_project_add(Backend *b, float *sum, const Matrix *matrix, const float *in);
void gpu_gated_up(Backend *b, float *out, const Matrix *gate, const Matrix *up, const float *in,
                  Activation activation, const float *row_gate);
void gpu_head(Backend *b, float *logits, const Matrix *head, const float *in);
void gpu_route(Backend *b, const Experts *experts, Route *routes, const float *logits);
void gpu_experts_add(Backend *b, const Experts *experts, float *sum, const Route *routes,
                     const float *in);

/* True if the last launch now makes the norm too. Otherwise `norm` may have taken over its work. */
bool fuse_norm(Gpu *gpu, NormArguments *norm);
/* Whether a product by dots can start before the last launch ends. */
bool can_run_beside(Gpu *gpu, const ProductArguments *product);
/* Whether the last launch only adds a shared expert's output. */
bool follows_shared_expert(Gpu *gpu);
/* If that is a product by dots, takes it from the queue, to run beside the next. */
bool postpone_shared_expert(Gpu *gpu, Launch *postponed);

/* NULL for experts that are on the device. */
const HostLayer *streaming_find(const Gpu *gpu, const Experts *experts);
/* Follows sort_pairs, and returns the experts as the device then has them. */
Experts streaming_fetch(Gpu *gpu, const HostLayer *layer, Experts experts, uint32_t blocks);
void streaming_close(Gpu *gpu);

void gpu_rope_angles(Backend *b, float *angles, const Rope *rope);
void gpu_rope_store(Backend *b, const Attention *layer, float *q, float *k, float *v,
                    const float *angles);
void gpu_attend(Backend *b, const Attention *layer, float *out, const float *q);
void gpu_convolve(Backend *b, const Delta *layer, float *out, const float *in);
void gpu_delta_rule(Backend *b, const Delta *layer, float *out, const float *qkv, const float *gate,
                    const float *alpha, const float *beta);
void gpu_selective_scan(Backend *b, const Delta *layer, float *out, float *prepared,
                        const float *in, const float *gate, const float *steps);

#endif
