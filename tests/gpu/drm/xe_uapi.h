/* The part of xe's interface that the stand-in uses, which is newer than Debian 12's headers. A
 * structure that the caller provides ends at its last member that is used. */
#ifndef TESTS_GPU_DRM_XE_UAPI_H
#define TESTS_GPU_DRM_XE_UAPI_H

#include <stdint.h>

enum {
    XE_DEVICE_QUERY,
    XE_GEM_CREATE,
    XE_GEM_MMAP_OFFSET,
    XE_VM_CREATE,
    XE_VM_DESTROY,
    XE_VM_BIND,
    XE_EXEC_QUEUE_CREATE,
    XE_EXEC_QUEUE_DESTROY,
    XE_EXEC_QUEUE_GET_PROPERTY,
    XE_EXEC,
    XE_WAIT_USER_FENCE,
};
enum { XE_ENGINES, XE_MEM_REGIONS, XE_CONFIG, XE_GT_LIST, XE_HWCONFIG, XE_TOPOLOGY, XE_CYCLES };
enum { XE_RENDER = 0, XE_COPY = 1, XE_COMPUTE = 4 };
enum { XE_DSS_GEOMETRY = 1, XE_DSS_COMPUTE, XE_L3_BANK, XE_SIMD16_EU_PER_DSS = 5 };
enum { XE_MAP, XE_UNMAP, XE_MAP_USERPTR };
enum { XE_USER_FENCE = 2 };

typedef struct {
    uint64_t extensions;
    uint32_t query, size;
    uint64_t data;
} XeQuery;

typedef struct {
    uint16_t engine_class, instance, gt, pad;
    uint64_t reserved[3];
} XeEngine;

typedef struct {
    uint16_t is_vram, instance;
    uint32_t page_size;
    uint64_t total, used, visible, visible_used, reserved[6];
} XeRegion;

typedef struct {
    uint16_t type, tile, gt, pad[3];
    uint32_t clock;
    uint64_t near_regions, far_regions;
    uint16_t version[4];
    uint64_t reserved[7];
} XeGt;

typedef struct {
    uint16_t gt, type;
    uint32_t bytes;
    uint64_t mask;
} XeTopology;

typedef struct {
    uint64_t extensions, size;
    uint32_t placement, flags, vm, handle;
} XeGemCreate;

typedef struct {
    uint64_t extensions;
    uint32_t handle, flags;
    uint64_t offset;
} XeMmapOffset;

typedef struct {
    uint64_t extensions;
    uint32_t flags, vm;
} XeVmCreate;

typedef struct {
    uint64_t extensions;
    uint32_t vm, queue, pad, count;
    struct {
        uint64_t extensions;
        uint32_t handle, pat_index;
        uint64_t offset, range, address; /* the offset is a pointer for XE_MAP_USERPTR */
        uint32_t operation, flags;
        uint64_t reserved[4];
    } bind;
    uint32_t pad2, sync_count;
    uint64_t syncs;
} XeVmBind;

typedef struct {
    uint64_t extensions;
    uint32_t shape, vm, flags, queue;
} XeQueueCreate;

typedef struct {
    uint64_t extensions;
    uint32_t queue, property;
    uint64_t value;
} XeQueueProperty;

typedef struct {
    uint64_t extensions;
    uint32_t type, flags;
    uint64_t address, value, reserved[2];
} XeSync;

typedef struct {
    uint64_t extensions;
    uint32_t queue, sync_count;
    uint64_t syncs, address;
} XeExec;

#endif
