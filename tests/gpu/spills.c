/* Loads the kernels on the first Level Zero device, by way of the cache folder that is named, and
 * prints what the driver says of each: its name, sub-group width, and spilled and private bytes. */
#include <stdio.h>

#include "kernels/gpu/ze/module.h"
#include "kernels/gpu/ze/ze.h"

int main(int argc, char **argv) {
    Driver d = {0};
    ZeDevice device;
    ze_context_handle_t context = NULL;
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    bool found = argc == 2 && ze_api.list(&d.device, 1, d.failure) && ze_find(0, &device) &&
                 ze.ContextCreate(device.driver, &description, &context) == ZE_RESULT_SUCCESS;
    ze_module_handle_t module = found ? ze_module_load(&d, context, &device, argv[1]) : NULL;
    if (!module) {
        puts(d.failure);
        return 1;
    }
    for (KernelId id = 0; id < KERNEL_COUNT; id++) {
        ze_kernel_properties_t info = ze_kernel_properties(module, id);
        printf("%s %u %u %u\n", GPU_KERNEL_NAMES[id], info.maxSubgroupSize, info.spillMemSize,
               info.privateMemSize);
    }
    ze.ModuleDestroy(module);
    ze.ContextDestroy(context);
    return 0;
}
