/* The ioctls of xe, for a Battlemage card. */
#include <errno.h>
#include <string.h>

#include "tests/gpu/drm/drm.h"
#include "tests/gpu/drm/xe_uapi.h"

enum { PAGE = 4096, VRAM_PAGE = 65536, ADDRESS_BITS = 48, CYCLES_BYTES = 40 };

static int reply(XeQuery *query, const void *answer, size_t bytes) {
    if (query->size == bytes)
        memcpy(user_pointer(query->data), answer, bytes);
    else if (query->size != 0)
        return EINVAL;
    query->size = (uint32_t)bytes;
    return 0;
}

/* Replies with a count, and then that many items. */
#define REPLY_LIST(query, Item, length, ...)                                                       \
    struct {                                                                                       \
        uint64_t count;                                                                            \
        Item items[length];                                                                        \
    } list = {length, {__VA_ARGS__}};                                                              \
    return reply(query, &list, sizeof list)

static int reply_engines(XeQuery *query) {
    REPLY_LIST(query, XeEngine, 3, {.engine_class = XE_RENDER}, {.engine_class = XE_COPY},
               {.engine_class = XE_COMPUTE});
}

static int reply_regions(XeQuery *query) {
    uint64_t total = card()->memory;
    REPLY_LIST(query, XeRegion, 2, {0, 0, PAGE, .total = total},
               {1, 1, VRAM_PAGE, total, card()->used, .visible = total});
}

static int reply_config(XeQuery *query) {
    enum { HAS_VRAM = 1, TOP_PRIORITY = 1 };
    REPLY_LIST(query, uint64_t, 5, (uint64_t)card()->revision << 16 | card()->id, HAS_VRAM,
               VRAM_PAGE, ADDRESS_BITS, TOP_PRIORITY);
}

static int reply_gts(XeQuery *query) {
    REPLY_LIST(query, XeGt, 1,
               {.clock = 19200000, .near_regions = 2, .far_regions = 1, .version = {20, 1}});
}

static int reply_topology(XeQuery *query) {
    uint64_t cores = ((uint64_t)1 << card()->cores) - 1;
    const XeTopology masks[] = {{0, XE_DSS_GEOMETRY, 8, cores},
                                {0, XE_DSS_COMPUTE, 8, cores},
                                {0, XE_L3_BANK, 8, 0xFF},
                                {0, XE_SIMD16_EU_PER_DSS, 8, (1U << card()->eus_per_core) - 1}};
    return reply(query, masks, sizeof masks);
}

static int answer_query(XeQuery *query) {
    uint32_t words[64] = {0};
    switch (query->query) {
    case XE_ENGINES:
        return reply_engines(query);
    case XE_MEM_REGIONS:
        return reply_regions(query);
    case XE_CONFIG:
        return reply_config(query);
    case XE_GT_LIST:
        return reply_gts(query);
    case XE_TOPOLOGY:
        return reply_topology(query);
    case XE_HWCONFIG:
        return reply(query, words, hardware_table(words));
    case XE_CYCLES:
        return reply(query, words, CYCLES_BYTES);
    default:
        return EINVAL;
    }
}

/* A bind's fences are at the host's addresses, and a submission's at the GPU's. */
static void signal_fences(uint64_t syncs, uint32_t count, void *(*locate)(uint64_t)) {
    const XeSync *sync = user_pointer(syncs);
    for (; count > 0; count--, sync++)
        if (sync->type == XE_USER_FENCE)
            memcpy(locate(sync->address), &sync->value, sizeof sync->value);
}

static int bind_memory(const XeVmBind *a) {
    if (a->count != 1)
        die("several binds in one call", a->count);
    if (a->bind.operation == XE_MAP && a->bind.handle)
        bind_range(a->bind.address, a->bind.range, object_memory(a->bind.handle) + a->bind.offset);
    else if (a->bind.operation == XE_MAP_USERPTR)
        bind_range(a->bind.address, a->bind.range, user_pointer(a->bind.offset));
    else if (a->bind.operation == XE_UNMAP)
        bind_range(a->bind.address, a->bind.range, NULL);
    signal_fences(a->syncs, a->sync_count, user_pointer);
    return 0;
}

int xe_ioctl(unsigned number, void *argument) {
    union {
        XeGemCreate create;
        XeMmapOffset map;
        XeVmCreate space;
        XeQueueCreate queue;
        XeQueueProperty property;
        XeExec exec;
    } *a = argument;
    switch (number) {
    case XE_DEVICE_QUERY:
        return answer_query(argument);
    case XE_GEM_CREATE:
        a->create.handle = object_create(a->create.size);
        return 0;
    case XE_GEM_MMAP_OFFSET:
        a->map.offset = a->map.handle ? object_file_offset(a->map.handle) : 0;
        return a->map.handle ? 0 : EINVAL;
    case XE_VM_CREATE:
        a->space.vm = new_id();
        return 0;
    case XE_VM_BIND:
        return bind_memory(argument);
    case XE_EXEC_QUEUE_CREATE:
        a->queue.queue = new_id();
        return 0;
    case XE_EXEC_QUEUE_GET_PROPERTY: /* the only one is whether the queue is banned */
        a->property.value = was_reset();
        return 0;
    case XE_EXEC:
        batch_run(a->exec.address);
        if (!was_reset())
            signal_fences(a->exec.syncs, a->exec.sync_count, translate);
        return 0;
    case XE_WAIT_USER_FENCE:
    case XE_EXEC_QUEUE_DESTROY:
    case XE_VM_DESTROY:
        return 0;
    default:
        return EINVAL;
    }
}
