/* What the GPU back end needs from a vendor's driver. Level Zero and CUDA each implement it.
 *
 * Commands take effect in the order of their calls, and a launch sees all that the commands
 * before it wrote, unless it `is_beside`. The first failure is kept in `failure`; after it,
 * commands do nothing and only the releases, `forget` and `close` matter. Any thread may call, one
 * at a time. */
#ifndef KERNELS_GPU_DRIVER_H
#define KERNELS_GPU_DRIVER_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/gpu/source/list.h"

enum { MAX_GPU_TEXT = 512, MAX_GPU_NAME = 256, MAX_ARGUMENT_BYTES = 360, MAX_WAIT_SECONDS = 120 };

typedef struct GpuApi GpuApi;

typedef struct {
    const GpuApi *api;
    uint32_t index; /* among the devices of its API */
    char name[MAX_GPU_NAME], driver_version[MAX_GPU_NAME];
    char problem[MAX_GPU_TEXT]; /* why it cannot be used, and the remedy; otherwise empty */
    uint32_t width;             /* of the sub-groups in its module: 8, 16 or 32 */
    uint32_t cores;             /* Xe cores or multiprocessors */
    bool has_matrix_units, is_integrated;
    bool has_watchdog; /* Linux cancels a submission that takes long: i915 after 20 s */
    size_t memory;     /* that can be allocated now */
    size_t largest_allocation;
} GpuDevice;

#define KERNEL_ID(name) KERNEL_##name,
typedef enum { GPU_KERNELS(KERNEL_ID) KERNEL_COUNT } KernelId;
extern const char *const GPU_KERNEL_NAMES[KERNEL_COUNT];

/* Every kernel takes one structure by value. Device addresses travel inside it, and inside
 * buffers, as 64-bit integers: so a kernel may touch any allocation. */
typedef struct {
    KernelId kernel;
    uint32_t
        threads; /* of a work-group, in one dimension; on Level Zero always the same for a kernel */
    uint32_t groups[2]; /* neither is 0, and the second is below 65536 */
    uint32_t argument_bytes;
    bool is_beside; /* it may run beside the launch before it, if that is in the same call */
    alignas(8) uint8_t arguments[MAX_ARGUMENT_BYTES];
} Launch;

typedef struct Driver Driver;
typedef struct Recording Recording;

typedef struct {
    /* Aligned to 256 bytes and not cleared. NULL without memory, which is no failure. */
    void *(*alloc)(Driver *d, size_t bytes);
    /* Waits for the commands that may still use it. */
    void (*release)(Driver *d, void *memory);
    /* The same for host memory, which the host writes directly and kernels read over the bus. */
    void *(*alloc_host)(Driver *d, size_t bytes);
    void (*release_host)(Driver *d, void *memory);
    void (*clear)(Driver *d, void *memory, size_t bytes);
    void (*copy)(Driver *d, void *to, const void *from, size_t bytes);
    /* `host` is ordinary memory, of any size, and may change as soon as this returns. */
    void (*upload)(Driver *d, void *memory, const void *host, size_t bytes);
    /* Returns with the bytes in `host`, unless it fails. */
    void (*download)(Driver *d, void *host, const void *memory, size_t bytes);

    void (*run)(Driver *d, const Launch *launches, size_t count);
    /* Prepares the launches for many replays, and runs nothing. NULL if it fails. */
    Recording *(*record)(Driver *d, const Launch *launches, size_t count);
    void (*replay)(Driver *d, Recording *recording);
    void (*forget)(Driver *d, Recording *recording);

    /* Until all commands are done. No call waits longer than MAX_WAIT_SECONDS: it fails. */
    void (*wait)(Driver *d);
    void (*close)(Driver *d);
} DriverOps;

struct Driver {
    const DriverOps *ops;
    GpuDevice device;
    char failure[MAX_GPU_TEXT]; /* cause and remedy; empty while all is well */
};

struct GpuApi {
    const char *name; /* "level-zero", "cuda" */
    /* Returns how many devices it wrote. If any is missing, `problem` has cause and remedy. */
    size_t (*list)(GpuDevice *devices, size_t capacity, char problem[MAX_GPU_TEXT]);
    /* Loads the embedded kernels on a listed device. Compiled kernels may be kept in `cache_dir`,
     * unless that is NULL. Returns NULL with `problem` written. */
    Driver *(*open)(const GpuDevice *device, const char *cache_dir, char problem[MAX_GPU_TEXT]);
};

extern const GpuApi cuda_api;

static inline bool driver_failed(const Driver *d) {
    return d->failure[0] != '\0';
}

/* Writes `failure`, unless there is one already. */
void driver_fail(Driver *d, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
