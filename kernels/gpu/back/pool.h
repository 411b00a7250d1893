/* Device memory. Small pieces of one size, such as pages, share an allocation: drivers round each
 * allocation up, and Level Zero visits all of them whenever it is handed a step. */
#ifndef KERNELS_GPU_BACK_POOL_H
#define KERNELS_GPU_BACK_POOL_H

#include "kernels/gpu/driver.h"

typedef struct PoolBlock PoolBlock;

typedef struct {
    Driver *driver;
    PoolBlock *blocks;
} Pool;

/* Not cleared. NULL without memory. */
void *pool_take(Pool *pool, size_t bytes);
void pool_give(Pool *pool, void *memory, size_t bytes);

#endif
