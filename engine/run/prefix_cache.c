/* The file is a Header, the pages and the slot, all in the back end's own layout. */
#include "engine/run/prefix_cache.h"

#include <string.h>
#include <xxhash.h>

#include "base/os/build_id.h"
#include "base/os/file.h"
#include "base/os/pages.h"
#include "engine/model/state_memory.h"

/* A larger file would evict too many others from the cache folder. */
static const size_t MAX_BYTES = (size_t)2 << 30;

typedef struct {
    CacheLabel label;
    uint64_t checksum; /* of the parts in turn, starting from the key */
} Header;

/* Covers all that a state's bits depend on. The build stands for the version of this format. */
static uint64_t key_of(const Model *model, const Buffer *tokens) {
    uint64_t key = XXH3_64bits_withSeed(tokens->data, tokens->length, model->packed->checksum);
    for (const Model *stage = model; stage; stage = stage->earlier) {
        const char *names[] = {stage->backend->device, stage->backend->kernels};
        for (size_t i = 0; i < 2; i++)
            key = XXH3_64bits_withSeed(names[i], strlen(names[i]), key + model_first_layer(stage));
    }
    key += model->drafter ? model->drafter->model.packed->checksum : 0;
    return (key + model->byte_cache) ^ build_id();
}

typedef struct {
    uint8_t *memory;
    size_t bytes;
    StateKind kind;
} Part;

/* The pages and then the slot; past them, no bytes. */
static Part part_at(const Model *model, const State *state, size_t index) {
    size_t pages = state->pages.length / sizeof(uint8_t *);
    if (index < pages)
        return (Part){((uint8_t **)(void *)state->pages.data)[index], model->page_bytes,
                      STATE_PAGE};
    return (Part){state->slot, index == pages ? model->slot_bytes : 0, STATE_SLOT};
}

static bool restore(const Model *model, const State *state, const Header *header, uint64_t sum) {
    const uint8_t *from = (const uint8_t *)(header + 1);
    Part part;
    for (size_t i = 0; (part = part_at(model, state, i)).bytes > 0; i++, from += part.bytes)
        sum = XXH3_64bits_withSeed(from, part.bytes, sum);
    if (sum != header->checksum)
        return false;
    from = (const uint8_t *)(header + 1);
    for (size_t i = 0; (part = part_at(model, state, i)).bytes > 0; i++, from += part.bytes)
        model_write_state(model, part.memory, from, part.kind);
    return true;
}

bool prefix_cache_load(PagePool *pool, State *state, const Buffer *tokens) {
    const Model *model = pool->model;
    if (!model->cache_dir)
        return false;
    uint64_t key = key_of(model, tokens);
    CachePath path = disk_cache_path(model->cache_dir, CACHE_PREFIXES, key, "state");
    int file = disk_cache_open(&path);
    if (file < 0)
        return false;
    size_t count = tokens->length / sizeof(Token);
    size_t size = sizeof(Header) + state_bytes(model, count);
    FileInfo info;
    bool whole = file_info(file, &info) && info.bytes == size;
    const void *bytes = whole ? pages_map_file(file, size, PAGES_SHARED | PAGES_PRELOAD) : NULL;
    file_close(file);
    if (!bytes)
        return false;
    bool loaded = state_reserve(pool, state, count) && restore(model, state, bytes, key);
    pages_free(bytes, size);
    if (loaded)
        state->position = count;
    return loaded;
}

static bool write_parts(int file, const Model *model, const State *state, uint64_t key) {
    Header header = {model->packed->label, key};
    size_t at = sizeof header;
    Part part;
    for (size_t i = 0; (part = part_at(model, state, i)).bytes > 0; i++, at += part.bytes) {
        const void *bytes = model_read_state(model, part.memory, part.kind);
        if (!bytes)
            return false;
        header.checksum = XXH3_64bits_withSeed(bytes, part.bytes, header.checksum);
        if (!file_write_at(file, bytes, part.bytes, at))
            return false;
    }
    return file_write_at(file, &header, sizeof header, 0);
}

/* No sync: the checksum catches what a crash leaves. */
void prefix_cache_store(const Model *model, const State *state, const Buffer *tokens) {
    size_t bytes = state_bytes(model, state->position);
    if (!model->cache_dir || bytes > MAX_BYTES)
        return;
    uint64_t key = key_of(model, tokens);
    disk_cache_make_room(model->cache_dir, CACHE_PREFIXES, bytes);
    CachePath partial = disk_cache_path(model->cache_dir, CACHE_PREFIXES, key, "XXXXXX");
    int file = file_create_unique(partial.text);
    if (file < 0)
        return;
    bool written = write_parts(file, model, state, key);
    CachePath path = disk_cache_path(model->cache_dir, CACHE_PREFIXES, key, "state");
    if (!file_close(file) || !written || !path_rename(partial.text, path.text))
        path_remove(partial.text);
}
