/* Queries that are newer than the headers we build with, as Level Zero 1.17 and Intel's
 * ze_intel_gpu.h lay them out. A driver that does not know one leaves it as it is. */
#ifndef KERNELS_GPU_ZE_EXTENSIONS_H
#define KERNELS_GPU_ZE_EXTENSIONS_H

#include <stdint.h>

enum {
    USABLE_MEMORY_QUERY = 0x20041, /* chained to a device's properties */
    DOT_PRODUCT_QUERY = 0x30013,   /* chained to its module properties */
    HAS_DPAS = 1 << 1,
    DRIVER_TYPES = 0x20021, /* for zeInitDrivers */
    NPU_DRIVERS = 1 << 1,
};

typedef struct {
    uint32_t type;
    void *next;
    uint64_t bytes;
} UsableMemory;

typedef struct {
    uint32_t type;
    void *next;
    uint32_t flags;
} DotProducts;

typedef struct {
    uint32_t type;
    const void *next;
    uint32_t flags;
} DriverTypes;

#endif
