/* A bump allocator that divides one block into aligned arrays. Make the same calls twice: without a
 * base to learn the size, then with it to get the pointers. */
#ifndef KERNELS_BUMP_H
#define KERNELS_BUMP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *base;
    size_t used;
} BumpAllocator;

static inline void *bump_alloc(BumpAllocator *allocator, size_t count, size_t size) {
    enum { CACHE_LINE = 64 };
    size_t start = allocator->used;
    allocator->used += (count * size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return allocator->base ? allocator->base + start : NULL;
}

#endif
