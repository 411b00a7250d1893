/* Names, bounds, lists and clears the files of the cache folder. */
#include "engine/cache/disk_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/os/file.h"

static const struct {
    const char *name;
    uint64_t limit;
} KINDS[CACHE_KINDS] = {
    [CACHE_PACKED] = {"packed", (uint64_t)64 << 30},
    [CACHE_PREFIXES] = {"prefixes", (uint64_t)4 << 30},
    [CACHE_KERNELS] = {"kernels", (uint64_t)1 << 30},
};

static const char MAGIC[8] = "extract";

CacheLabel disk_cache_label(const char *model_path) {
    CacheLabel label = {0};
    char real[MAX_PATH_BYTES];
    const char *path = path_resolve(model_path, real);
    while (strlen(path) >= sizeof label.model || (*path & 0xC0) == 0x80)
        path++;
    memcpy(label.magic, MAGIC, sizeof MAGIC);
    memcpy(label.model, path, strlen(path) + 1);
    return label;
}

static CachePath file_path(const char *folder, CacheKind kind, const char *name) {
    CachePath path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", folder, KINDS[kind].name, name);
    return path;
}

CachePath disk_cache_folder(const char *folder, CacheKind kind) {
    return file_path(folder, kind, "");
}

CachePath disk_cache_path(const char *folder, CacheKind kind, uint64_t key, const char *extension) {
    char name[48];
    snprintf(name, sizeof name, "%016" PRIx64 ".%s", key, extension);
    return file_path(folder, kind, name);
}

int disk_cache_open(const CachePath *path) {
    int file = file_open(path->text, OPEN_READ);
    if (file >= 0)
        file_set_accessed_now(file);
    return file;
}

typedef struct {
    char name[MAX_FILE_NAME_BYTES];
    uint64_t bytes;
    int64_t used;
} Item;

static int by_last_use(const void *a, const void *b) {
    int64_t left = ((const Item *)a)->used;
    int64_t right = ((const Item *)b)->used;
    return (left > right) - (left < right);
}

/* Only files named by a key, since EXTRACT_CACHE may name a folder that holds others too. Locks
 * stay: a run may be holding one. */
static bool is_ours(const char *name) {
    enum { KEY_DIGITS = 16 };
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && name[KEY_DIGITS] == '.' &&
           strcmp(name + KEY_DIGITS, ".lock") != 0;
}

/* Fills `items`, least recently used first, and returns their count. */
static size_t list_items(const char *folder, CacheKind kind, Buffer *items) {
    buffer_truncate(items, 0);
    Arena arena = {0};
    FolderList files;
    if (!folder_list(&arena, disk_cache_folder(folder, kind).text, &files) && errno == ENOMEM)
        items->failed = true;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.names[i];
        FileInfo info;
        if (!is_ours(name) || !file_info_by_path(file_path(folder, kind, name).text, &info))
            continue;
        Item item = {.bytes = info.bytes, .used = info.accessed};
        memcpy(item.name, name, strlen(name) + 1);
        buffer_add(items, &item, sizeof item);
    }
    arena_free(&arena);
    size_t count = items->length / sizeof(Item);
    if (count > 0)
        qsort(items->data, count, sizeof(Item), by_last_use);
    return count;
}

void disk_cache_make_room(const char *folder, CacheKind kind, uint64_t bytes) {
    folder_make_parents(disk_cache_folder(folder, kind).text);
    Buffer list = {0};
    size_t count = list_items(folder, kind, &list);
    const Item *items = (const void *)list.data;
    for (size_t i = count; i-- > 0;) {
        bytes += items[i].bytes;
        if (bytes > KINDS[kind].limit)
            path_remove(file_path(folder, kind, items[i].name).text);
    }
    buffer_free(&list);
}

static CacheLabel read_label(const CachePath *path) {
    CacheLabel label = {0};
    int file = file_open(path->text, OPEN_PEEK);
    bool labelled = file >= 0 && file_read_at(file, &label, sizeof label - 1, 0) > 0 &&
                    memcmp(label.magic, MAGIC, sizeof MAGIC) == 0;
    file_close(file);
    return labelled ? label : (CacheLabel){0};
}

bool extract_cache_visit(const char *folder, bool remove,
                         void (*visit)(void *context, const ExtractCacheFile *file), void *context,
                         ExtractError *error) {
    Buffer list = {0};
    bool done = true;
    for (CacheKind kind = 0; done && kind < CACHE_KINDS; kind++) {
        for (size_t i = list_items(folder, kind, &list); done && i-- > 0;) {
            const Item *item = (const Item *)(const void *)list.data + i;
            CachePath path = file_path(folder, kind, item->name);
            CacheLabel label = read_label(&path);
            if (remove && !path_remove(path.text) && errno != ENOENT)
                done = fail(error, "cannot remove %s: %s", path.text, strerror(errno));
            else
                visit(context, &(ExtractCacheFile){KINDS[kind].name, path.text, label.model,
                                                   item->bytes, item->used});
        }
        done = done && (!list.failed || fail_memory(error));
    }
    buffer_free(&list);
    return done;
}
