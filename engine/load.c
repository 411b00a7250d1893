/* Opens a model: loads its packed weights, and starts a back end on each of its devices. */
#include "engine/load.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/machine.h"
#include "engine/device/self_test.h"
#include "engine/load_drafter.h"
#include "engine/memory/budget.h"
#include "engine/memory/placement.h"
#include "engine/model/expert_cache.h"
#include "engine/model/vision/image.h"
#include "engine/model/vision/tower.h"
#include "engine/packed/packed_cache.h"
#include "engine/vision.h"
#include "kernels/cpu/cpu.h"
#include "kernels/dispatch.h"

enum { MAX_THREADS = 1024 };

static bool choose_cpu(const ExtractModelOptions *options, CpuOptions *cpu, Error *error) {
    const char *kernels = environment_get("EXTRACT_KERNELS");
    cpu->kernels = cpu_kernels(kernels && *kernels ? kernels : NULL);
    if (!cpu->kernels)
        return fail(error, "this CPU cannot run EXTRACT_KERNELS=%s; unset it to get '%s'", kernels,
                    cpu_kernels(NULL)->name);
    cpu->threads = options->threads > 0 ? options->threads : machine_threads();
    cpu->prompt_threads = options->threads_batch > 0 ? options->threads_batch : cpu->threads;
    if (cpu->threads > MAX_THREADS || cpu->prompt_threads > MAX_THREADS)
        return fail(error, "at most %d threads are supported; ask for fewer", MAX_THREADS);
    return true;
}

static bool check_kv_cache(const char *name, Error *error) {
    return !name || strcmp(name, "f16") == 0 || strcmp(name, "q8") == 0 ||
           fail(error, "there is no KV cache of the type '%s'; use f16 or q8", name);
}

static bool start_gpu(Model *model, const Gpu *gpu, const ExtractModelOptions *options,
                      Error *error) {
    if (!placement_plan(model, gpu, options, error))
        return false;
    gpu_announce(gpu, "checking", options);
    if (!self_test_ensure_passed(gpu, model->cache_dir, error))
        return false;
    gpu_announce(gpu, "loading the model on", options);
    return placement_open(model, error);
}

static void add_notice(Model *model, const char *lead, const char *text) {
    const char *earlier = model->notice.message;
    error_set(&model->notice, "%s%s%s%s", earlier, *earlier ? ". Also, " : "", lead, text);
}

/* Takes the best GPU that fits the model and passes its self-test, or else the CPU. */
static bool start_best(Model *model, DeviceChoice *choice, const CpuOptions *cpu,
                       const ExtractModelOptions *options, Error *error) {
    Error lesser;
    for (size_t i = 0; i < choice->count && !model->backend; i++)
        start_gpu(model, &choice->gpus[i], options, i ? &lesser : &choice->passed_over);
    /* An unusable GPU may well be better than an integrated one. */
    bool took_best = model->backend && !choice->gpus[0].info.is_integrated &&
                     strcmp(model->placement.gpu.name, choice->gpus[0].name) == 0;
    if (*choice->passed_over.message && !took_best)
        add_notice(model, model->backend ? "running on another GPU: " : "running on the CPU: ",
                   choice->passed_over.message);
    if (model->backend)
        return model_bind(model, error);
    model->placement = (Placement){0};
    Error shortage = {0};
    bool started = budget_start_cpu(model, cpu, options, &shortage, error);
    if (*shortage.message)
        add_notice(model, "", shortage.message);
    return started;
}

/* Each further GPU gets a copy of the model. */
static bool start_all(Model *model, const DeviceChoice *choice, const ExtractModelOptions *options,
                      Error *error) {
    Model *copy = model;
    for (const Gpu *gpu = choice->gpus; gpu < choice->gpus + choice->count; gpu++) {
        if (copy->backend) {
            copy = copy->next = malloc(sizeof *copy);
            if (!copy)
                return fail_memory(error);
            *copy = (Model){.packed = model->packed,
                            .tokenizer = model->tokenizer,
                            .byte_cache = model->byte_cache,
                            .cache_dir = model->cache_dir};
            if (!drafter_share(copy, model, error))
                return false;
        }
        if (!model_bind(copy, error) || !start_gpu(copy, gpu, options, error) ||
            !model_bind(copy, error))
            return false;
    }
    return true;
}

