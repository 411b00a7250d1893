/* A model runs on the CPU, on one GPU, as a copy on each of several, or split over them. */
#include "engine/start.h"

#include <stdlib.h>
#include <string.h>

#include "engine/device/self_test.h"
#include "engine/load_drafter.h"
#include "engine/memory/budget.h"
#include "engine/memory/placement.h"
#include "engine/memory/split.h"
#include "engine/model/pipeline.h"
#include "engine/model/vision/tower.h"

static void add_notice(Model *model, const char *lead, const char *text) {
    const char *earlier = model->notice.message;
    error_set(&model->notice, "%s%s%s%s", earlier, *earlier ? ". Also, " : "", lead, text);
}

static bool passes_test(const Model *model, const Gpu *gpu, const ExtractModelOptions *options,
                        Error *error) {
    gpu_announce(gpu, "checking", options);
    return self_test_ensure_passed(gpu, model->cache_dir, error);
}

static bool open_planned(Model *model, const ExtractModelOptions *options, Error *error) {
    gpu_announce(&model->placement.gpu, "loading the model on", options);
    return placement_open(model, error);
}

static bool start_gpu(Model *model, const Gpu *gpu, const ExtractModelOptions *options,
                      Error *error) {
    return placement_plan(model, gpu, options, error) && passes_test(model, gpu, options, error) &&
           open_planned(model, options, error);
}

/* Leaves in `*copy` what has to be freed, also after a failure. */
static bool make_copy(const Model *model, Model **copy, Error *error) {
    if (!(*copy = malloc(sizeof **copy)))
        return fail_memory(error);
    **copy = (Model){.packed = model->packed,
                     .tokenizer = model->tokenizer,
                     .byte_cache = model->byte_cache,
                     .cache_dir = model->cache_dir};
    return drafter_share(*copy, model, error) && model_bind(*copy, error);
}

static void free_copy(Model *copy) {
    drafter_close(copy);
    placement_close(copy);
    free(copy->layers);
    free(copy);
}

/* Leaves the model without a device. */
static void close_stages(Model *model) {
    pipeline_close(model->pipeline);
    model->pipeline = NULL;
    for (Model *stage; (stage = model->earlier); free_copy(stage))
        model->earlier = stage->earlier;
    placement_close(model);
    model->placement = (Placement){0};
}

/* Over the first `count` GPUs. */
static bool plan_split(Model *model, const Gpu *gpus, size_t count,
                       const ExtractModelOptions *options, Error *error) {
    close_stages(model);
    for (Model *stage = model; count-- > 0; stage = stage->earlier) {
        stage->placement = (Placement){
            .gpu = gpus[count], .stage = count, .upload.serves_drafter = model->drafter != NULL};
        if (count > 0 && !make_copy(model, &stage->earlier, error))
            return false;
    }
    return split_plan(model, options, error);
}

static bool open_stages(Model *stage, const ExtractModelOptions *options, Error *error) {
    return (!stage->earlier || open_stages(stage->earlier, options, error)) &&
           open_planned(stage, options, error);
}

static bool open_split(Model *model, const ExtractModelOptions *options, Error *error) {
    if (!open_stages(model, options, error))
        return false;
    for (Model *stage = model; stage; stage = stage->earlier)
        if (!model_bind(stage, error))
            return false;
    const Model *culprit;
    model->pipeline = pipeline_open(model, &culprit);
    return model->pipeline || placement_fail(culprit, error);
}

