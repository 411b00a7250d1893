/* Opens NVIDIA's driver, and lists its devices. */
#include "kernels/gpu/cuda/library.h"

#include <stdio.h>

#include "base/os/shared_library.h"
#include "base/os/system.h"
#include "base/os/thread.h"

#define LIBRARY BY_SYSTEM("libcuda.so.1", "nvcuda.dll")

enum {
    ATTRIBUTE_MULTIPROCESSORS = 16,
    ATTRIBUTE_INTEGRATED = 18,
    ATTRIBUTE_CAPABILITY = 75,
    MIN_CAPABILITY = 8,
    OVERLAP_CAPABILITY = 9,
    OVERLAP_VERSION = 12030,
    WARP = 32,
    KEPT_BYTES = 256 << 20, /* for the driver: kernels, stacks and recordings */
};

CudaLibrary cu;
static char load_problem[MAX_GPU_TEXT];

const char *cuda_status_name(int status) {
    const char *name = NULL;
    cu.GetErrorName(status, &name);
    return name ? name : "an unknown error";
}

static void resolve(void *library, void *function, const char *name) {
    if (!shared_library_find(library, name, function))
        snprintf(load_problem, MAX_GPU_TEXT,
                 "NVIDIA's driver lacks %s; install one for CUDA 11.4 or later", name);
}

static void load(void) {
    void *library = shared_library_open(LIBRARY);
    if (!library) {
        snprintf(load_problem, MAX_GPU_TEXT,
                 "there is no " LIBRARY "; for an NVIDIA GPU, install NVIDIA's driver");
        return;
    }
#define RESOLVE(name, suffix, ...) resolve(library, (void *)&cu.name, "cu" #name #suffix);
    CUDA_FUNCTIONS(RESOLVE)
    shared_library_find(library, "cuLaunchKernelEx", (void *)&cu.LaunchKernelEx);
    int status = *load_problem ? 0 : cu.Init(0);
    if (status == CUDA_NO_DEVICE)
        snprintf(load_problem, MAX_GPU_TEXT,
                 "NVIDIA's driver finds no GPU; see 'nvidia-smi' and CUDA_VISIBLE_DEVICES");
    else if (status != 0)
        snprintf(load_problem, MAX_GPU_TEXT, "NVIDIA's driver does not start: %s; see 'nvidia-smi'",
                 cuda_status_name(status));
}

static uint32_t attribute(int handle, int name) {
    int value = 0;
    cu.DeviceGetAttribute(&value, name, handle);
    return (uint32_t)value;
}

bool cuda_overlaps_launches(int handle) {
    int version = 0;
    cu.DriverGetVersion(&version);
    return version >= OVERLAP_VERSION &&
           attribute(handle, ATTRIBUTE_CAPABILITY) >= OVERLAP_CAPABILITY;
}

/* Only a context knows what is free. */
static int find_memory(int handle, GpuDevice *device) {
    void *context = NULL;
    size_t available = 0;
    int status = cu.DevicePrimaryCtxRetain(&context, handle);
    if (status != 0)
        return status;
    status = cu.CtxSetCurrent(context);
    status = status ? status : cu.MemGetInfo(&available, &device->largest_allocation);
    device->memory = available > KEPT_BYTES ? available - KEPT_BYTES : 0;
    cu.DevicePrimaryCtxRelease(handle);
    return status;
}

static void describe(uint32_t index, GpuDevice *device) {
    int handle = 0;
    int version = 0;
    *device = (GpuDevice){.api = &cuda_api, .index = index, .width = WARP};
    int status = cu.DeviceGet(&handle, (int)index);
    status = status ? status : cu.DeviceGetName(device->name, MAX_GPU_NAME, handle);
    status = status ? status : cu.DriverGetVersion(&version);
    status = status ? status : find_memory(handle, device);
    snprintf(device->driver_version, MAX_GPU_NAME, "CUDA %d.%d", version / 1000,
             version % 1000 / 10);
    device->cores = attribute(handle, ATTRIBUTE_MULTIPROCESSORS);
    device->is_integrated = attribute(handle, ATTRIBUTE_INTEGRATED);
    device->has_matrix_units = attribute(handle, ATTRIBUTE_CAPABILITY) >= MIN_CAPABILITY;
    if (status != 0)
        snprintf(device->problem, MAX_GPU_TEXT,
                 "it does not answer: %s; see 'nvidia-smi' for programs that hold it",
                 cuda_status_name(status));
    else if (!device->has_matrix_units)
        snprintf(device->problem, MAX_GPU_TEXT,
                 "it is older than Ampere (compute capability 8.0); use the CPU back end");
}

size_t cuda_list(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]) {
    static Once once = ONCE_INIT;
    run_once(&once, load);
    int found = 0;
    if (*load_problem || cu.DeviceGetCount(&found) != 0 || found <= 0) {
        snprintf(problem, MAX_GPU_TEXT, "%s",
                 *load_problem ? load_problem : "NVIDIA's driver lists no GPU; see 'nvidia-smi'");
        return 0;
    }
    uint32_t count = 0;
    for (; count < (uint32_t)found && count < capacity; count++)
        describe(count, &devices[count]);
    return count;
}