static bool start_devices(Model *model, DeviceChoice *choice, const CpuOptions *cpu,
                          const ExtractModelOptions *options, Error *error) {
    if (!(choice->is_automatic || choice->count == 0
              ? start_best(model, choice, cpu, options, error)
              : start_all(model, choice, options, error)))
        return false;
    for (Model *copy = model; copy; copy = copy->next) {
        buffer_printf(&model->device_names, "%s%s", copy == model ? "" : ",",
                      copy->placement.driver ? copy->placement.gpu.name : "cpu");
        Error shortage = {0};
        placement_notice(copy, &shortage);
        if (*shortage.message)
            add_notice(model, "", shortage.message);
    }
    return !model->device_names.failed || fail_memory(error);
}

static bool load(Model *model, const char *path, const PackOptions *pack, const char *cache_dir,
                 Error *error) {
    const PackedHeader *packed =
        packed_load(path, cache_dir, pack, &model->packed_file, &model->notice, error);
    model->packed = packed;
    if (!packed || !model_bind(model, error))
        return false;
    model->cache_dir = cache_dir ? strdup(cache_dir) : NULL;
    model->tokenizer = tokenizer_open((const char *)packed + packed->tokenizer_offset,
                                      packed->tokenizer_size, error);
    return model->tokenizer != NULL;
}

Model *model_open(const char *path, const ExtractModelOptions *options, bool keep_floats,
                  Error *error) {
    double start = clock_seconds();
    CpuOptions cpu;
    DeviceChoice choice;
    if (!check_kv_cache(options->kv_cache, error) || !choose_cpu(options, &cpu, error) ||
        !device_choose(options->device, &choice, error))
        return NULL;
    Model *model = calloc(1, sizeof *model);
    if (!model) {
        (void)fail_memory(error);
        return NULL;
    }
    PackOptions pack = {keep_floats, cpu.prompt_threads, options->progress,
                        options->progress_context,
                        .memory = choice.count > 0 ? 0 : options->memory};
    model->byte_cache = options->kv_cache && strcmp(options->kv_cache, "q8") == 0;
    model->vision = vision_new(path, &pack, options->mlock);
    if (!(model->vision || fail_memory(error)) ||
        !load(model, path, &pack, options->cache_dir, error) || !vision_find(model, error) ||
        (options->draft && !drafter_load(model, options->draft, &pack, error)) ||
        !start_devices(model, &choice, &cpu, options, error) ||
        !drafter_start(model, options->mlock, error)) {
        extract_model_close(model);
        return NULL;
    }
    model->info = (ExtractModelInfo){
        .family = model->shape->family,
        .device = model->device_names.data,
        .kernels = model->backend->kernels,
        .notice = *model->notice.message ? model->notice.message : NULL,
        .threads = cpu.threads,
        .threads_batch = cpu.prompt_threads,
        .context_tokens = model->shape->context,
        .weight_bytes = model->packed->size,
        .load_seconds = clock_seconds() - start,
        .has_tower = model_has_tower(model),
    };
    return model;
}

ExtractModel *extract_model_open(const char *path, const ExtractModelOptions *options,
                                 ExtractError *error) {
    return model_open(path, options ? options : &(ExtractModelOptions){0}, false, error);
}

const ExtractModelInfo *extract_model_info(const ExtractModel *model) {
    return &model->info;
}

void extract_model_close(ExtractModel *model) {
    if (!model)
        return;
    if (model->tokenizer)
        tokenizer_close(model->tokenizer);
    expert_cache_close(model->expert_cache);
    packed_unload(model->packed, model->packed_file);
    vision_free(model->vision);
    free(model->cache_dir);
    buffer_free(&model->device_names);
    for (Model *next; model; model = next) {
        next = model->next;
        tower_unbind(model);
        drafter_close(model);
        placement_close(model);
        free(model->layers);
        free(model);
    }
}
