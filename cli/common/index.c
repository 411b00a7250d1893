/* Linear probing in a table that is at most half full. */
#include "cli/common/index.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/common/io.h"

enum { FIRST_SLOTS = 1 << 8, MAX_SLOTS_IN_MEMORY = 1 << 14, GROWTH = 4 };

typedef struct IndexSlot {
    uint64_t key, value;
} Slot;

static bool read_slot(const Index *index, size_t at, Slot *slot) {
    if (!index->memory)
        return pread(index->file, slot, sizeof *slot, (off_t)(at * sizeof *slot)) == sizeof *slot;
    *slot = index->memory[at];
    return true;
}

/* Finds the key's slot, or the free one where it belongs. */
static bool find_slot(const Index *index, uint64_t key, size_t *at, Slot *slot) {
    for (*at = key % index->slots; read_slot(index, *at, slot); *at = (*at + 1) % index->slots)
        if (slot->value == 0 || slot->key == key)
            return true;
    return false;
}

static bool store(Index *index, Slot slot) {
    Slot old;
    size_t at;
    if (!find_slot(index, slot.key, &at, &old))
        return false;
    index->count += old.value == 0;
    if (!index->memory)
        return pwrite(index->file, &slot, sizeof slot, (off_t)(at * sizeof slot)) == sizeof slot;
    index->memory[at] = slot;
    return true;
}

/* The table stays in memory where no temporary file can be made. */
static bool grow(Index *index) {
    Index larger = {.slots = index->slots ? GROWTH * index->slots : FIRST_SLOTS};
    larger.file = larger.slots > MAX_SLOTS_IN_MEMORY ? temporary_file() : -1;
    if (larger.file < 0)
        larger.memory = must(calloc(larger.slots, sizeof(Slot)));
    bool moved = larger.memory || ftruncate(larger.file, (off_t)(larger.slots * sizeof(Slot))) == 0;
    for (size_t at = 0; moved && at < index->slots; at++) {
        Slot slot;
        moved = read_slot(index, at, &slot) && (slot.value == 0 || store(&larger, slot));
    }
    index_close(moved ? index : &larger);
    if (moved)
        *index = larger;
    return moved;
}

bool index_put(Index *index, uint64_t key, uint64_t value) {
    return (2 * index->count < index->slots || grow(index)) && store(index, (Slot){key, value});
}

uint64_t index_get(const Index *index, uint64_t key) {
    Slot slot;
    size_t at;
    return index->slots > 0 && find_slot(index, key, &at, &slot) ? slot.value : 0;
}

void index_close(Index *index) {
    if (index->slots > 0 && !index->memory)
        close(index->file);
    free(index->memory);
    *index = (Index){0};
}
