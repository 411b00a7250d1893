/* Asks each Level Zero GPU what it can do, and how much memory it has left. */
#include "kernels/gpu/ze/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/graphics.h"
#include "kernels/gpu/ze/extensions.h"
#include "kernels/gpu/ze/ze.h"

enum { ALCHEMIST = 0x56 }; /* the high byte of its PCI device ids */

static const uint64_t UNKNOWN = UINT64_MAX;
static const uint32_t UNANSWERED = UINT32_MAX;
static const uint64_t DISPLAY_BYTES = 1 << 30;

static uint32_t compute_group(ze_device_handle_t device) {
    ze_command_queue_group_properties_t groups[MAX_LISTED] = {0};
    uint32_t count;
    for (uint32_t i = 0; i < MAX_LISTED; i++)
        groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    if (ENUMERATE(count, ze.DeviceGetCommandQueueGroupProperties(device, &count, groups)))
        for (uint32_t i = 0; i < count; i++)
            if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
                return i;
    return 0;
}

static bool find_of_type(const ze_driver_handle_t *drivers, uint32_t driver_count,
                         ze_device_type_t type, uint32_t index, ZeDevice *device) {
    for (uint32_t d = 0; d < driver_count; d++) {
        ze_device_handle_t handles[MAX_LISTED];
        uint32_t count;
        if (!ENUMERATE(count, ze.DeviceGet(drivers[d], &count, handles)))
            continue;
        for (uint32_t i = 0; i < count; i++) {
            ze_device_properties_t is = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
            if (ze_ok(ze.DeviceGetProperties(handles[i], &is)) && is.type == type &&
                is.vendorId == PCI_INTEL && index-- == 0) {
                *device = (ZeDevice){drivers[d], handles[i], compute_group(handles[i])};
                return true;
            }
        }
    }
    return false;
}

/* An NPU, or a second GPU of another generation, comes with a driver of its own. */
bool ze_find(uint32_t index, ZeDevice *device) {
    ze_driver_handle_t drivers[MAX_LISTED];
    uint32_t count;
    return ENUMERATE(count, ze.DriverGet(&count, drivers)) &&
           find_of_type(drivers, count, ZE_DEVICE_TYPE_GPU, index, device);
}

/* zeInit has started only the drivers of GPUs, and a recent loader heeds only its first call. */
bool ze_find_npu(char name[MAX_GPU_NAME]) {
    char problem[MAX_GPU_TEXT];
    ze_start(problem);
    DriverTypes types = {.type = DRIVER_TYPES, .flags = NPU_DRIVERS};
    ze_driver_handle_t drivers[MAX_LISTED];
    uint32_t count;
    ZeDevice npu;
    ze_device_properties_t is = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    if (!ze.InitDrivers ||
        !ENUMERATE(count, ze.InitDrivers(&count, count ? drivers : NULL, &types)) ||
        !find_of_type(drivers, count, ZE_DEVICE_TYPE_VPU, 0, &npu) ||
        !ze_ok(ze.DeviceGetProperties(npu.handle, &is)))
        return false;
    snprintf(name, MAX_GPU_NAME, "%.200s [%04x]", is.name, is.deviceId);
    return true;
}

static uint64_t free_in_modules(zes_device_handle_t device) {
    zes_mem_handle_t modules[MAX_LISTED];
    uint32_t count;
    if (!device || !ENUMERATE(count, zes.DeviceEnumMemoryModules(device, &count, modules)))
        return UNKNOWN;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
        if (!ze_ok(zes.MemoryGetState(modules[i], &state)) || state.free >= state.size)
            return UNKNOWN;
        bytes += state.free;
    }
    return bytes;
}

/* System management has handles of its own, which only the UUID connects to ours. */
zes_device_handle_t ze_find_managed(ze_device_handle_t device) {
    ze_device_properties_t own = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    zes_driver_handle_t drivers[MAX_LISTED];
    uint32_t driver_count;
    if (!zes.Init || !ze_ok(zes.Init(0)) || !ze_ok(ze.DeviceGetProperties(device, &own)) ||
        !ENUMERATE(driver_count, zes.DriverGet(&driver_count, drivers)))
        return NULL;
    for (uint32_t d = 0; d < driver_count; d++) {
        zes_device_handle_t devices[MAX_LISTED];
        uint32_t count;
        if (!ENUMERATE(count, zes.DeviceGet(drivers[d], &count, devices)))
            continue;
        for (uint32_t i = 0; i < count; i++) {
            zes_device_properties_t is = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
            if (ze_ok(zes.DeviceGetProperties(devices[i], &is)) &&
                memcmp(&is.core.uuid, &own.uuid, sizeof own.uuid) == 0)
                return devices[i];
        }
    }
    return NULL;
}

