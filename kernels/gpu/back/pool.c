/* Cuts small pieces from shelves. A size's shelves grow as more of it is taken. */
#include "kernels/gpu/back/pool.h"

#include <stdlib.h>

enum { SHELF_BYTES = 32 << 20, SHELF_PIECES = 64, ALIGNMENT = 256 };

struct CacheKind {
    CacheKind *next;
    uint8_t *memory;
    size_t piece_bytes, pieces;
    uint64_t taken; /* a bit for each piece */
};

static bool is_small(size_t bytes) {
    return bytes <= SHELF_BYTES / 2;
}

/* Settles for fewer pieces if memory is short. */
static CacheKind *add_shelf(Pool *pool, size_t piece_bytes, size_t pieces) {
    CacheKind *shelf = calloc(1, sizeof *shelf);
    for (; shelf && pieces > 0; pieces /= 2) {
        uint8_t *memory = pool->driver->ops->alloc(pool->driver, pieces * piece_bytes);
        if (memory) {
            *shelf = (CacheKind){pool->shelves, memory, piece_bytes, pieces, 0};
            return pool->shelves = shelf;
        }
    }
    free(shelf);
    return NULL;
}

void *pool_take(Pool *pool, size_t bytes) {
    if (!is_small(bytes))
        return pool->driver->ops->alloc(pool->driver, bytes);
    bytes = (bytes + !bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t pieces = 1;
    CacheKind *shelf = pool->shelves;
    for (; shelf; shelf = shelf->next) {
        if (shelf->piece_bytes != bytes)
            continue;
        if ((size_t)__builtin_popcountll(shelf->taken) < shelf->pieces)
            break;
        pieces += shelf->pieces;
    }
    size_t most = SHELF_BYTES / bytes < SHELF_PIECES ? SHELF_BYTES / bytes : SHELF_PIECES;
    if (!shelf && !(shelf = add_shelf(pool, bytes, pieces < most ? pieces : most)))
        return NULL;
    size_t piece = (size_t)__builtin_ctzll(~shelf->taken);
    shelf->taken |= 1ULL << piece;
    return shelf->memory + piece * bytes;
}

void pool_give(Pool *pool, void *memory, size_t bytes) {
    if (!is_small(bytes)) {
        pool->driver->ops->release(pool->driver, memory);
        return;
    }
    for (CacheKind **link = &pool->shelves, *shelf; (shelf = *link); link = &shelf->next) {
        size_t piece = ((uintptr_t)memory - (uintptr_t)shelf->memory) / shelf->piece_bytes;
        if (piece >= shelf->pieces)
            continue;
        shelf->taken &= ~(1ULL << piece);
        if (shelf->taken == 0) {
            pool->driver->ops->release(pool->driver, shelf->memory);
            *link = shelf->next;
            free(shelf);
        }
        return;
    }
}
