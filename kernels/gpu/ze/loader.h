/* The loader's functions. They are those of API 1.4, so that Debian 12's headers and loader do. */
#ifndef KERNELS_GPU_ZE_LOADER_H
#define KERNELS_GPU_ZE_LOADER_H

#include <level_zero/zes_api.h>

#include "base/os/system.h"
#include "kernels/gpu/driver.h"

#define ZE_DRIVER_PACKAGE                                                                          \
    BY_SYSTEM("libze-intel-gpu1 (on Debian 12, intel-opencl-icd)", "Intel's graphics driver")

#define ZE_FUNCTIONS(X)                                                                            \
    X(Init)                                                                                        \
    X(DriverGet)                                                                                   \
    X(DriverGetProperties)                                                                         \
    X(DeviceGet)                                                                                   \
    X(DeviceGetProperties)                                                                         \
    X(DeviceGetComputeProperties)                                                                  \
    X(DeviceGetModuleProperties)                                                                   \
    X(DeviceGetMemoryProperties)                                                                   \
    X(DeviceGetCommandQueueGroupProperties)                                                        \
    X(ContextCreate)                                                                               \
    X(ContextDestroy)                                                                              \
    X(ContextMakeMemoryResident)                                                                   \
    X(MemAllocDevice)                                                                              \
    X(MemAllocHost)                                                                                \
    X(MemFree)                                                                                     \
    X(CommandQueueCreate)                                                                          \
    X(CommandQueueDestroy)                                                                         \
    X(CommandQueueExecuteCommandLists)                                                             \
    X(FenceCreate)                                                                                 \
    X(FenceDestroy)                                                                                \
    X(FenceHostSynchronize)                                                                        \
    X(FenceReset)                                                                                  \
    X(CommandListCreate)                                                                           \
    X(CommandListDestroy)                                                                          \
    X(CommandListReset)                                                                            \
    X(CommandListClose)                                                                            \
    X(CommandListAppendBarrier)                                                                    \
    X(CommandListAppendMemoryCopy)                                                                 \
    X(CommandListAppendMemoryFill)                                                                 \
    X(CommandListAppendLaunchKernel)                                                               \
    X(ModuleCreate)                                                                                \
    X(ModuleDestroy)                                                                               \
    X(ModuleGetNativeBinary)                                                                       \
    X(ModuleBuildLogGetString)                                                                     \
    X(ModuleBuildLogDestroy)                                                                       \
    X(KernelCreate)                                                                                \
    X(KernelGetProperties)                                                                         \
    X(KernelDestroy)                                                                               \
    X(KernelSetGroupSize)                                                                          \
    X(KernelSetArgumentValue)                                                                      \
    X(KernelSetIndirectAccess)

#define ZE_POINTER(name) __typeof__(ze##name) *(name);
typedef struct {
    ZE_FUNCTIONS(ZE_POINTER)
    /* From API 1.10 on; otherwise NULL. */
    ze_result_t (*InitDrivers)(uint32_t *count, ze_driver_handle_t *drivers, void *types);
} ZeFunctions;

/* System management, as API 1.5 starts it. `Init` is NULL if the loader lacks any of these. */
typedef struct {
    ze_result_t (*Init)(uint32_t flags);
    ze_result_t (*DriverGet)(uint32_t *count, zes_driver_handle_t *drivers);
    ze_result_t (*DeviceGet)(zes_driver_handle_t driver, uint32_t *count,
                             zes_device_handle_t *devices);
    __typeof__(zesDeviceGetProperties) *DeviceGetProperties;
    __typeof__(zesDeviceEnumMemoryModules) *DeviceEnumMemoryModules;
    __typeof__(zesMemoryGetState) *MemoryGetState;
    __typeof__(zesDeviceEnumPowerDomains) *DeviceEnumPowerDomains;
    __typeof__(zesPowerGetProperties) *PowerGetProperties;
    __typeof__(zesPowerGetEnergyCounter) *PowerGetEnergyCounter;
} ZesFunctions;

/* Filled by ze_start. */
extern ZeFunctions ze;
extern ZesFunctions zes;

/* Opens and initialises the loader, once for the process. False with the cause and its remedy. */
bool ze_start(char problem[MAX_GPU_TEXT]);

/* How many Intel GPUs Linux has, or 0 if some are kept from this process, as in a container. */
size_t ze_open_render_nodes(void);

#endif
