/* The ioctls of i915, as in Linux 6.2 and later. */
#include <errno.h>
#include <libdrm/i915_drm.h>
#include <string.h>

#include "tests/gpu/drm/drm.h"

enum { ANSWER_BYTES = 1024, COMPUTE_CLASS = 4, QUERY_HWCONFIG = 5, QUERY_GEOMETRY = 6 };

static int get_parameter(const drm_i915_getparam_t *get) {
    const int values[][2] = {
        {I915_PARAM_CHIPSET_ID, card()->id},
        {I915_PARAM_REVISION, card()->revision},
        {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
        {I915_PARAM_HAS_SCHEDULER, I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PREEMPTION},
        {I915_PARAM_CS_TIMESTAMP_FREQUENCY, 19200000},
        {I915_PARAM_MMAP_GTT_VERSION, 4},
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (values[i][0] == get->param) {
            *get->value = values[i][1];
            return 0;
        }
    return EINVAL;
}

/* Like Linux, it puts all the cores of such a chip in one slice. */
static size_t describe_topology(struct drm_i915_query_topology_info *out) {
    uint16_t cores = (uint16_t)card()->cores;
    uint16_t eus = (uint16_t)card()->eus_per_core;
    *out = (struct drm_i915_query_topology_info){.max_slices = 1,
                                                 .max_subslices = cores,
                                                 .max_eus_per_subslice = eus,
                                                 .subslice_offset = 1,
                                                 .subslice_stride = cores / 8,
                                                 .eu_offset = 1 + cores / 8,
                                                 .eu_stride = eus / 8};
    size_t bytes = out->eu_offset + (size_t)cores * out->eu_stride;
    memset(out->data, 0xFF, bytes);
    out->data[0] = 1;
    return sizeof *out + bytes;
}

static size_t describe_engines(struct drm_i915_query_engine_info *out) {
    const uint16_t classes[] = {I915_ENGINE_CLASS_RENDER, I915_ENGINE_CLASS_COPY, COMPUTE_CLASS};
    for (; out->num_engines < sizeof classes / sizeof *classes; out->num_engines++)
        out->engines[out->num_engines].engine.engine_class = classes[out->num_engines];
    return sizeof *out + out->num_engines * sizeof *out->engines;
}

/* Without CAP_PERFMON, all memory is called unallocated. */
static size_t describe_memory(struct drm_i915_query_memory_regions *out) {
    const uint16_t classes[] = {I915_MEMORY_CLASS_SYSTEM, I915_MEMORY_CLASS_DEVICE};
    for (; out->num_regions < sizeof classes / sizeof *classes; out->num_regions++)
        out->regions[out->num_regions] =
            (struct drm_i915_memory_region_info){.region = {classes[out->num_regions], 0},
                                                 .probed_size = card()->memory,
                                                 .unallocated_size = card()->memory};
    return sizeof *out + out->num_regions * sizeof *out->regions;
}

static void answer_query(struct drm_i915_query_item *item) {
    uint64_t room[ANSWER_BYTES / sizeof(uint64_t)] = {0};
    void *answer = room;
    size_t bytes = 0;
    if (item->query_id == DRM_I915_QUERY_TOPOLOGY_INFO || item->query_id == QUERY_GEOMETRY)
        bytes = describe_topology(answer);
    else if (item->query_id == DRM_I915_QUERY_ENGINE_INFO)
        bytes = describe_engines(answer);
    else if (item->query_id == DRM_I915_QUERY_MEMORY_REGIONS)
        bytes = describe_memory(answer);
    else if (item->query_id == QUERY_HWCONFIG)
        bytes = hardware_table(answer);
    if (item->length >= (int)bytes && bytes > 0)
        memcpy(user_pointer(item->data_ptr), answer, bytes);
    item->length = bytes > 0 ? (int)bytes : -EINVAL;
}

static int get_context_parameter(struct drm_i915_gem_context_param *get) {
    if (get->param == I915_CONTEXT_PARAM_GTT_SIZE)
        get->value = (uint64_t)1 << 48;
    else if (get->param == I915_CONTEXT_PARAM_PERSISTENCE || get->param == I915_CONTEXT_PARAM_VM)
        get->value = 1;
    else
        return EINVAL;
    return 0;
}

/* Each submission lists all that it may touch, with the batch buffer last. */
static void execute(const struct drm_i915_gem_execbuffer2 *submission) {
    const struct drm_i915_gem_exec_object2 *objects = user_pointer(submission->buffers_ptr);
    bind_range(0, INT64_MAX, NULL);
    for (uint32_t i = 0; i < submission->buffer_count; i++)
        bind_range(objects[i].offset, object_size(objects[i].handle),
                   object_memory(objects[i].handle));
    batch_run(objects[submission->buffer_count - 1].offset + submission->batch_start_offset);
}

int i915_ioctl(unsigned number, void *argument) {
    union {
        struct drm_i915_query query;
        struct drm_i915_gem_create create; /* the extended form starts alike */
        struct drm_i915_gem_userptr wrap;
        struct drm_i915_gem_mmap_offset map;
        struct drm_i915_gem_context_create context;
        struct drm_i915_gem_vm_control space;
        struct drm_i915_reset_stats resets;
    } *a = argument;
    switch (number) {
    case DRM_I915_GETPARAM:
        return get_parameter(argument);
    case DRM_I915_GEM_CONTEXT_GETPARAM:
        return get_context_parameter(argument);
    case DRM_I915_QUERY:
        for (uint32_t i = 0; i < a->query.num_items; i++)
            answer_query((struct drm_i915_query_item *)user_pointer(a->query.items_ptr) + i);
        return 0;
    case DRM_I915_GEM_CREATE:
    case DRM_I915_GEM_CREATE_EXT:
        a->create.handle = object_create(a->create.size);
        return 0;
    case DRM_I915_GEM_USERPTR:
        a->wrap.handle = object_wrap(user_pointer(a->wrap.user_ptr), a->wrap.user_size);
        return 0;
    case DRM_I915_GEM_MMAP_GTT:
        a->map.offset = object_file_offset(a->map.handle);
        return 0;
    case DRM_I915_GEM_CONTEXT_CREATE:
        a->context.ctx_id = new_id();
        return 0;
    case DRM_I915_GEM_VM_CREATE:
        a->space.vm_id = new_id();
        return 0;
    case DRM_I915_GEM_EXECBUFFER2:
        execute(argument);
        return 0;
    case DRM_I915_GET_RESET_STATS:
        a->resets.batch_active = was_reset();
        return 0;
    case DRM_I915_GEM_CONTEXT_SETPARAM:
    case DRM_I915_GEM_CONTEXT_DESTROY:
    case DRM_I915_GEM_VM_DESTROY:
    case DRM_I915_GEM_SET_DOMAIN:
    case DRM_I915_GEM_WAIT:
    case DRM_I915_REG_READ:
        return 0;
    default:
        return EINVAL;
    }
}
