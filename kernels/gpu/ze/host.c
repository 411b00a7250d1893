/* The driver interface on Level Zero.
 *
 * Commands collect in one of two lanes, each a command list with host memory that the GPU can
 * reach. While one lane runs, the other is filled. Level Zero lets commands overlap, within a list
 * and between lists, so a barrier follows every one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/gpu/wait.h"
#include "kernels/gpu/ze/module.h"
#include "kernels/gpu/ze/ze.h"

enum { STAGING_BYTES = 16 << 20, ALIGNMENT = 256 };
enum { RESET_CHECK_SECONDS = 5, RESET_CHECK_NANOSECONDS = 600000000 };

typedef struct {
    ze_command_list_handle_t list;
    ze_fence_handle_t fence;
    uint8_t *staging;
    size_t staged;
    bool has_commands, is_running;
    const Recording *replays; /* while it runs */
} Lane;

typedef struct {
    Driver driver;
    ZeDevice device;
    ze_context_handle_t context;
    ze_command_queue_handle_t queue;
    ze_module_handle_t module;
    ze_kernel_handle_t kernels[KERNEL_COUNT];
    Lane lanes[2];
    size_t filling;
    Wait wait;
    bool is_lost; /* then nothing is given back: a driver would wait for the GPU, for ever */
} Host;

static Host *host_of(Driver *d) {
    return (Host *)d;
}

/* A recording is a closed command list. */
static ze_command_list_handle_t list_of(Recording *recording) {
    return (ze_command_list_handle_t)recording;
}

