/* A hash table from 64-bit keys to 64-bit values. A large one moves to a temporary file, so that
 * memory stays flat. */
#ifndef CLI_COMMON_INDEX_H
#define CLI_COMMON_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. */
typedef struct {
    struct IndexSlot *memory; /* [slots]; NULL if they are in the file */
    int file;
    size_t slots, count;
} Index;

/* `value` is not 0. It replaces an earlier one of that key. Leaves the cause of a failure in
 * errno. */
bool index_put(Index *index, uint64_t key, uint64_t value);
/* 0 if the key is absent. */
uint64_t index_get(const Index *index, uint64_t key);
void index_close(Index *index);

#endif