static size_t fewer(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Over the first `count` of the ranked cards. If they differ by whole GiB, the largest goes last,
 * where the head and a vision tower are. */
static bool plan_ranked(Model *model, const Gpu *ranked, size_t count,
                        const ExtractModelOptions *options, Error *error) {
    Gpu cards[MAX_GPUS];
    size_t shift = ranked[0].info.memory >> 30 > ranked[count - 1].info.memory >> 30;
    for (size_t i = 0; i < count; i++)
        cards[i] = ranked[(i + shift) % count];
    return plan_split(model, cards, count, options, error);
}

/* For "auto", of candidates that do not hold the model. A small card is likely to be slow too, and
 * would set the pace: it joins only while the larger ones lack room. */
static void start_best_split(Model *model, const Gpu *gpus, size_t count,
                             const ExtractModelOptions *options, Error *why_not) {
    Gpu cards[MAX_GPUS];
    size_t usable = 0, used = 0;
    while (count > 0 && gpus[count - 1].info.is_integrated)
        count--;
    for (size_t i = 0; count > 1 && i < count; i++)
        if (passes_test(model, &gpus[i], options, why_not))
            cards[usable++] = gpus[i];
    usable = fewer(usable, split_max_stages(model));
    if (usable < 2)
        return;
    while (used < usable && (used < 2 || cards[used].info.memory >= cards[0].info.memory / 2))
        used++;
    Error error;
    size_t best = 0, least_on_host = SIZE_MAX;
    for (; used <= usable && least_on_host > 0; used++) {
        if (plan_ranked(model, cards, used, options, &error) &&
            placement_host_bytes(model) < least_on_host) {
            best = used;
            least_on_host = placement_host_bytes(model);
        }
    }
    if (best > 0 && plan_ranked(model, cards, best, options, &error) &&
        open_split(model, options, &error))
        return;
    close_stages(model);
    *why_not = error;
}

/* Moves the cards that hold the whole model to the front, in their order, and counts them. */
static size_t put_holders_first(Model *model, DeviceChoice *choice,
                                const ExtractModelOptions *options) {
    size_t holders = 0;
    for (size_t i = 0; i < choice->count; i++) {
        Gpu gpu = choice->gpus[i];
        if (gpu.info.is_integrated || !placement_holds_whole(model, &gpu, options))
            continue;
        memmove(&choice->gpus[holders + 1], &choice->gpus[holders], (i - holders) * sizeof gpu);
        choice->gpus[holders++] = gpu;
    }
    return holders;
}

/* Takes the best card that holds the model, or all cards together, or one with experts in host
 * memory, or an integrated GPU, or else the CPU. */
static bool start_best(Model *model, DeviceChoice *choice, const CpuOptions *cpu,
                       const ExtractModelOptions *options, Error *error) {
    const Gpu *gpus = choice->gpus;
    Error lesser, unsplit = {0};
    size_t i = 0;
    for (size_t holders = put_holders_first(model, choice, options); i < holders && !model->backend;
         i++)
        start_gpu(model, &gpus[i], options, i ? &lesser : &choice->passed_over);
    if (!model->backend)
        start_best_split(model, gpus + i, choice->count - i, options, &unsplit);
    for (; i < choice->count && !model->backend; i++)
        start_gpu(model, &gpus[i], options, i ? &lesser : &choice->passed_over);
    /* An unusable GPU may well be better than an integrated one. */
    bool took_best = model->backend && !gpus[0].info.is_integrated &&
                     strcmp(model->placement.gpu.name, gpus[0].name) == 0;
    const char *reason = *unsplit.message ? unsplit.message
                         : took_best      ? ""
                                          : choice->passed_over.message;
    if (*reason)
        add_notice(model,
                   !model->backend               ? "running on the CPU: "
                   : took_best || model->earlier ? "not running on all GPUs: "
                                                 : "running on another GPU: ",
                   reason);
    /* For the CPU too: a split that failed may have left the addresses of its GPUs. */
    if (!model_bind(model, error))
        return false;
    if (model->backend)
        return true;
    model->placement = (Placement){0};
    Error shortage = {0};
    bool started = budget_start_cpu(model, cpu, options, &shortage, error);
    if (*shortage.message)
        add_notice(model, "", shortage.message);
    return started;
}

/* Each further GPU gets a copy of the model. */
static bool start_copies(Model *model, const DeviceChoice *choice,
                         const ExtractModelOptions *options, Error *error) {
    Model *copy = model;
    for (size_t i = 0; i < choice->count; i++, copy = copy->next)
        if (!start_gpu(copy, &choice->gpus[i], options, error) || !model_bind(copy, error) ||
            (i + 1 < choice->count && !make_copy(model, &copy->next, error)))
            return false;
    return true;
}

static bool start_named(Model *model, const DeviceChoice *choice,
                        const ExtractModelOptions *options, Error *error) {
    size_t most = split_max_stages(model);
    bool splits = choice->is_split;
    for (size_t i = 0; choice->count > 1 && i < choice->count; i++)
        splits |= !placement_holds_whole(model, &choice->gpus[i], options);
    if (!splits)
        return start_copies(model, choice, options, error);
    if (choice->count > most)
        return fail_as(error, EXTRACT_ERROR_DEVICE,
                       "the model %s, and its layers can be split over at most %zu; name no more",
                       choice->is_split ? "has too few layers for these GPUs"
                                        : "does not fit each of these GPUs",
                       most);
    if (!plan_split(model, choice->gpus, choice->count, options, error))
        return false;
    for (size_t i = 0; i < choice->count; i++)
        if (!passes_test(model, &choice->gpus[i], options, error))
            return false;
    return open_split(model, options, error);
}

/* Kernels are named again where they differ from the stage's before. */
static void name_stages(Model *model, const Model *stage) {
    const Model *earlier = stage->earlier;
    if (earlier)
        name_stages(model, earlier);
    buffer_printf(&model->device_names, "%s%s", earlier ? "+" : "",
                  stage->placement.driver ? stage->placement.gpu.name : "cpu");
    if (!earlier || strcmp(earlier->backend->kernels, stage->backend->kernels) != 0)
        buffer_printf(&model->kernel_names, "%s%s", earlier ? " + " : "", stage->backend->kernels);
}

static bool notice_split(Model *model) {
    Buffer layers = {0};
    split_describe(model, &layers);
    bool is_written = !layers.failed;
    if (is_written)
        add_notice(model, "the model does not fit each GPU, so it is split: ", layers.data);
    buffer_free(&layers);
    return is_written;
}

bool start_devices(Model *model, DeviceChoice *choice, const CpuOptions *cpu,
                   const ExtractModelOptions *options, Error *error) {
    if (!(choice->is_automatic || choice->count == 0
              ? start_best(model, choice, cpu, options, error)
              : start_named(model, choice, options, error)))
        return false;
    name_stages(model, model);
    for (const Model *copy = model->next; copy; copy = copy->next)
        buffer_printf(&model->device_names, ",%s", copy->placement.gpu.name);
    if (model->device_names.failed || model->kernel_names.failed ||
        (model->earlier && !choice->is_split && !notice_split(model)))
        return fail_memory(error);
    Error shortage = {0};
    placement_notice(model, &shortage);
    if (*shortage.message)
        add_notice(model, "", shortage.message);
    return true;
}

void stop_devices(Model *model) {
    for (Model *copy; (copy = model->next); free_copy(copy)) {
        model->next = copy->next;
        tower_unbind(copy);
    }
    tower_unbind(model);
    drafter_close(model);
    close_stages(model);
    buffer_free(&model->device_names);
    buffer_free(&model->kernel_names);
}
