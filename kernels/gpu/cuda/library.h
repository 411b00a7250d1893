/* The CUDA driver API, opened at run time. No toolkit is needed: handles and device addresses are
 * pointers here, and the constants are those of cuda.h. */
#ifndef KERNELS_GPU_CUDA_LIBRARY_H
#define KERNELS_GPU_CUDA_LIBRARY_H

#include "kernels/gpu/driver.h"

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NO_DEVICE = 100,
    CUDA_NOT_READY = 600,
};

/* The suffixes matter: without them, the names are those of older functions. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(Init, , unsigned)                                                                            \
    X(DriverGetVersion, , int *)                                                                   \
    X(GetErrorName, , int, const char **)                                                          \
    X(DeviceGetCount, , int *)                                                                     \
    X(DeviceGet, , int *, int)                                                                     \
    X(DeviceGetName, , char *, int, int)                                                           \
    X(DeviceGetPCIBusId, , char *, int, int)                                                       \
    X(DeviceGetAttribute, , int *, int, int)                                                       \
    X(DevicePrimaryCtxRetain, , void **, int)                                                      \
    X(DevicePrimaryCtxRelease, _v2, int)                                                           \
    X(CtxSetCurrent, , void *)                                                                     \
    X(ModuleLoadData, , void **, const void *)                                                     \
    X(ModuleUnload, , void *)                                                                      \
    X(ModuleGetFunction, , void **, void *, const char *)                                          \
    X(MemGetInfo, _v2, size_t *, size_t *)                                                         \
    X(MemAlloc, _v2, void **, size_t)                                                              \
    X(MemFree, _v2, void *)                                                                        \
    X(MemHostAlloc, , void **, size_t, unsigned)                                                   \
    X(MemFreeHost, , void *)                                                                       \
    X(MemcpyAsync, , void *, const void *, size_t, void *)                                         \
    X(MemsetD8Async, , void *, unsigned char, size_t, void *)                                      \
    X(StreamCreate, , void **, unsigned)                                                           \
    X(StreamDestroy, _v2, void *)                                                                  \
    X(StreamBeginCapture, _v2, void *, int)                                                        \
    X(StreamEndCapture, , void *, void **)                                                         \
    X(EventCreate, , void **, unsigned)                                                            \
    X(EventDestroy, _v2, void *)                                                                   \
    X(EventRecord, , void *, void *)                                                               \
    X(EventQuery, , void *)                                                                        \
    X(GraphInstantiateWithFlags, , void **, void *, unsigned long long)                            \
    X(GraphLaunch, , void *, void *)                                                               \
    X(GraphDestroy, , void *)                                                                      \
    X(GraphExecDestroy, , void *)                                                                  \
    X(LaunchKernel, , void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)

/* CUlaunchAttribute and CUlaunchConfig. */
typedef struct {
    int id;
    alignas(8) int value[16];
} CudaLaunchAttribute;

typedef struct {
    unsigned groups[3], threads[3], local_bytes;
    void *stream;
    const CudaLaunchAttribute *attributes;
    unsigned attribute_count;
} CudaLaunch;

#define CUDA_MEMBER(name, suffix, ...) int (*(name))(__VA_ARGS__);
typedef struct {
    CUDA_FUNCTIONS(CUDA_MEMBER)
    int (*LaunchKernelEx)(const CudaLaunch *, void *, void **, void **); /* from CUDA 11.8 on */
} CudaLibrary;

/* Valid once cuda_list has found a device. */
extern CudaLibrary cu;

/* GpuApi.list */
size_t cuda_list(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]);
/* Whether a launch can start before the last has ended, in a graph too. */
bool cuda_overlaps_launches(int handle);
const char *cuda_status_name(int status);

#endif
