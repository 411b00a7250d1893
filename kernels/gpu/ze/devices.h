/* Finds and describes Level Zero's GPUs. */
#ifndef KERNELS_GPU_ZE_DEVICES_H
#define KERNELS_GPU_ZE_DEVICES_H

#include "kernels/gpu/ze/loader.h"

typedef struct {
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    uint32_t queue_group; /* that can compute */
} ZeDevice;

/* As GpuApi.list. */
size_t ze_list(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]);
/* The handles of a device that was listed. */
bool ze_find(uint32_t index, ZeDevice *device);

#endif
