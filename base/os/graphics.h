/* What the system knows of its GPUs and NPUs, without their compute drivers. */
#ifndef BASE_OS_GRAPHICS_H
#define BASE_OS_GRAPHICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { PCI_INTEL = 0x8086, PCI_NVIDIA = 0x10DE } PciVendor;

typedef struct {
    size_t count;     /* of NVIDIA's on Linux, at most 1 */
    char denied[256]; /* a device file that the user may not open, or "" */
} GraphicsAdapters;

GraphicsAdapters graphics_adapters(PciVendor vendor);

/* What this process may still allocate on the GPU with these PCI ids before the system pages its
 * memory out; of several such, the least. UINT64_MAX where the system sets no budget. */
uint64_t graphics_budget(PciVendor vendor, uint32_t device_id);

/* Describes an NPU that the system shows, with or without a driver. False if it shows none. */
bool graphics_find_npu(char *name, size_t capacity);

#endif
