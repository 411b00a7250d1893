/* Finds and describes Level Zero's GPUs. */
#ifndef KERNELS_GPU_ZE_DEVICES_H
#define KERNELS_GPU_ZE_DEVICES_H

#include "kernels/gpu/ze/loader.h"

enum { MAX_LISTED = 32 }; /* of drivers, devices, memories, queue groups or power domains */

static inline bool ze_ok(ze_result_t status) {
    return status == ZE_RESULT_SUCCESS;
}

/* Makes a call that lists up to MAX_LISTED items and takes `&count`. True if it listed any. The
 * count is asked for first, since drivers before 24.31 do not lower one that is too high. */
#define ENUMERATE(count, call)                                                                     \
    ((count) = 0, ze_ok(call) && (count) > 0 &&                                                    \
                      ((count) = (count) < MAX_LISTED ? (count) : MAX_LISTED, ze_ok(call)))

typedef struct {
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    uint32_t queue_group; /* that can compute */
} ZeDevice;

/* As GpuApi.list. */
size_t ze_list(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]);
/* The handles of a device that was listed. */
bool ze_find(uint32_t index, ZeDevice *device);
/* The same device in system management, or NULL. */
zes_device_handle_t ze_find_managed(ze_device_handle_t device);

#endif
