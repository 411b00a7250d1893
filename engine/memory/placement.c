/* A GPU's memory holds the weights, the buffers of a step, and the states of sequences. */
#include "engine/memory/placement.h"

#include <stdio.h>

#include "base/os/machine.h"
#include "engine/memory/budget.h"
#include "engine/memory/state.h"
#include "engine/model/forward.h"
#include "engine/model/pipeline.h"
#include "kernels/gpu/gpu.h"

/* For the driver's own needs: code, command lists, and the rounding of allocations. */
static const size_t DRIVER_BYTES = (size_t)192 << 20;

static size_t output_rows(const Model *model) {
    const Placement *place = &model->placement;
    return place->upload.layers_after > 0 ? 0 : place->batch + DRAFT_OUTPUTS;
}

static size_t step_bytes(const Model *model, const Limits *limits) {
    return activations_bytes(model, limits->rows, output_rows(model)) + gpu_backend_bytes(limits);
}

static size_t largest_step_part(const Model *model, const Limits *limits) {
    size_t activations = activations_bytes(model, limits->rows, output_rows(model));
    size_t scratch = gpu_backend_bytes(limits);
    return activations > scratch ? activations : scratch;
}

static size_t mib_up(size_t bytes) {
    return (bytes + (1 << 20) - 1) >> 20;
}

static size_t less(size_t bytes, size_t taken) {
    return bytes > taken ? bytes - taken : 0;
}

/* The longest step that takes at most `most` bytes, or else the shortest. */
static Limits step_limits(const Model *model, uint32_t rows, size_t most, size_t cap) {
    Limits limits = model_limits(model, rows);
    while (limits.rows / 2 >= STEP_ROWS &&
           (step_bytes(model, &limits) > most || largest_step_part(model, &limits) > cap))
        limits.rows /= 2;
    return limits;
}

/* Experts on the host need a buffer on the device, which takes one layer's at a time. */
static size_t fixed_bytes(const Model *model, size_t host_layers) {
    const Upload *upload = &model->placement.upload;
    UploadBytes away = upload_expert_bytes(upload, model->packed, host_layers);
    return upload_bytes(upload, model->packed).total - away.total + away.largest +
           drafter_bytes(model) + DRIVER_BYTES;
}

static size_t taken_bytes(const Model *model) {
    const Placement *place = &model->placement;
    return fixed_bytes(model, place->upload.host_layers) + step_bytes(model, &place->limits);
}

static size_t least_states(const Model *model) {
    return (size_t)((double)min_state_bytes(model) * model_state_share(model));
}

size_t placement_least_bytes(const Model *stage) {
    Limits limits = model_limits(stage, STEP_ROWS);
    return fixed_bytes(stage, 0) + step_bytes(stage, &limits) + least_states(stage);
}

/* An expert crosses the bus once a step, however many rows chose it. So long steps and many states
 * are worth more than the experts that they push out. */
static void plan_host_experts(Model *model, uint32_t rows, size_t memory) {
    Placement *place = &model->placement;
    size_t *layers = &place->upload.host_layers;
    *layers =
        stored_layers(model->shape) - place->upload.layers_before - place->upload.layers_after;
    size_t rest = less(memory, fixed_bytes(model, *layers));
    place->limits = step_limits(model, rows, rest / 6, place->gpu.info.largest_allocation);
    size_t states = less(memory, taken_bytes(model)) / 3 * 2;
    states = states > 2 * least_states(model) ? states : 2 * least_states(model);
    size_t others = step_bytes(model, &place->limits) + states;
    while (*layers > 0 && fixed_bytes(model, *layers - 1) + others <= memory)
        --*layers;
}

static bool check_fit(const Model *model, size_t memory, Error *error) {
    const Placement *place = &model->placement;
    const Gpu *gpu = &place->gpu;
    UploadBytes weights = upload_bytes(&place->upload, model->packed);
    UploadBytes away =
        upload_expert_bytes(&place->upload, model->packed, place->upload.host_layers);
    size_t needed = taken_bytes(model) + least_states(model);
    size_t layers = model_end_layer(model) - model_first_layer(model);
    char part[96] = "";
    if (layers < model->shape->layers)
        snprintf(part, sizeof part, " even when it is split, with %zu of its %u layers there",
                 layers, model->shape->layers);
    bool is_limited = memory < gpu->info.memory;
    if (model->shape->vocabulary > MAX_GPU_VOCABULARY)
        return fail_as(error, EXTRACT_ERROR_DEVICE,
                       "the model has %u tokens, and a GPU takes at most %d; use the CPU back end",
                       model->shape->vocabulary, MAX_GPU_VOCABULARY);
    if (needed > memory)
        return fail_as(
            error, EXTRACT_ERROR_DEVICE,
            "the model does not fit %s (%s)%s: it needs %zu MiB, of which the weights take "
            "%zu, and %zu MiB are %s; use a smaller model or quantisation, %s, or use the CPU back "
            "end",
            gpu->name, gpu->info.name, part, mib_up(needed),
            mib_up(weights.total - away.total + away.largest), memory >> 20,
            is_limited ? "allowed" : "free",
            is_limited                ? "raise the memory limit"
            : gpu->info.is_integrated ? "close programs that use much memory"
                                      : "close programs that use the GPU");
    size_t largest = largest_step_part(model, &place->limits);
    largest = weights.largest > largest ? weights.largest : largest;
    largest = away.largest > largest ? away.largest : largest;
    if (largest > gpu->info.largest_allocation)
        return fail_as(
            error, EXTRACT_ERROR_DEVICE,
            "the model does not fit %s (%s): it needs %zu MiB in one piece, and the driver "
            "gives at most %zu MiB; use a smaller model or quantisation, or the CPU back end",
            gpu->name, gpu->info.name, mib_up(largest), gpu->info.largest_allocation >> 20);
    return true;
}

