/* The driver interface on CUDA: one stream, and a graph for each recording. The driver compiles
 * the PTX, and keeps the result in a cache of its own.
 *
 * Transfers pass through two halves of pinned memory: one is filled while the other is copied. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/gpu/code.h"
#include "kernels/gpu/cuda/library.h"
#include "kernels/gpu/wait.h"

enum {
    STAGING_BYTES = 8 << 20,
    ALIGNMENT = 256,
    STREAM_NON_BLOCKING = 1,
    EVENT_WITHOUT_TIMING = 2,
    CAPTURE_THREAD_LOCAL = 1,
    PROGRAMMATIC_STREAM_SERIALIZATION = 6,
};

typedef struct {
    uint8_t *memory;
    void *done; /* an event, after the last copy that uses the memory */
} Staging;

typedef struct {
    Driver driver;
    int handle;
    void *context, *stream, *module, *idle;
    void *functions[KERNEL_COUNT];
    Staging staging[2];
    size_t filling, staged;
    Wait wait;
    bool overlaps; /* each launch with the one before it; see await_inputs in source/port.h */
    bool is_hung;  /* then nothing is given back: the driver would wait for the GPU, for ever */
} Host;

/* Any thread may call, so each call names its context. */
static Host *enter(Driver *d) {
    cu.CtxSetCurrent(((Host *)d)->context);
    return (Host *)d;
}

static bool check(Host *host, int status, const char *call) {
    if (status == CUDA_OUT_OF_MEMORY)
        driver_fail(&host->driver, "the GPU ran out of memory; close other programs that use it, "
                                   "or lower the batch size or the context size");
    else if (status != 0)
        driver_fail(&host->driver,
                    "the GPU failed: cu%s gave %s; look for an Xid in 'dmesg', update the driver, "
                    "or use the CPU back end",
                    call, cuda_status_name(status));
    return status == 0;
}

