/* The packed model's cache file: named after the source's path, and replaced when that changes. */
#include "engine/packed/packed_cache.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/os/pages.h"

typedef struct {
    const char *folder;
    CachePath packed, partial, lock;
} CachePaths;

static void name_files(CachePaths *paths, const char *folder, const char *source, bool is_tower) {
    char real[MAX_PATH_BYTES];
    const char *name = path_resolve(source, real);
    uint64_t key = XXH3_64bits(name, strlen(name)) + is_tower;
    paths->folder = folder;
    paths->packed = disk_cache_path(folder, CACHE_PACKED, key, "tiles");
    paths->partial = disk_cache_path(folder, CACHE_PACKED, key, "partial");
    paths->lock = disk_cache_path(folder, CACHE_PACKED, key, "lock");
}

static uint64_t whole_checksum(const PackedHeader *packed) {
    return XXH3_64bits(&packed->checksum, packed->size - offsetof(PackedHeader, checksum));
}

/* Reading all the weights takes seconds, so it is done only for a file that was written to. */
static bool is_intact(int file, const FileInfo *info, const PackedHeader *packed) {
    if (info->modified == packed->modified)
        return true;
    if (whole_checksum(packed) != packed->whole_checksum)
        return false;
    file_set_modified(file, packed->modified);
    return true;
}

static const PackedHeader *map_if_current(const CachePath *path, uint64_t identity, int *kept) {
    int file = disk_cache_open(path);
    if (file < 0)
        return NULL;
    FileInfo info;
    size_t size = file_info(file, &info) ? info.bytes : 0;
    void *bytes = pages_map_file(file, size, PAGES_SHARED | PAGES_HUGE);
    if (bytes && !(packed_matches(bytes, size, identity) && is_intact(file, &info, bytes))) {
        pages_free(bytes, size);
        bytes = NULL;
    }
    if (bytes)
        *kept = file;
    else
        file_close(file);
    return bytes;
}

/* Returns the locked file, or -1. */
static int lock_entry(const CachePaths *paths) {
    disk_cache_make_room(paths->folder, CACHE_PACKED, 0);
    int lock = file_open(paths->lock.text, OPEN_UPDATE);
    if (lock >= 0 && !file_lock(lock, true)) {
        file_close(lock);
        return -1;
    }
    return lock;
}

static bool fill_file(PackPlan *plan, int file, Error *error) {
    /* A full disk must be an error here, not a signal while packing. */
    void *out = file_allocate(file, plan->size)
                    ? pages_map_file(file, plan->size, PAGES_SHARED | PAGES_WRITABLE | PAGES_HUGE)
                    : NULL;
    if (!out)
        return fail(error, "%s", strerror(errno));
    /* In the past, and a time that every file system can hold. */
    int64_t modified = clock_unix_seconds() / 2 * 2 - 2;
    bool filled = plan->fill(plan->source, &plan->head, plan->options, out, error);
    plan->is_refused = !filled;
    if (filled) {
        PackedHeader *packed = out;
        packed->modified = modified;
        packed->whole_checksum = whole_checksum(packed);
    }
    pages_free(out, plan->size);
    if (filled && !file_sync(file))
        return fail(error, "%s", strerror(errno));
    file_set_modified(file, modified);
    return filled;
}

static bool store(PackPlan *plan, const CachePaths *paths, Error *error) {
    path_remove(paths->packed.text);
    path_remove(paths->partial.text);
    disk_cache_make_room(paths->folder, CACHE_PACKED, plan->size);
    int file = file_open(paths->partial.text, OPEN_UPDATE);
    if (file < 0)
        return fail(error, "%s", strerror(errno));
    bool stored =
        fill_file(plan, file, error) && (path_rename(paths->partial.text, paths->packed.text) ||
                                         fail(error, "%s", strerror(errno)));
    if (!stored)
        path_remove(paths->partial.text);
    file_close(file);
    return stored;
}

static const PackedHeader *pack_to_cache(PackPlan *plan, const CachePaths *paths, int *file,
                                         Error *notice) {
    Error cause = {.message = "it changed while it was read"};
    const PackedHeader *packed = NULL;
    int lock = lock_entry(paths);
    if (lock < 0) {
        error_set(&cause, "%s", strerror(errno));
    } else {
        packed = map_if_current(&paths->packed, plan->identity, file);
        if (!packed && store(plan, paths, &cause))
            packed = map_if_current(&paths->packed, plan->identity, file);
        file_close(lock);
    }
    if (plan->is_refused)
        *notice = cause;
    else if (!packed)
        error_set(notice,
                  "cannot keep the packed model (%zu MiB) in %s: %s; every start packs it again "
                  "until EXTRACT_CACHE names a writable folder with room",
                  (plan->size >> 20) + 1, paths->folder, cause.message);
    return packed;
}

static const PackedHeader *pack_to_memory(const PackPlan *plan, Error *error) {
    size_t memory = plan->options->memory ? plan->options->memory : machine_memory();
    void *out = plan->size < memory ? pages_alloc(plan->size) : NULL;
    if (!out) {
        error_set(error,
                  "without a cache file the model needs %zu MiB of memory; let EXTRACT_CACHE name "
                  "a writable folder with that much room",
                  plan->size >> 20);
    } else if (!plan->fill(plan->source, &plan->head, plan->options, out, error)) {
        pages_free(out, plan->size);
        return NULL;
    }
    return out;
}

const PackedHeader *packed_load_planned(PackPlan *plan, const char *path, const char *folder,
                                        int *file, Error *notice, Error *error) {
    PackedHeader *head = (void *)plan->head.data;
    head->label = disk_cache_label(path);
    plan->size = head->size;
    const PackedHeader *packed = NULL;
    if (folder) {
        CachePaths paths;
        name_files(&paths, folder, path, plan->is_tower);
        packed = map_if_current(&paths.packed, plan->identity, file);
        packed = packed ? packed : pack_to_cache(plan, &paths, file, notice);
    }
    if (plan->is_refused)
        *error = *notice;
    return packed || plan->is_refused ? packed : pack_to_memory(plan, error);
}

static bool fill_model(const void *source, const Buffer *head, const PackOptions *options,
                       uint8_t *out, Error *error) {
    return packed_fill(source, head, options, out, error);
}

const PackedHeader *packed_load(const char *path, const char *folder, const PackOptions *options,
                                int *file, Error *notice, Error *error) {
    PackPlan plan = {.options = options, .fill = fill_model};
    *file = -1;
    if (!source_identity(path, &plan.identity, error))
        return NULL;
    plan.identity += options->keep_floats + 2 * options->is_drafter;
    CachePaths paths;
    const PackedHeader *packed = NULL;
    if (folder) {
        name_files(&paths, folder, path, false);
        packed = map_if_current(&paths.packed, plan.identity, file);
        if (packed)
            return packed;
    }
    Source *source = (options->is_drafter ? source_open_drafter : source_open)(path, error);
    if (!source)
        return NULL;
    plan.source = source;
    if (packed_check_mtp(source, options, notice, error) &&
        packed_plan(source, plan.identity, options, &plan.head, error))
        packed = packed_load_planned(&plan, path, folder, file, notice, error);
    buffer_free(&plan.head);
    source_close(source);
    return packed;
}

void packed_unload(const PackedHeader *packed, int file) {
    file_close(file);
    if (packed)
        pages_free(packed, packed->size);
}
