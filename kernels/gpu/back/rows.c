/* Launches the operations on each row by itself: embedding, norms, gates, the soft cap and the
 * pick. */
#include <assert.h>

#include "kernels/gpu/back/ops.h"

void gpu_keep_outputs(Backend *b, float *x, uint32_t width) {
    Gpu *gpu = gpu_of(b);
    GpuStep *step = &gpu->step;
    KeepArguments arguments = {address(x), step->step_rows, width, step->output_count};
    if (step->output_count > 0 && step->output_count < step->rows)
        LAUNCH(gpu, keep_outputs, ((Grid){THREADS, groups_of(width, THREADS), 1}), arguments);
    step->rows = step->output_count;
}

void gpu_embed(Backend *b, float *out, const Matrix *embedding, float scale) {
    Gpu *gpu = gpu_of(b);
    EmbedArguments arguments = {address(out), gpu->step.step_rows, gpu_weights(embedding),
                                embedding->columns, scale};
    LAUNCH(gpu, embed, ((Grid){THREADS, gpu->step.rows, 1}), arguments);
}

void gpu_norm(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
              float epsilon) {
    Gpu *gpu = gpu_of(b);
    NormArguments arguments = {address(out), address(in),           address(weight),
                               width,        experts_use_dots(gpu), .epsilon = epsilon};
    if (!fuse_norm(gpu, &arguments))
        LAUNCH(gpu, norm, ((Grid){THREADS, gpu->step.rows, 1}), arguments);
}

void gpu_norm_floats(Backend *b, float *out, const float *in, const float *weight, uint32_t width,
                     float epsilon) {
    Gpu *gpu = gpu_of(b);
    NormArguments arguments = {address(out), address(in),        address(weight),
                               width,        .epsilon = epsilon, .as_floats = true};
    LAUNCH(gpu, norm, ((Grid){THREADS, gpu->step.rows, 1}), arguments);
}

void gpu_norm_add(Backend *b, float *sum, const float *in, const float *weight, uint32_t width,
                  float epsilon, float scale) {
    Gpu *gpu = gpu_of(b);
    NormAddArguments arguments = {address(sum), address(in), address(weight), width, 0,
                                  epsilon,      scale};
    LAUNCH(gpu, norm_add, ((Grid){THREADS, gpu->step.rows, 1}), arguments);
}

void gpu_to_input(Backend *b, float *out, const float *in, const float *gate, uint32_t width) {
    Gpu *gpu = gpu_of(b);
    InputArguments arguments = {address(out), address(in), address(gate), width, uses_dots(gpu)};
    Grid grid = {THREADS, groups_of(width / 4, THREADS), gpu->step.rows};
    LAUNCH(gpu, to_input, grid, arguments);
}

void launch_squared_relu(Gpu *gpu, InputArguments arguments, uint32_t rows) {
    LAUNCH(gpu, squared_relu, ((Grid){THREADS, rows, groups_of(arguments.width / 4, THREADS)}),
           arguments);
}

void gpu_squared_relu(Backend *b, float *out, const float *in, uint32_t width) {
    Gpu *gpu = gpu_of(b);
    launch_squared_relu(gpu, (InputArguments){address(out), address(in), 0, width, uses_dots(gpu)},
                        gpu->step.rows);
}

void gpu_soft_cap(Backend *b, float *logits, uint32_t vocabulary, float cap) {
    Gpu *gpu = gpu_of(b);
    CapArguments arguments = {address(logits), vocabulary, cap};
    Grid grid = {THREADS, groups_of(vocabulary, THREADS), gpu->step.rows};
    LAUNCH(gpu, soft_cap, grid, arguments);
}

void gpu_layer_norm(Backend *b, float *out, const float *in, const LayerNorm *norm,
                    uint32_t parts) {
    Gpu *gpu = gpu_of(b);
    LayerNormArguments arguments = {address(out),        address(in),  address(norm->weight),
                                    address(norm->bias), norm->width,  parts,
                                    uses_dots(gpu),      norm->epsilon};
    LAUNCH(gpu, layer_norm, ((Grid){THREADS, gpu->step.rows, parts}), arguments);
}

void gpu_gelu(Backend *b, float *out, const float *in, const float *bias, uint32_t width,
              bool is_exact) {
    Gpu *gpu = gpu_of(b);
    GeluArguments arguments = {
        address(out), address(in), address(bias), width, uses_dots(gpu), is_exact, 0};
    LAUNCH(gpu, gelu_rows, ((Grid){THREADS, gpu->step.rows, groups_of(width / 4, THREADS)}),
           arguments);
}

void gpu_add(Backend *b, float *sum, const float *in, uint32_t rows, uint32_t width,
             uint32_t stride) {
    AddArguments arguments = {address(sum), address(in), width, stride};
    LAUNCH(gpu_of(b), add_rows, ((Grid){THREADS, rows, groups_of(width / 4, THREADS)}), arguments);
}

static_assert(MAX_GPU_VOCABULARY / PICK_CANDIDATES * PICK_TOKENS <= PICK_CANDIDATES, "one merge");

void gpu_pick(Backend *b, Pick *picks, const float *logits, uint32_t vocabulary) {
    Gpu *gpu = gpu_of(b);
    uint32_t parts = groups_of(vocabulary, PICK_CANDIDATES);
    size_t most = gpu->scratch.sum_count * sizeof(float) / sizeof(Pick) / parts;
    for (size_t first = 0; first < gpu->step.rows; first += most) {
        size_t rows = clamped(gpu->step.rows - first, 0, most);
        PickArguments arguments = {address(picks + first), address(logits + first * vocabulary),
                                   gpu->scratch.sums, vocabulary, parts};
        LAUNCH(gpu, pick_parts, ((Grid){THREADS, parts, rows}), arguments);
        LAUNCH(gpu, pick_merge, ((Grid){THREADS, rows, 1}), arguments);
    }
}
