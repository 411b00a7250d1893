/* A preloaded stand-in for Linux's i915 and xe drivers, on which Intel's real user-space driver
 * starts without a card. It hands out memory and follows batch buffers to signal their completion.
 * It runs no kernel and copies nothing. docs/gpu-kernels.md lists its settings.
 *
 * One lock is held during every ioctl. */
#ifndef TESTS_GPU_DRM_DRM_H
#define TESTS_GPU_DRM_DRM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name, *kernel_driver;
    uint16_t id, revision;
    uint32_t slices, cores, eus_per_core;
    uint64_t memory, used; /* bytes */
    /* `number` counts from DRM_COMMAND_BASE. Returns 0 or an errno. */
    int (*ioctl)(unsigned number, void *argument);
} Card;

static inline void *user_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* device.c */
const Card *card(void);
_Noreturn void die(const char *reason, uint64_t value);
/* A new number for a context, a queue or an address space. */
uint32_t new_id(void);
/* The card's hardware configuration table. Returns its bytes; `out` may be NULL. */
size_t hardware_table(void *out);

/* memory.c. The render node is a sparse file, in which each buffer object has a range. */
int memory_file(void);
uint32_t object_create(uint64_t size);
uint32_t object_wrap(void *memory, uint64_t size);
void object_close(uint32_t handle);
uint8_t *object_memory(uint32_t handle);
uint64_t object_size(uint32_t handle);
uint64_t object_file_offset(uint32_t handle);
/* Replaces whatever overlaps the range of GPU addresses. With NULL it is only unbound. */
void bind_range(uint64_t address, uint64_t size, void *memory);
/* Aborts if the address is not bound. */
void *translate(uint64_t address);

/* batch.c */
void batch_run(uint64_t address);
/* Whether DRM_TEST_RESET has struck. Then no batch completes any more. */
bool was_reset(void);

int i915_ioctl(unsigned number, void *argument);
int xe_ioctl(unsigned number, void *argument);

#endif