static bool is_out_of_memory(ze_result_t status) {
    return status == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
           status == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

static bool check(Host *host, ze_result_t status, const char *call) {
    static const char remedy[] = "look for a GPU reset in 'dmesg', update the driver, or use "
                                 "the CPU back end";
    Driver *d = &host->driver;
    host->is_lost |= status == ZE_RESULT_NOT_READY || status == ZE_RESULT_ERROR_DEVICE_LOST;
    if (status == ZE_RESULT_NOT_READY)
        driver_fail(d, "the GPU hung: it gave no answer in %d s; %s", MAX_WAIT_SECONDS, remedy);
    else if (status == ZE_RESULT_ERROR_DEVICE_LOST)
        driver_fail(d, "the GPU was lost: it was reset or removed; %s", remedy);
    else if (is_out_of_memory(status))
        driver_fail(d, "the GPU ran out of memory; close other programs that use it, or lower "
                       "the batch size or the context size");
    else if (status != ZE_RESULT_SUCCESS)
        driver_fail(d, "ze%s failed with status 0x%x; update the driver, or use the CPU back end",
                    call, (unsigned)status);
    return status == ZE_RESULT_SUCCESS;
}

/* Makes the call unless one has failed. */
#define CALL(host, name, ...)                                                                      \
    (!driver_failed(&(host)->driver) && check(host, ze.name(__VA_ARGS__), #name))

/* Intel's driver spins for all of a timeout, so the fence is polled. But it asks Linux whether the
 * GPU was reset only after half a second of one call, so a long wait makes such a call now and
 * then.
 */
static ze_result_t await_fence(Host *host, ze_fence_handle_t fence) {
    double next_check = RESET_CHECK_SECONDS;
    ze_result_t status;
    wait_begin(&host->wait);
    do {
        bool is_due = host->wait.elapsed >= next_check;
        next_check += is_due ? RESET_CHECK_SECONDS : 0;
        status = ze.FenceHostSynchronize(fence, is_due ? RESET_CHECK_NANOSECONDS : 0);
    } while (status == ZE_RESULT_NOT_READY && wait_pause(&host->wait));
    return status;
}

/* Waits after other failures too, so that what the lane uses can be freed. */
static void settle(Host *host, Lane *lane) {
    if (!lane->is_running || host->is_lost)
        return;
    host->is_lost = !check(host, await_fence(host, lane->fence), "FenceHostSynchronize");
    (void)(CALL(host, FenceReset, lane->fence) && CALL(host, CommandListReset, lane->list));
    *lane = (Lane){.list = lane->list, .fence = lane->fence, .staging = lane->staging};
}

static Lane *open_lane(Host *host) {
    Lane *lane = &host->lanes[host->filling];
    settle(host, lane);
    return lane;
}

/* Starts the open lane's commands, and after them the recording, which may be NULL. */
static void submit(Host *host, Recording *recording) {
    Lane *lane = open_lane(host);
    ze_command_list_handle_t lists[] = {lane->list, list_of(recording)};
    uint32_t first = !lane->has_commands;
    uint32_t end = recording ? 2 : 1;
    if (first == end || (lane->has_commands && !CALL(host, CommandListClose, lane->list)))
        return;
    lane->is_running = CALL(host, CommandQueueExecuteCommandLists, host->queue, end - first,
                            lists + first, lane->fence);
    lane->replays = recording;
    host->filling ^= 1;
}

static void host_wait(Driver *d) {
    Host *host = host_of(d);
    if (!host->lanes[host->filling].is_running)
        submit(host, NULL);
    settle(host, &host->lanes[host->filling]);
    settle(host, &host->lanes[host->filling ^ 1]);
}

static bool add_barrier(Host *host, ze_command_list_handle_t list) {
    return CALL(host, CommandListAppendBarrier, list, NULL, 0, NULL);
}

static void host_copy(Driver *d, void *to, const void *from, size_t bytes) {
    Host *host = host_of(d);
    Lane *lane = open_lane(host);
    lane->has_commands |=
        bytes > 0 &&
        CALL(host, CommandListAppendMemoryCopy, lane->list, to, from, bytes, NULL, 0, NULL) &&
        add_barrier(host, lane->list);
}

static void host_clear(Driver *d, void *memory, size_t bytes) {
    static const uint8_t zero = 0;
    Host *host = host_of(d);
    Lane *lane = open_lane(host);
    lane->has_commands |= bytes > 0 &&
                          CALL(host, CommandListAppendMemoryFill, lane->list, memory, &zero, 1,
                               bytes, NULL, 0, NULL) &&
                          add_barrier(host, lane->list);
}

/* Takes room in the open lane's staging memory for as much of `*bytes` as fits. */
static uint8_t *stage(Host *host, size_t *bytes) {
    if (open_lane(host)->staged == STAGING_BYTES)
        submit(host, NULL);
    Lane *lane = open_lane(host);
    if (driver_failed(&host->driver))
        return NULL;
    uint8_t *room = lane->staging + lane->staged;
    *bytes = *bytes < STAGING_BYTES - lane->staged ? *bytes : STAGING_BYTES - lane->staged;
    lane->staged += (*bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return room;
}

static void host_upload(Driver *d, void *memory, const void *from, size_t bytes) {
    for (size_t done = 0, part; (part = bytes - done) > 0; done += part) {
        uint8_t *room = stage(host_of(d), &part);
        if (!room)
            return;
        memcpy(room, (const uint8_t *)from + done, part);
        host_copy(d, (uint8_t *)memory + done, room, part);
    }
}

static void host_download(Driver *d, void *to, const void *memory, size_t bytes) {
    for (size_t done = 0, part; (part = bytes - done) > 0; done += part) {
        uint8_t *room = stage(host_of(d), &part);
        host_copy(d, room, (const uint8_t *)memory + done, part);
        host_wait(d);
        if (!room || driver_failed(d))
            return;
        memcpy((uint8_t *)to + done, room, part);
    }
}

/* The driver cannot see which memory a kernel uses, so all of it is kept resident. That also makes
 * a lack of memory show here rather than in some later step. */
static void *allocate(Driver *d, size_t bytes, bool on_host) {
    Host *host = host_of(d);
    if (driver_failed(d) || bytes == 0 || bytes > d->device.largest_allocation)
        return NULL;
    ze_device_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t hosted = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ze_device_handle_t device = host->device.handle;
    void *memory = NULL;
    ze_result_t status =
        on_host ? ze.MemAllocHost(host->context, &hosted, bytes, ALIGNMENT, &memory)
                : ze.MemAllocDevice(host->context, &description, bytes, ALIGNMENT, device, &memory);
    if (status == ZE_RESULT_SUCCESS) {
        status = ze.ContextMakeMemoryResident(host->context, device, memory, bytes);
        if (status == ZE_RESULT_SUCCESS)
            return memory;
        if (status != ZE_RESULT_ERROR_DEVICE_LOST)
            ze.MemFree(host->context, memory);
    }
    if (!is_out_of_memory(status))
        check(host, status, on_host ? "MemAllocHost" : "MemAllocDevice");
    return NULL;
}

static void *host_alloc(Driver *d, size_t bytes) {
    return allocate(d, bytes, false);
}

static void *host_alloc_host(Driver *d, size_t bytes) {
    return allocate(d, bytes, true);
}

static void host_release(Driver *d, void *memory) {
    if (!memory)
        return;
    host_wait(d);
    if (!host_of(d)->is_lost)
        ze.MemFree(host_of(d)->context, memory);
}

static bool prepare_kernel(Host *host, const Launch *launch) {
    ze_kernel_handle_t *kernel = &host->kernels[launch->kernel];
    ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                    .pKernelName = GPU_KERNEL_NAMES[launch->kernel]};
    return *kernel ||
           (CALL(host, KernelCreate, host->module, &description, kernel) &&
            CALL(host, KernelSetIndirectAccess, *kernel,
                 ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                     (launch->kernel == KERNEL_fetch_experts ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
                                                             : 0)) &&
            CALL(host, KernelSetGroupSize, *kernel, launch->threads, 1, 1));
}

/* Arguments are captured as a launch is appended. */
static bool add_launches(Host *host, ze_command_list_handle_t list, const Launch *launches,
                         size_t count) {
    for (const Launch *launch = launches; launch < launches + count; launch++) {
        const ze_kernel_handle_t *kernel = &host->kernels[launch->kernel];
        ze_group_count_t groups = {launch->groups[0], launch->groups[1], 1};
        bool next_is_beside = launch + 1 < launches + count && launch[1].is_beside;
        if (!prepare_kernel(host, launch) ||
            !CALL(host, KernelSetArgumentValue, *kernel, 0, launch->argument_bytes,
                  launch->arguments) ||
            !CALL(host, CommandListAppendLaunchKernel, list, *kernel, &groups, NULL, 0, NULL) ||
            !(next_is_beside || add_barrier(host, list)))
            return false;
    }
    return true;
}

static void host_run(Driver *d, const Launch *launches, size_t count) {
    Host *host = host_of(d);
    Lane *lane = open_lane(host);
    lane->has_commands |= count > 0 && add_launches(host, lane->list, launches, count);
    submit(host, NULL);
}

static bool create_list(Host *host, ze_command_list_handle_t *list) {
    ze_command_list_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          .commandQueueGroupOrdinal = host->device.queue_group};
    return CALL(host, CommandListCreate, host->context, host->device.handle, &description, list);
}

/* A list may be neither started again nor destroyed while it runs. */
static void await_recording(Host *host, const Recording *recording) {
    for (size_t i = 0; i < 2; i++)
        if (host->lanes[i].replays == recording)
            settle(host, &host->lanes[i]);
}

static void host_forget(Driver *d, Recording *recording) {
    if (!recording)
        return;
    await_recording(host_of(d), recording);
    if (!host_of(d)->is_lost)
        ze.CommandListDestroy(list_of(recording));
}

static Recording *host_record(Driver *d, const Launch *launches, size_t count) {
    Host *host = host_of(d);
    ze_command_list_handle_t list = NULL;
    if (create_list(host, &list) && add_launches(host, list, launches, count) &&
        CALL(host, CommandListClose, list))
        return (Recording *)list;
    host_forget(d, (Recording *)list);
    return NULL;
}

static void host_replay(Driver *d, Recording *recording) {
    await_recording(host_of(d), recording);
    submit(host_of(d), recording);
}

static void destroy_handles(Host *host) {
    for (const Lane *lane = host->lanes; lane < host->lanes + 2; lane++) {
        if (lane->list)
            ze.CommandListDestroy(lane->list);
        if (lane->fence)
            ze.FenceDestroy(lane->fence);
        if (lane->staging)
            ze.MemFree(host->context, lane->staging);
    }
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        if (host->kernels[i])
            ze.KernelDestroy(host->kernels[i]);
    if (host->module)
        ze.ModuleDestroy(host->module);
    if (host->queue)
        ze.CommandQueueDestroy(host->queue);
    if (host->context)
        ze.ContextDestroy(host->context);
}

static void host_close(Driver *d) {
    host_wait(d);
    if (!host_of(d)->is_lost)
        destroy_handles(host_of(d));
    free(d);
}

static const DriverOps HOST_OPS = {
    .alloc = host_alloc,
    .release = host_release,
    .alloc_host = host_alloc_host,
    .release_host = host_release,
    .clear = host_clear,
    .copy = host_copy,
    .upload = host_upload,
    .download = host_download,
    .run = host_run,
    .record = host_record,
    .replay = host_replay,
    .forget = host_forget,
    .wait = host_wait,
    .close = host_close,
};

static bool create_lane(Host *host, Lane *lane) {
    ze_fence_desc_t fence = {.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    ze_host_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    return create_list(host, &lane->list) &&
           CALL(host, FenceCreate, host->queue, &fence, &lane->fence) &&
           CALL(host, MemAllocHost, host->context, &memory, STAGING_BYTES, ALIGNMENT,
                (void **)&lane->staging);
}

static bool create_handles(Host *host, const char *cache_dir) {
    ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .ordinal = host->device.queue_group,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    return CALL(host, ContextCreate, host->device.driver, &context, &host->context) &&
           CALL(host, CommandQueueCreate, host->context, host->device.handle, &queue,
                &host->queue) &&
           create_lane(host, &host->lanes[0]) && create_lane(host, &host->lanes[1]) &&
           (host->module = ze_module_load(&host->driver, host->context, &host->device, cache_dir));
}

static Driver *host_open(const GpuDevice *device, const char *cache_dir,
                         char problem[MAX_GPU_TEXT]) {
    Host *host = calloc(1, sizeof *host);
    if (!host) {
        snprintf(problem, MAX_GPU_TEXT, "out of memory; free some");
        return NULL;
    }
    host->driver = (Driver){.ops = &HOST_OPS, .device = *device};
    if (!ze_find(device->index, &host->device))
        check(host, ZE_RESULT_ERROR_DEVICE_LOST, "DeviceGet");
    if (create_handles(host, cache_dir))
        return &host->driver;
    memcpy(problem, host->driver.failure, MAX_GPU_TEXT);
    host_close(&host->driver);
    return NULL;
}

const GpuApi ze_api = {"level-zero", ze_list, host_open};