static uint64_t total_memory(ze_device_handle_t device) {
    ze_device_memory_properties_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    uint32_t count = 1;
    return ze_ok(ze.DeviceGetMemoryProperties(device, &count, &memory)) ? memory.totalSize : 0;
}

/* Linux may tell a user without CAP_PERFMON that nothing is in use, so that is no answer. With
 * none, some memory is left to the display. The caller knows how much of the system's memory, which
 * is an integrated GPU's too, is free. */
static uint64_t free_memory(ze_device_handle_t device, const ze_device_properties_t *is,
                            uint64_t usable) {
    uint64_t total = total_memory(device);
    bool integrated = is->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    if (usable >= total && !integrated)
        usable = free_in_modules(ze_find_managed(device));
    if (usable == UNKNOWN && !integrated)
        usable = total - (total / 8 < DISPLAY_BYTES ? total / 8 : DISPLAY_BYTES);
    uint64_t budget = graphics_budget(PCI_INTEL, is->deviceId);
    usable = usable < budget ? usable : budget;
    return usable < total ? usable : total;
}

/* The drivers of Debian 12 and Ubuntu 24.04 are older than the query. Of the chips that they
 * support, the Alchemist cards have matrix units. */
static bool has_matrix_units(const DotProducts *dots, uint32_t device_id) {
    return dots->flags == UNANSWERED ? device_id >> 8 == ALCHEMIST : dots->flags & HAS_DPAS;
}

/* The matrix units work only at the narrowest width. */
static uint32_t narrowest_width(const ze_device_compute_properties_t *compute) {
    uint32_t width = UINT32_MAX;
    for (uint32_t i = 0; i < compute->numSubGroupSizes; i++)
        width = compute->subGroupSizes[i] < width ? compute->subGroupSizes[i] : width;
    return width;
}

static void describe(const ZeDevice *device, GpuDevice *out) {
    UsableMemory usable = {.type = USABLE_MEMORY_QUERY, .bytes = UNKNOWN};
    DotProducts dots = {.type = DOT_PRODUCT_QUERY, .flags = UNANSWERED};
    ze_driver_properties_t driver = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ze_device_properties_t is = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &usable};
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                            .pNext = &dots};
    bool answered = ze_ok(ze.DeviceGetProperties(device->handle, &is)) &&
                    ze_ok(ze.DriverGetProperties(device->driver, &driver)) &&
                    ze_ok(ze.DeviceGetComputeProperties(device->handle, &compute)) &&
                    ze_ok(ze.DeviceGetModuleProperties(device->handle, &module));
    uint32_t version = driver.driverVersion; /* its UUID will not do: that holds a time */
    snprintf(out->driver_version, MAX_GPU_NAME, "%u.%u.%u", version >> 24, version >> 16 & 0xFF,
             version & 0xFFFF);
    snprintf(out->name, MAX_GPU_NAME, "%.200s [%04x]", is.name, is.deviceId);
    out->width = narrowest_width(&compute);
    out->cores = is.numSlices * is.numSubslicesPerSlice;
    out->has_matrix_units = has_matrix_units(&dots, is.deviceId);
    out->is_integrated = is.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    out->has_watchdog = true;
    out->memory = free_memory(device->handle, &is, usable.bytes);
    out->largest_allocation = is.maxMemAllocSize;
    if (!answered)
        snprintf(out->problem, MAX_GPU_TEXT,
                 "its driver does not answer; update " ZE_DRIVER_PACKAGE);
    else if ((out->width != 8 && out->width != 16) || !(module.flags & ZE_DEVICE_MODULE_FLAG_FP16))
        snprintf(out->problem, MAX_GPU_TEXT,
                 "the kernels need half floats and sub-groups of 8 or 16; use the CPU back end");
}

size_t ze_list(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]) {
    if (!ze_start(problem))
        return 0;
    uint32_t count = 0;
    for (ZeDevice device; count < capacity && ze_find(count, &device); count++) {
        devices[count] = (GpuDevice){.api = &ze_api, .index = count};
        describe(&device, &devices[count]);
    }
    if (count == 0)
        snprintf(problem, MAX_GPU_TEXT,
                 "Level Zero lists no Intel GPU; install " ZE_DRIVER_PACKAGE ", and check that "
                 "ZE_AFFINITY_MASK hides none");
    else if (count < capacity && count < ze_open_render_nodes() &&
             !environment_get("ZE_AFFINITY_MASK"))
        snprintf(problem, MAX_GPU_TEXT,
                 "there is an Intel GPU that Level Zero does not list; install " ZE_DRIVER_PACKAGE
                 " in a release that knows the chip");
    return count;
}
