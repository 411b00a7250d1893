/* The CPU back end's memory, step descriptor and table of operations. */
#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/pages.h"
#include "kernels/bump.h"
#include "kernels/cpu/matrix_unit.h"
#include "kernels/cpu/ops.h"

static void *cpu_alloc(Backend *b, size_t bytes) {
    (void)b;
    return pages_alloc(bytes);
}

static void cpu_release(Backend *b, void *memory, size_t bytes) {
    (void)b;
    pages_free(memory, bytes);
}

static void cpu_copy(Backend *b, void *to, const void *from, size_t bytes) {
    (void)b;
    memcpy(to, from, bytes);
}

static const void *cpu_read(Backend *b, const void *memory, size_t bytes) {
    (void)bytes;
    return b->failure ? NULL : memory;
}

static bool cpu_gather(Backend *b, float *host, const float *memory, const int32_t *indices,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        host[i] = memory[indices[i]];
    return !b->failure;
}

static void cpu_close(Backend *b) {
    cpu_release(b, cpu_of(b)->scratch, cpu_of(b)->scratch_bytes);
    cpu_release(b, cpu_of(b)->thread_memory, cpu_of(b)->thread_memory_bytes);
    thread_pool_close(cpu_of(b)->thread_pool);
    free(b);
}

static void cpu_load_step(Backend *b, const Step *step) {
    Cpu *cpu = cpu_of(b);
    cpu->step = *step;
    cpu->rows = step->rows;
    cpu->threads = step->has_prompt ? cpu->prompt_threads : cpu->decode_threads;
    thread_pool_limit(cpu->thread_pool, cpu->threads);
    cpu->prompt_rows = 0;
    size_t others = step->rows;
    for (uint32_t i = 0; i < step->run_count; i++) {
        const Run *run = &step->runs[i];
        for (uint32_t r = 0; r < run->rows; r++) {
            cpu->row_runs[run->first_row + r] = i;
            cpu->role_rows[r < run->prompt_rows ? cpu->prompt_rows++ : --others] =
                run->first_row + r;
        }
    }
}

static const Ops CPU_OPS = {
    .alloc = cpu_alloc,
    .release = cpu_release,
    .copy = cpu_copy,
    .write = cpu_copy,
    .read = cpu_read,
    .gather = cpu_gather,
    .measure = cpu_measure,
    .close = cpu_close,
    .load_step = cpu_load_step,
    .keep_outputs = cpu_keep_outputs,
    .embed = cpu_embed,
    .norm = cpu_norm,
    .norm_floats = cpu_norm,
    .norm_add = cpu_norm_add,
    .to_input = cpu_to_input,
    .squared_relu = cpu_squared_relu,
    .project = cpu_project,
    .project_add = cpu_project_add,
    .gated_up = cpu_gated_up,
    .rope_angles = cpu_rope_angles,
    .rope_store = cpu_rope_store,
    .attend = cpu_attend,
    .convolve = cpu_convolve,
    .delta_rule = cpu_delta_rule,
    .selective_scan = cpu_selective_scan,
    .route = cpu_route,
    .experts_add = cpu_experts_add,
    .layer_norm = cpu_layer_norm,
    .gelu = cpu_gelu,
    .add = cpu_add,
    .head = cpu_head,
    .soft_cap = cpu_soft_cap,
    .pick = cpu_pick,
};

static size_t lay_out_scratch(Cpu *cpu, const Limits *limits) {
    size_t rows = ceil_div(limits->rows, GROUP_ROWS) * GROUP_ROWS;
    size_t pairs = rows * limits->experts_used;
    size_t dense = rows * max_size(quantized_bytes(limits->columns),
                                   2 * quantized_bytes(limits->width)); /* the head's two passes */
    size_t routed = pairs * quantized_bytes(max_size(limits->width, limits->expert_width));
    BumpAllocator allocator = {cpu->scratch, 0};
    cpu->row_runs = bump_alloc(&allocator, rows, sizeof(uint32_t));
    cpu->role_rows = bump_alloc(&allocator, rows, sizeof(uint32_t));
    cpu->blocks = bump_alloc(&allocator, rows + pairs, sizeof(RowBlock));
    cpu->expert_starts = bump_alloc(&allocator, limits->experts + (size_t)1, sizeof(uint32_t));
    cpu->pair_rows = bump_alloc(&allocator, pairs, sizeof(uint32_t));
    cpu->route_pairs = bump_alloc(&allocator, pairs, sizeof(uint32_t));
    cpu->quantized = bump_alloc(&allocator, max_size(dense, routed), 1);
    cpu->pair_hidden = bump_alloc(&allocator, pairs * limits->expert_width, sizeof(float));
    cpu->pair_out = bump_alloc(&allocator, pairs * limits->width, sizeof(float));
    return allocator.used;
}

size_t cpu_backend_bytes(const Limits *limits) {
    return lay_out_scratch(&(Cpu){0}, limits);
}

Backend *cpu_backend_open(const CpuOptions *options, const Limits *limits) {
    Cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->backend = (Backend){&CPU_OPS, "cpu", options->kernels->name, .step_rows = limits->rows};
    cpu->decode_threads = options->threads;
    cpu->prompt_threads = options->prompt_threads;
    cpu->kernels = options->kernels;
    cpu->scratch_bytes = lay_out_scratch(cpu, limits);
    cpu->scratch = cpu_alloc(&cpu->backend, cpu->scratch_bytes);
    size_t threads = max_size((size_t)options->threads, (size_t)options->prompt_threads);
    cpu->thread_pool = thread_pool_open((int)threads);
    cpu->thread_bytes = max_size(word_attention_bytes(), delta_scratch_bytes());
    if (cpu->kernels->matrix_unit)
        cpu->thread_bytes =
            max_size(cpu->thread_bytes, max_size(unit_products_bytes(), unit_attention_bytes()));
    cpu->thread_memory_bytes = threads * cpu->thread_bytes;
    cpu->thread_memory = cpu_alloc(&cpu->backend, cpu->thread_memory_bytes);
    if (!cpu->scratch || !cpu->thread_pool || !cpu->thread_memory) {
        cpu_close(&cpu->backend);
        return NULL;
    }
    lay_out_scratch(cpu, limits);
    return &cpu->backend;
}