size_t placement_host_bytes(const Model *stage) {
    const Upload *upload = &stage->placement.upload;
    return upload_expert_bytes(upload, stage->packed, upload->host_layers).total +
           (stage->earlier ? placement_host_bytes(stage->earlier) : 0);
}

bool placement_check_host(const Model *stage, Error *error) {
    const Gpu *gpu = &stage->placement.gpu;
    size_t bytes = placement_host_bytes(stage);
    return bytes == 0 || bytes <= machine_memory() ||
           fail_as(
               error, EXTRACT_ERROR_DEVICE,
               "the model does not fit %s (%s)%s: %zu MiB of experts would have to stay in host "
               "memory, of which %zu MiB are free; close other programs, or use a smaller model "
               "or quantisation, or the CPU back end",
               gpu->name, gpu->info.name, stage->earlier ? " and the other GPUs" : "",
               mib_up(bytes), machine_memory() >> 20);
}

size_t placement_memory(const Gpu *gpu, const ExtractModelOptions *options) {
    return options->memory > 0 && options->memory < gpu->info.memory ? options->memory
                                                                     : gpu->info.memory;
}

bool placement_plan_stage(Model *stage, uint32_t rows, const ExtractModelOptions *options,
                          Error *error) {
    Placement *place = &stage->placement;
    const GpuDevice *info = &place->gpu.info;
    size_t memory = placement_memory(&place->gpu, options);
    size_t rest = less(memory, fixed_bytes(stage, 0));
    place->batch_invariant = options->batch_invariant;
    place->upload.host_layers = 0;
    place->limits = step_limits(stage, rows < gpu_step_rows(info) ? rows : gpu_step_rows(info),
                                rest / 3, info->largest_allocation);
    if (taken_bytes(stage) + least_states(stage) > memory && stage->shape->experts > 0 &&
        !info->is_integrated)
        plan_host_experts(stage, rows, memory);
    if (!check_fit(stage, memory, error))
        return false;
    stage->budget = budget_of(memory - taken_bytes(stage), place->batch, options);
    if (place->upload.host_layers > 0)
        stage->budget.in_flight = stage->budget.room / 3 * 2;
    return true;
}

bool placement_plan(Model *model, const Gpu *gpu, const ExtractModelOptions *options,
                    Error *error) {
    model->placement = (Placement){.gpu = *gpu, .batch = GPU_BATCH};
    return placement_plan_stage(model, MAX_STEP_ROWS, options, error) &&
           placement_check_host(model, error);
}

bool placement_holds_whole(Model *model, const Gpu *gpu, const ExtractModelOptions *options) {
    Error unused;
    return placement_plan(model, gpu, options, &unused) && placement_host_bytes(model) == 0;
}

void placement_notice(const Model *model, Error *notice) {
    if (placement_host_bytes(model) > 0)
        error_set(notice,
                  "the model does not fit %s whole, so %zu MiB of experts stay in host memory and "
                  "cross the bus as they are needed; many documents in one run share that cost",
                  model_gpu_names(model), mib_up(placement_host_bytes(model)));
}

bool placement_open(Model *model, Error *error) {
    Placement *place = &model->placement;
    place->driver = gpu_open(&place->gpu, model->cache_dir, error);
    if (!place->driver)
        return false;
    model->backend = gpu_backend_open(place->driver, &place->limits);
    if (model->backend && place->batch_invariant)
        gpu_make_batch_invariant(model->backend);
    if (model->backend && upload_weights(&place->upload, model->packed, model->backend,
                                         place->gpu.info.largest_allocation))
        return true;
    if (driver_failed(place->driver))
        placement_fail(model, error);
    else
        error_set_as(
            error, EXTRACT_ERROR_DEVICE,
            "%s ran out of memory for %zu MiB of weights, though its driver called %zu MiB "
            "free; close programs that use the GPU, or use a smaller model or the CPU back end",
            place->gpu.name, mib_up(upload_bytes(&place->upload, model->packed).total),
            place->gpu.info.memory >> 20);
    placement_close(model);
    return false;
}

void placement_close(Model *model) {
    Placement *place = &model->placement;
    upload_free(&place->upload, model->backend);
    if (model->backend)
        model->backend->ops->close(model->backend);
    if (place->driver)
        place->driver->ops->close(place->driver);
    model->backend = NULL;
    place->driver = NULL;
}

bool placement_fail(const Model *model, Error *error) {
    const Model *culprit = model->pipeline ? pipeline_culprit(model->pipeline) : NULL;
    const Placement *place = culprit ? &culprit->placement : &model->placement;
    if (!place->driver && model->backend && model->backend->failure)
        return fail_as(error, EXTRACT_ERROR_DAMAGED_MODEL, "%s", model->backend->failure);
    if (!place->driver)
        return fail_memory(error);
    if (driver_failed(place->driver))
        return fail_as(error, EXTRACT_ERROR_DEVICE, "%s: %s", place->gpu.name,
                       place->driver->failure);
    return fail_as(error, EXTRACT_ERROR_DEVICE,
                   "%s ran out of memory, of which %zu MiB were free at the start; close programs "
                   "that use the GPU, or lower the batch size or the context size",
                   place->gpu.name, place->gpu.info.memory >> 20);
}

void placement_explain_nan(const Model *model, Error *why) {
    const Placement *place = &model->placement;
    if (place->driver)
        error_set_as(
            why, EXTRACT_ERROR_DEVICE,
            "%s (%s) computed a value that is not a number; run the device test, "
            "update its driver, or use the CPU back end. If the CPU fails too, the model's file "
            "is damaged",
            model_gpu_names(model), model->earlier ? "one of them" : place->gpu.info.name);
}
