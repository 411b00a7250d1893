/* The public call that lists the devices, and tests them. */
#include <stdlib.h>

#include "base/os/graphics.h"
#include "base/os/machine.h"
#include "engine/device/self_test.h"
#include "kernels/dispatch.h"
#include "kernels/gpu/ze/ze.h"

typedef struct {
    ExtractModelOptions options;
    bool test;
    void (*visit)(void *context, const ExtractDevice *device);
    void *context;
} Visitor;

static const char *const STATUS_NAMES[] = {
    [UNTESTED] = "untested",  [UNFINISHED] = "unfinished", [UNFINISHED_AGAIN] = "unfinished",
    [TEST_FAILED] = "failed", [TEST_PASSED] = "passed",
};

static void test_and_visit(const Visitor *visitor, const Gpu *gpu, ExtractDevice device) {
    GpuReport report;
    Error error;
    gpu_announce(gpu, "testing", &visitor->options);
    SelfTestStatus status = self_test_run(gpu, visitor->options.cache_dir, &report, &error);
    ExtractCheck checks[MAX_GPU_CHECKS];
    const ExtractCheck *pointers[MAX_GPU_CHECKS];
    for (size_t i = 0; i < report.count; i++) {
        const GpuCheck *check = &report.checks[i];
        checks[i] = (ExtractCheck){check->name, check->error, check->tolerance, check->passed,
                                   gpu_check_counts(&report, check)};
        pointers[i] = &checks[i];
    }
    device.self_test = STATUS_NAMES[status];
    device.problem = status == TEST_PASSED || status == TEST_FAILED ? NULL : error.message;
    device.checks = pointers;
    device.check_count = report.count;
    device.test_seconds = report.seconds;
    visitor->visit(visitor->context, &device);
}

static void visit_gpu(const Visitor *visitor, const Gpu *gpu) {
    const GpuDevice *info = &gpu->info;
    ExtractDevice device = {
        .name = gpu->name,
        .description = info->name,
        .problem = *info->problem ? info->problem : NULL,
        .free_bytes = info->memory,
        .cores = info->cores,
        .driver = info->driver_version,
        .largest_allocation = info->largest_allocation,
        .sub_group_width = info->width,
        .has_matrix_units = info->has_matrix_units,
        .is_integrated = info->is_integrated,
        .is_too_small = gpu_is_too_small(gpu),
        .self_test = STATUS_NAMES[self_test_status(gpu, visitor->options.cache_dir)],
    };
    if (visitor->test && !device.problem)
        test_and_visit(visitor, gpu, device);
    else
        visitor->visit(visitor->context, &device);
}

/* The system is asked first, so that an NPU's driver is seldom started. */
static void visit_npu(const Visitor *visitor) {
    char name[MAX_GPU_NAME];
    ExtractDevice npu = {
        .name = "npu", .description = name, .problem = "models run only on the CPU and on GPUs"};
    if (graphics_find_npu(name, sizeof name) || ze_find_npu(name))
        visitor->visit(visitor->context, &npu);
}

static void visit_all(const Visitor *visitor) {
    visitor->visit(visitor->context, &(ExtractDevice){.name = "cpu",
                                                      .description = cpu_kernels(NULL)->name,
                                                      .free_bytes = machine_memory(),
                                                      .cores = (unsigned)machine_threads()});
    for (const Vendor *vendor = GPU_VENDORS; vendor < GPU_VENDORS + VENDORS; vendor++) {
        Gpu gpus[MAX_GPUS];
        char problem[MAX_GPU_TEXT];
        size_t count = vendor_list(vendor, gpus, problem);
        for (size_t i = 0; i < count; i++)
            visit_gpu(visitor, &gpus[i]);
        if (*problem)
            visitor->visit(visitor->context,
                           &(ExtractDevice){.name = vendor->prefix, .problem = problem});
    }
    visit_npu(visitor);
}

bool extract_devices_visit(const ExtractModelOptions *options, bool test,
                           void (*visit)(void *context, const ExtractDevice *device), void *context,
                           ExtractError *error) {
    Visitor visitor = {.test = test, .visit = visit, .context = context};
    if (options)
        visitor.options = *options;
    DeviceChoice choice = {.is_automatic = true};
    if (visitor.options.device && !device_choose(visitor.options.device, &choice, error))
        return false;
    if (choice.is_automatic || choice.count == 0)
        visit_all(&visitor);
    for (size_t i = 0; !choice.is_automatic && i < choice.count; i++)
        visit_gpu(&visitor, &choice.gpus[i]);
    return true;
}