/* Makes the call unless one has failed. */
#define CALL(host, name, ...)                                                                      \
    (!driver_failed(&(host)->driver) && check(host, cu.name(__VA_ARGS__), #name))

static void await(Host *host, void *event) {
    int status = 0;
    wait_begin(&host->wait);
    while (!host->is_hung && (status = cu.EventQuery(event)) == CUDA_NOT_READY)
        host->is_hung = !wait_pause(&host->wait);
    if (host->is_hung)
        driver_fail(&host->driver,
                    "the GPU hung: it gave no answer in %d s; look for an Xid in 'dmesg', update "
                    "the driver, or use the CPU back end",
                    MAX_WAIT_SECONDS);
    check(host, status, "EventQuery");
}

/* Waits after other failures too, so that memory can be freed. */
static void host_wait(Driver *d) {
    Host *host = enter(d);
    if (host->idle && check(host, cu.EventRecord(host->idle, host->stream), "EventRecord"))
        await(host, host->idle);
    host->staged = 0;
}

static void *host_alloc(Driver *d, size_t bytes) {
    Host *host = enter(d);
    void *memory = NULL;
    int status = driver_failed(d) || bytes == 0 ? CUDA_OUT_OF_MEMORY : cu.MemAlloc(&memory, bytes);
    return status != CUDA_OUT_OF_MEMORY && check(host, status, "MemAlloc") ? memory : NULL;
}

static void host_release(Driver *d, void *memory) {
    host_wait(d);
    if (memory && !enter(d)->is_hung)
        cu.MemFree(memory);
}

/* Pinned memory has the same address on the device. */
static void *host_alloc_host(Driver *d, size_t bytes) {
    Host *host = enter(d);
    void *memory = NULL;
    int status = driver_failed(d) ? CUDA_OUT_OF_MEMORY : cu.MemHostAlloc(&memory, bytes, 0);
    return status != CUDA_OUT_OF_MEMORY && check(host, status, "MemHostAlloc") ? memory : NULL;
}

static void host_release_host(Driver *d, void *memory) {
    host_wait(d);
    if (!enter(d)->is_hung)
        cu.MemFreeHost(memory);
}

static void host_clear(Driver *d, void *memory, size_t bytes) {
    Host *host = enter(d);
    (void)(bytes > 0 && CALL(host, MemsetD8Async, memory, 0, bytes, host->stream));
}

static void host_copy(Driver *d, void *to, const void *from, size_t bytes) {
    Host *host = enter(d);
    (void)(bytes > 0 && CALL(host, MemcpyAsync, to, from, bytes, host->stream));
}

/* Takes staging memory for as much of `*bytes` as fits. NULL after a failure. */
static uint8_t *stage(Host *host, size_t *bytes) {
    if (host->staged == STAGING_BYTES &&
        CALL(host, EventRecord, host->staging[host->filling].done, host->stream)) {
        host->filling ^= 1;
        host->staged = 0;
        await(host, host->staging[host->filling].done);
    }
    if (driver_failed(&host->driver))
        return NULL;
    uint8_t *room = host->staging[host->filling].memory + host->staged;
    *bytes = *bytes < STAGING_BYTES - host->staged ? *bytes : STAGING_BYTES - host->staged;
    host->staged += (*bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return room;
}

static void host_upload(Driver *d, void *memory, const void *from, size_t bytes) {
    uint8_t *room;
    for (size_t done = 0, part; (part = bytes - done) > 0 && (room = stage(enter(d), &part));
         done += part) {
        memcpy(room, (const uint8_t *)from + done, part);
        host_copy(d, (uint8_t *)memory + done, room, part);
    }
}

static void host_download(Driver *d, void *to, const void *memory, size_t bytes) {
    uint8_t *room;
    for (size_t done = 0, part; (part = bytes - done) > 0 && (room = stage(enter(d), &part));
         done += part) {
        host_copy(d, room, (const uint8_t *)memory + done, part);
        host_wait(d);
        memcpy((uint8_t *)to + done, room, part);
    }
}

static bool start(Host *host, const Launch *launch) {
    static const CudaLaunchAttribute EARLY = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
    void *arguments = (void *)launch->arguments, *function = host->functions[launch->kernel];
    CudaLaunch early = {{launch->groups[0], launch->groups[1], 1},
                        {launch->threads, 1, 1},
                        0,
                        host->stream,
                        &EARLY,
                        1};
    return host->overlaps ? CALL(host, LaunchKernelEx, &early, function, &arguments, NULL)
                          : CALL(host, LaunchKernel, function, launch->groups[0], launch->groups[1],
                                 1, launch->threads, 1, 1, 0, host->stream, &arguments, NULL);
}

static void host_run(Driver *d, const Launch *launches, size_t count) {
    Host *host = enter(d);
    for (size_t i = 0; i < count; i++)
        if (!start(host, &launches[i]))
            return;
}

static Recording *host_record(Driver *d, const Launch *launches, size_t count) {
    Host *host = enter(d);
    void *graph = NULL;
    void *executable = NULL;
    if (!CALL(host, StreamBeginCapture, host->stream, CAPTURE_THREAD_LOCAL))
        return NULL;
    host_run(d, launches, count);
    check(host, cu.StreamEndCapture(host->stream, &graph), "StreamEndCapture");
    bool built = CALL(host, GraphInstantiateWithFlags, &executable, graph, 0);
    if (graph)
        cu.GraphDestroy(graph);
    return built ? executable : NULL;
}

static void host_replay(Driver *d, Recording *recording) {
    Host *host = enter(d);
    (void)CALL(host, GraphLaunch, recording, host->stream);
}

/* The driver keeps a running graph until it is done. */
static void host_forget(Driver *d, Recording *recording) {
    if (recording && !enter(d)->is_hung)
        cu.GraphExecDestroy(recording);
}

static void destroy_handles(Host *host) {
    for (const Staging *staging = host->staging; staging < host->staging + 2; staging++) {
        if (staging->memory)
            cu.MemFreeHost(staging->memory);
        if (staging->done)
            cu.EventDestroy(staging->done);
    }
    if (host->idle)
        cu.EventDestroy(host->idle);
    if (host->module)
        cu.ModuleUnload(host->module);
    if (host->stream)
        cu.StreamDestroy(host->stream);
    if (host->context)
        cu.DevicePrimaryCtxRelease(host->handle);
}

static void host_close(Driver *d) {
    host_wait(d);
    if (!enter(d)->is_hung)
        destroy_handles(enter(d));
    free(d);
}

static const DriverOps HOST_OPS = {
    .alloc = host_alloc,
    .release = host_release,
    .alloc_host = host_alloc_host,
    .release_host = host_release_host,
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

static bool create_staging(Host *host, Staging *staging) {
    return CALL(host, MemHostAlloc, (void **)&staging->memory, STAGING_BYTES, 0) &&
           CALL(host, EventCreate, &staging->done, EVENT_WITHOUT_TIMING);
}

static void overwrite_all(char *text, const char *old, const char *new) {
    size_t length = strlen(old);
    for (; (text = strstr(text, old)); text += length)
        memcpy(text, new, length);
}

/* The code is for sm_80, and has in comments the instructions that let launches overlap. */
static bool load_module(Host *host) {
    static const char TARGET[] = ".version 7.0\n.target sm_80";
    char *text = strdup((const char *)gpu_ptx().bytes);
    if (!text) {
        driver_fail(&host->driver, "out of memory; free some");
        return false;
    }
    host->overlaps = cuda_overlaps_launches(host->handle) && strstr(text, TARGET);
    if (host->overlaps) {
        overwrite_all(text, TARGET, ".version 8.0\n.target sm_90");
        overwrite_all(text, "//sm_90", "       ");
    }
    bool loaded = CALL(host, ModuleLoadData, &host->module, text);
    free(text);
    return loaded;
}

static bool create_handles(Host *host) {
    bool created = CALL(host, DeviceGet, &host->handle, (int)host->driver.device.index) &&
                   CALL(host, DevicePrimaryCtxRetain, &host->context, host->handle) &&
                   CALL(host, CtxSetCurrent, host->context) &&
                   CALL(host, StreamCreate, &host->stream, STREAM_NON_BLOCKING) &&
                   CALL(host, EventCreate, &host->idle, EVENT_WITHOUT_TIMING) &&
                   create_staging(host, &host->staging[0]) &&
                   create_staging(host, &host->staging[1]) && load_module(host);
    for (size_t i = 0; created && i < KERNEL_COUNT; i++)
        created =
            CALL(host, ModuleGetFunction, &host->functions[i], host->module, GPU_KERNEL_NAMES[i]);
    return created;
}

static Driver *host_open(const GpuDevice *device, const char *cache_dir,
                         char problem[MAX_GPU_TEXT]) {
    (void)cache_dir;
    Host *host = calloc(1, sizeof *host);
    if (!host) {
        snprintf(problem, MAX_GPU_TEXT, "out of memory; free some");
        return NULL;
    }
    host->driver = (Driver){.ops = &HOST_OPS, .device = *device};
    if (create_handles(host))
        return &host->driver;
    memcpy(problem, host->driver.failure, MAX_GPU_TEXT);
    host_close(&host->driver);
    return NULL;
}

const GpuApi cuda_api = {"cuda", cuda_list, host_open};
