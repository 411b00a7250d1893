/* Opens a model: loads its packed weights, and starts it on its devices. */
#include "engine/load.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/machine.h"
#include "engine/load_drafter.h"
#include "engine/model/expert_cache.h"
#include "engine/model/vision/image.h"
#include "engine/packed/packed_cache.h"
#include "engine/start.h"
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
        .kernels = model->kernel_names.data,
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
    stop_devices(model);
    packed_unload(model->packed, model->packed_file);
    vision_free(model->vision);
    free(model->cache_dir);
    free(model->layers);
    free(model);
}
