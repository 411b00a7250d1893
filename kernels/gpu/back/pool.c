/* Small pieces come from blocks of one piece size. Each new block doubles that size's capacity. */
#include "kernels/gpu/back/pool.h"

#include <stdlib.h>

enum { MAX_BLOCK_BYTES = 32 << 20, MAX_BLOCK_PIECES = 64, ALIGNMENT = 256 };

struct PoolBlock {
    PoolBlock *next;
    uint8_t *memory;
    size_t piece_bytes, pieces;
    uint64_t taken; /* a bit for each piece */
};

static bool is_small(size_t bytes) {
    return bytes <= MAX_BLOCK_BYTES / 2;
}

/* Allocates fewer pieces if memory is short. */
static PoolBlock *add_block(Pool *pool, size_t piece_bytes, size_t pieces) {
    PoolBlock *block = calloc(1, sizeof *block);
    for (; block && pieces > 0; pieces /= 2) {
        uint8_t *memory = pool->driver->ops->alloc(pool->driver, pieces * piece_bytes);
        if (memory) {
            *block = (PoolBlock){pool->blocks, memory, piece_bytes, pieces, 0};
            return pool->blocks = block;
        }
    }
    free(block);
    return NULL;
}

void *pool_take(Pool *pool, size_t bytes) {
    if (!is_small(bytes))
        return pool->driver->ops->alloc(pool->driver, bytes);
    bytes = (bytes + !bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t pieces = 1;
    PoolBlock *block = pool->blocks;
    for (; block; block = block->next) {
        if (block->piece_bytes != bytes)
            continue;
        if ((size_t)__builtin_popcountll(block->taken) < block->pieces)
            break;
        pieces += block->pieces;
    }
    size_t most =
        MAX_BLOCK_BYTES / bytes < MAX_BLOCK_PIECES ? MAX_BLOCK_BYTES / bytes : MAX_BLOCK_PIECES;
    if (!block && !(block = add_block(pool, bytes, pieces < most ? pieces : most)))
        return NULL;
    size_t piece = (size_t)__builtin_ctzll(~block->taken);
    block->taken |= 1ULL << piece;
    return block->memory + piece * bytes;
}

void pool_give(Pool *pool, void *memory, size_t bytes) {
    if (!is_small(bytes)) {
        pool->driver->ops->release(pool->driver, memory);
        return;
    }
    for (PoolBlock **link = &pool->blocks, *block; (block = *link); link = &block->next) {
        size_t piece = ((uintptr_t)memory - (uintptr_t)block->memory) / block->piece_bytes;
        if (piece >= block->pieces)
            continue;
        block->taken &= ~(1ULL << piece);
        if (block->taken == 0) {
            pool->driver->ops->release(pool->driver, block->memory);
            *link = block->next;
            free(block);
        }
        return;
    }
}
