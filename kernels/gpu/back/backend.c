/* The GPU back end's memory and table of operations. */
#include <stdlib.h>
#include <string.h>

#include "kernels/bump.h"
#include "kernels/gpu/back/ops.h"

enum {
    SPLIT_SUMS = 1 << 21, /* floats: lets a short step split its attention over the whole device */
    MAX_KEPT_READBACKS = 4,
};

/* A driver may have two submissions under way, and i915 gives each 20 s from when it is queued. */
#define MAX_SUBMISSION_SECONDS 2.0

/* Host memory for one `read`. The first few are used again in the next step. */
struct Readback {
    Readback *next;
    size_t bytes;
    alignas(16) uint8_t data[];
};

static void *gpu_alloc(Backend *b, size_t bytes) {
    Gpu *gpu = gpu_of(b);
    void *memory = pool_take(&gpu->pool, bytes);
    if (memory)
        gpu->driver->ops->clear(gpu->driver, memory, bytes);
    return memory;
}

/* The driver, once it has all that was queued. */
static Driver *flushed(Backend *b) {
    queue_flush(&gpu_of(b)->queue);
    return gpu_of(b)->driver;
}

static void gpu_flush(Backend *b) {
    flushed(b);
}

static void gpu_release(Backend *b, void *memory, size_t bytes) {
    flushed(b);
    if (memory)
        pool_give(&gpu_of(b)->pool, memory, bytes);
}

static void gpu_copy(Backend *b, void *to, const void *from, size_t bytes) {
    Driver *d = flushed(b);
    d->ops->copy(d, to, from, bytes);
}

static void gpu_write(Backend *b, void *memory, const void *host, size_t bytes) {
    Driver *d = flushed(b);
    d->ops->upload(d, memory, host, bytes);
}

static Readback *take_readback(Gpu *gpu, size_t bytes) {
    Readback *readback = *gpu->next_readback;
    if (!readback || readback->bytes < bytes) {
        Readback *next = readback ? readback->next : NULL;
        if (!(readback = realloc(readback, sizeof *readback + 2 * bytes)))
            return NULL;
        *readback = (Readback){next, 2 * bytes};
        *gpu->next_readback = readback;
    }
    gpu->next_readback = &readback->next;
    return readback;
}

static void drop_readings(Gpu *gpu, size_t kept) {
    Readback **link = gpu->next_readback = &gpu->readbacks;
    for (; *link && kept > 0; kept--)
        link = &(*link)->next;
    for (Readback *readback; (readback = *link); free(readback))
        *link = readback->next;
}

static const void *gpu_read(Backend *b, const void *memory, size_t bytes) {
    Driver *d = flushed(b);
    Readback *readback = take_readback(gpu_of(b), bytes);
    if (!readback)
        driver_fail(d, "out of memory; free some, or lower the batch size");
    else if (bytes > 0)
        d->ops->download(d, readback->data, memory, bytes);
    else
        d->ops->wait(d);
    return readback && !driver_failed(d) ? readback->data : NULL;
}

/* The launch is always the same, so that it takes one place among the recordings. */
static bool gpu_gather(Backend *b, float *host, const float *memory, const int32_t *indices,
                       size_t count) {
    Gpu *gpu = gpu_of(b);
    Driver *d = flushed(b);
    struct {
        GatherList list;
        int32_t indices[MAX_GATHERED];
    } request;
    request.list = (GatherList){address(memory), (uint32_t)count, 0};
    memcpy(request.indices, indices, count * sizeof *indices);
    d->ops->upload(d, gpu->scratch.gather_list, &request,
                   sizeof request.list + count * sizeof *indices);
    GatherArguments arguments = {address(gpu->scratch.gathered), address(gpu->scratch.gather_list)};
    LAUNCH(gpu, gather, ((Grid){THREADS, MAX_GATHERED / THREADS, 1}), arguments);
    flushed(b)->ops->download(d, host, gpu->scratch.gathered, count * sizeof *host);
    return !driver_failed(d);
}

static void begin_step(Backend *b, const Step *step) {
    flushed(b);
    drop_readings(gpu_of(b), MAX_KEPT_READBACKS);
    gpu_load_step(b, step);
}

static void gpu_close(Backend *b) {
    Gpu *gpu = gpu_of(b);
    gpu_release(b, gpu->scratch.memory, gpu->scratch.bytes);
    gpu_release(b, gpu->descriptor, gpu->descriptor_bytes);
    streaming_close(gpu);
    queue_close(&gpu->queue);
    drop_readings(gpu, 0);
    free(gpu->host_descriptor);
    free(gpu);
}

