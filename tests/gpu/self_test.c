/* Runs the self-test on the first GPU, and prints its checks and the kernels that it left out. */
#include <stdio.h>

#include "kernels/gpu/gpu.h"
#include "kernels/gpu/ze/ze.h"

int main(void) {
    static GpuReport report;
    GpuDevice device;
    char problem[MAX_GPU_TEXT];
    bool found = ze_api.list(&device, 1, problem) || cuda_api.list(&device, 1, problem);
    Driver *d = found ? device.api->open(&device, NULL, problem) : NULL;
    if (!d) {
        puts(problem);
        return 1;
    }
    bool passed = gpu_self_test(d, &report);
    for (const GpuCheck *check = report.checks; check < report.checks + report.count; check++)
        printf("%s %.2e %s\n", check->passed ? "passed" : "FAILED", check->error, check->name);
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        if (!(report.kernels_run >> i & 1))
            printf("unused %s\n", GPU_KERNEL_NAMES[i]);
    printf("%s in %.1f s %s\n", device.name, report.seconds, d->failure);
    d->ops->close(d);
    return passed ? 0 : 1;
}
