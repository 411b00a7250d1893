/* The public call that lists the devices, and tests them. */
#include <stdlib.h>

#include "base/os/machine.h"
#include "engine/device/verdict.h"
#include "engine/model/model.h"
#include "kernels/dispatch.h"

typedef struct {
    ExtractModelOptions options;
    bool test;
    void (*visit)(void *context, const ExtractDevice *device);
    void *context;
} Survey;

static const char *const VERDICT_NAMES[] = {
    [UNTESTED] = "untested",  [CUT_SHORT] = "unfinished", [CUT_SHORT_AGAIN] = "unfinished",
    [TEST_FAILED] = "failed", [TEST_PASSED] = "passed",
};

static void test_and_visit(const Survey *survey, const Gpu *gpu, ExtractDevice device) {
    GpuReport report;
    Error error;
    gpu_announce(gpu, "testing", &survey->options);
    Verdict verdict = verdict_test(gpu, survey->options.cache_dir, &report, &error);
    ExtractCheck checks[MAX_GPU_CHECKS];
    const ExtractCheck *pointers[MAX_GPU_CHECKS];
    for (size_t i = 0; i < report.count; i++) {
        const GpuCheck *check = &report.checks[i];
        checks[i] = (ExtractCheck){check->name, check->error, check->tolerance, check->passed,
                                   gpu_check_counts(&report, check)};
        pointers[i] = &checks[i];
    }
    device.self_test = VERDICT_NAMES[verdict];
    device.problem = verdict == TEST_PASSED || verdict == TEST_FAILED ? NULL : error.message;
    device.checks = pointers;
    device.check_count = report.count;
    device.test_seconds = report.seconds;
    survey->visit(survey->context, &device);
}

static void visit_gpu(const Survey *survey, const Gpu *gpu) {
    const GpuDevice *is = &gpu->is;
    ExtractDevice device = {
        .name = gpu->name,
        .description = is->name,
        .problem = *is->problem ? is->problem : NULL,
        .free_bytes = is->memory,
        .cores = is->cores,
        .driver = is->driver_version,
        .largest_allocation = is->largest_allocation,
        .sub_group_width = is->width,
        .has_matrix_units = is->has_matrix_units,
        .is_integrated = is->is_integrated,
        .is_too_small = gpu_is_too_small(gpu),
        .self_test = VERDICT_NAMES[verdict_recall(gpu, survey->options.cache_dir)],
    };
    if (survey->test && !device.problem)
        test_and_visit(survey, gpu, device);
    else
        survey->visit(survey->context, &device);
}

static void visit_all(const Survey *survey) {
    survey->visit(survey->context, &(ExtractDevice){.name = "cpu",
                                                    .description = cpu_kernels(NULL)->name,
                                                    .free_bytes = machine_memory(),
                                                    .cores = (unsigned)machine_threads()});
    for (const Vendor *vendor = GPU_VENDORS; vendor < GPU_VENDORS + VENDORS; vendor++) {
        Gpu gpus[MAX_GPUS];
        char problem[GPU_TEXT];
        size_t count = vendor_list(vendor, gpus, problem);
        for (size_t i = 0; i < count; i++)
            visit_gpu(survey, &gpus[i]);
        if (*problem)
            survey->visit(survey->context,
                          &(ExtractDevice){.name = vendor->prefix, .problem = problem});
    }
}

bool extract_devices_visit(const ExtractModelOptions *options, bool test,
                           void (*visit)(void *context, const ExtractDevice *device), void *context,
                           ExtractError *error) {
    Survey survey = {.test = test, .visit = visit, .context = context};
    if (options)
        survey.options = *options;
    DeviceChoice choice = {.is_automatic = true};
    if (survey.options.device && !device_choose(survey.options.device, &choice, error))
        return false;
    if (choice.is_automatic || choice.count == 0)
        visit_all(&survey);
    for (size_t i = 0; !choice.is_automatic && i < choice.count; i++)
        visit_gpu(&survey, &choice.gpus[i]);
    return true;
}