static const Ops GPU_OPS = {
    .alloc = gpu_alloc,
    .release = gpu_release,
    .copy = gpu_copy,
    .write = gpu_write,
    .flush = gpu_flush,
    .read = gpu_read,
    .gather = gpu_gather,
    .measure = gpu_measure,
    .close = gpu_close,
    .load_step = begin_step,
    .keep_outputs = gpu_keep_outputs,
    .embed = gpu_embed,
    .norm = gpu_norm,
    .norm_floats = gpu_norm_floats,
    .norm_add = gpu_norm_add,
    .to_input = gpu_to_input,
    .squared_relu = gpu_squared_relu,
    .project = gpu_project,
    .project_add = gpu_project_add,
    .gated_up = gpu_gated_up,
    .rope_angles = gpu_rope_angles,
    .rope_store = gpu_rope_store,
    .attend = gpu_attend,
    .convolve = gpu_convolve,
    .delta_rule = gpu_delta_rule,
    .selective_scan = gpu_selective_scan,
    .route = gpu_route,
    .experts_add = gpu_experts_add,
    .layer_norm = gpu_layer_norm,
    .gelu = gpu_gelu,
    .add = gpu_add,
    .head = gpu_head,
    .soft_cap = gpu_soft_cap,
    .pick = gpu_pick,
};

static size_t lay_out_scratch(Scratch *s, const Limits *limits) {
    size_t rows = limits->rows;
    size_t pairs = rows * limits->experts_used;
    BumpAllocator mixer = {s->memory, 0};
    s->gather_list = bump_alloc(&mixer, 1, sizeof(GatherList) + MAX_GATHERED * sizeof(int32_t));
    s->gathered = bump_alloc(&mixer, MAX_GATHERED, sizeof(float));
    s->block_count = address(bump_alloc(&mixer, 1, sizeof(uint32_t)));
    s->blocks = address(bump_alloc(&mixer, pairs, sizeof(Block)));
    s->lists = address(bump_alloc(&mixer, limits->experts * rows, sizeof(uint32_t)));
    BumpAllocator experts = mixer;
    s->sum_count = rows * limits->columns > SPLIT_SUMS ? rows * limits->columns : SPLIT_SUMS;
    s->queries = address(bump_alloc(&mixer, rows * limits->columns, sizeof(Half)));
    s->sums = address(bump_alloc(&mixer, s->sum_count, sizeof(float)));
    s->softmax = address(bump_alloc(&mixer, s->sum_count / SLAB, 2 * sizeof(float)));
    s->max_chunks = limits->delta_key_heads ? groups_of(rows + rows / 4, CHUNK_ROWS) : 0;
    s->key_chunks = address(
        bump_alloc(&mixer, (size_t)s->max_chunks * limits->delta_key_heads, KEY_CHUNK_BYTES));
    s->value_chunks = address(
        bump_alloc(&mixer, (size_t)s->max_chunks * limits->delta_value_heads, VALUE_CHUNK_BYTES));
    s->pair_hidden = address(bump_alloc(&experts, pairs * limits->expert_width, sizeof(float)));
    size_t blocks = limits->experts + pairs / MAX_BYTE_TOKENS,
           widest = limits->width > limits->expert_width ? limits->width : limits->expert_width;
    s->pair_out = address(bump_alloc(&experts, pairs * widest, sizeof(float)));
    s->pair_rounded = address(
        bump_alloc(&experts, blocks * MAX_BYTE_TOKENS / TOKEN_GROUP * (widest / STAGE_SLABS / SLAB),
                   ROUNDED_BYTES));
    return mixer.used > experts.used ? mixer.used : experts.used;
}

/* Long steps give each expert enough rows, and their activations take gigabytes. The slowest
 * chips get the shortest that the engine allows, since one product cannot be cut into
 * several submissions. */
uint32_t gpu_step_rows(const GpuDevice *device) {
    if (device->is_integrated && !device->has_matrix_units)
        return 512;
    size_t gibibytes = device->memory >> 30;
    return device->is_integrated || gibibytes < 10 ? 1024 : gibibytes < 28 ? 2048 : MAX_STEP_ROWS;
}

void gpu_make_batch_invariant(Backend *b) {
    gpu_of(b)->batch_invariant = true;
    b->kernels = gpu_of(b)->matrix_units ? "matrix, batch-invariant" : "dot, batch-invariant";
}

size_t gpu_backend_bytes(const Limits *limits) {
    return lay_out_scratch(&(Scratch){0}, limits) + gpu_descriptor_bytes(limits->rows);
}

Gpu *gpu_start(Driver *driver, const Limits *limits) {
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return NULL;
    gpu->backend = (Backend){.ops = &GPU_OPS,
                             .device = driver->device.name,
                             .step_rows = limits->rows,
                             .failure = driver->failure};
    gpu->driver = gpu->pool.driver = gpu->queue.driver = driver;
    gpu->queue.max_seconds = driver->device.has_watchdog ? MAX_SUBMISSION_SECONDS : INFINITY;
    gpu->width = driver->device.width;
    gpu->cores = driver->device.cores;
    gpu->sparse_rows =
        limits->experts ? SEVERAL_TOKENS * limits->experts / limits->experts_used : 0;
    gpu->byte_rows = BYTE_ROWS;
    gpu->next_readback = &gpu->readbacks;
    gpu->scratch.bytes = lay_out_scratch(&gpu->scratch, limits);
    gpu->scratch.memory = gpu_alloc(&gpu->backend, gpu->scratch.bytes);
    lay_out_scratch(&gpu->scratch, limits);
    if (gpu->scratch.memory && gpu_reserve_descriptor(gpu, gpu_descriptor_bytes(limits->rows)))
        return gpu;
    gpu_close(&gpu->backend);
    return NULL;
}
