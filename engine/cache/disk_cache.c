/* Names, bounds, lists and clears the files of the cache folder. */
#include "engine/cache/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

static const struct {
    const char *name;
    uint64_t limit;
} SHELF_TABLE[CACHE_KINDS] = {
    [CACHE_PACKED] = {"packed", (uint64_t)64 << 30},
    [CACHE_PREFIXES] = {"prefixes", (uint64_t)4 << 30},
    [CACHE_KERNELS] = {"kernels", (uint64_t)1 << 30},
};

static const char MAGIC[8] = "extract";

CacheLabel disk_cache_label(const char *model_path) {
    CacheLabel label = {0};
    char real[PATH_MAX];
    const char *path = realpath(model_path, real) ? real : model_path;
    while (strlen(path) >= sizeof label.model || (*path & 0xC0) == 0x80)
        path++;
    memcpy(label.magic, MAGIC, sizeof MAGIC);
    memcpy(label.model, path, strlen(path) + 1);
    return label;
}

static CachePath file_path(const char *folder, CacheKind shelf, const char *name) {
    CachePath path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", folder, SHELF_TABLE[shelf].name, name);
    return path;
}

CachePath disk_cache_folder(const char *folder, CacheKind shelf) {
    return file_path(folder, shelf, "");
}

CachePath disk_cache_path(const char *folder, CacheKind shelf, uint64_t key,
                          const char *extension) {
    char name[48];
    snprintf(name, sizeof name, "%016" PRIx64 ".%s", key, extension);
    return file_path(folder, shelf, name);
}

int disk_cache_open(const CachePath *path) {
    int file = open(path->text, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        futimens(file, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return file;
}

typedef struct {
    char name[NAME_MAX + 1];
    uint64_t bytes;
    time_t used;
} Item;

static int by_last_use(const void *a, const void *b) {
    time_t left = ((const Item *)a)->used;
    time_t right = ((const Item *)b)->used;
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
static size_t list_items(const char *folder, CacheKind shelf, Buffer *items) {
    buffer_truncate(items, 0);
    DIR *files = opendir(disk_cache_folder(folder, shelf).text);
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        struct stat status;
        if (!is_ours(entry->d_name) || fstatat(dirfd(files), entry->d_name, &status, 0) != 0)
            continue;
        Item item = {.bytes = (uint64_t)status.st_size, .used = status.st_atime};
        memcpy(item.name, entry->d_name, strlen(entry->d_name) + 1);
        buffer_add(items, &item, sizeof item);
    }
    if (files)
        closedir(files);
    size_t count = items->length / sizeof(Item);
    if (count > 0)
        qsort(items->data, count, sizeof(Item), by_last_use);
    return count;
}

void disk_cache_make_room(const char *folder, CacheKind shelf, uint64_t bytes) {
    CachePath path = disk_cache_folder(folder, shelf);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
    Buffer list = {0};
    size_t count = list_items(folder, shelf, &list);
    const Item *items = (const void *)list.data;
    for (size_t i = count; i-- > 0;) {
        bytes += items[i].bytes;
        if (bytes > SHELF_TABLE[shelf].limit)
            unlink(file_path(folder, shelf, items[i].name).text);
    }
    buffer_free(&list);
}

static CacheLabel read_label(const CachePath *path) {
    CacheLabel label = {0};
    int file = open(path->text, O_RDONLY | O_CLOEXEC | O_NOATIME);
    bool labelled = file >= 0 && read(file, &label, sizeof label - 1) > 0 &&
                    memcmp(label.magic, MAGIC, sizeof MAGIC) == 0;
    if (file >= 0)
        close(file);
    return labelled ? label : (CacheLabel){0};
}

bool extract_cache_visit(const char *folder, bool remove,
                         void (*visit)(void *context, const ExtractCacheFile *file), void *context,
                         ExtractError *error) {
    Buffer list = {0};
    bool done = true;
    for (CacheKind shelf = 0; done && shelf < CACHE_KINDS; shelf++) {
        for (size_t i = list_items(folder, shelf, &list); done && i-- > 0;) {
            const Item *item = (const Item *)(const void *)list.data + i;
            CachePath path = file_path(folder, shelf, item->name);
            CacheLabel label = read_label(&path);
            if (remove && unlink(path.text) != 0 && errno != ENOENT)
                done = fail(error, "cannot remove %s: %s", path.text, strerror(errno));
            else
                visit(context, &(ExtractCacheFile){SHELF_TABLE[shelf].name, path.text, label.model,
                                                   item->bytes, item->used});
        }
        done = done && (!list.failed || fail_memory(error));
    }
    buffer_free(&list);
    return done;
}
