/* The packed model's cache file: named after the source's path, and replaced when that changes. */
#include "engine/model/packed_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "engine/model/machine.h"

typedef struct {
    const char *folder;
    CachePath packed, partial, lock;
} CachePaths;

typedef struct {
    uint64_t identity;
    const PackOptions *options;
    Source *source;
    Buffer head;
    size_t size;
    bool is_refused; /* for what the source holds, which no other place would mend */
} Plan;

static void name_files(CachePaths *paths, const char *folder, const char *source) {
    char real[PATH_MAX];
    const char *name = realpath(source, real) ? real : source;
    uint64_t key = XXH3_64bits(name, strlen(name));
    paths->folder = folder;
    paths->packed = disk_cache_path(folder, CACHE_PACKED, key, "tiles");
    paths->partial = disk_cache_path(folder, CACHE_PACKED, key, "partial");
    paths->lock = disk_cache_path(folder, CACHE_PACKED, key, "lock");
}

/* Of a file, or with -1 of zeroed memory. NULL on failure. */
static uint8_t *map(int file, size_t size, int protection) {
    void *memory =
        mmap(NULL, size, protection, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static uint64_t whole_checksum(const PackedHeader *packed) {
    return XXH3_64bits(&packed->checksum, packed->size - offsetof(PackedHeader, checksum));
}

static void seal(int file, int64_t time) {
    futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = time}});
}

/* Reading all the weights takes seconds, so it is done only for a file that was written to. */
static bool is_intact(int file, const struct stat *status, const PackedHeader *packed) {
    if (status->st_mtime == packed->sealed)
        return true;
    if (whole_checksum(packed) != packed->whole_checksum)
        return false;
    seal(file, packed->sealed);
    return true;
}

static const PackedHeader *map_if_current(const CachePath *path, uint64_t identity, int *kept) {
    int file = disk_cache_open(path);
    if (file < 0)
        return NULL;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = map(file, size, PROT_READ);
    if (bytes && !(packed_matches(bytes, size, identity) && is_intact(file, &status, bytes))) {
        munmap(bytes, size);
        bytes = NULL;
    }
    if (bytes)
        *kept = file;
    else
        close(file);
    return bytes;
}

/* Returns the locked file, or -1. */
static int lock_entry(const CachePaths *paths) {
    disk_cache_make_room(paths->folder, CACHE_PACKED, 0);
    int lock = open(paths->lock.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

static bool fill_file(Plan *plan, int file, Error *error) {
    /* A full disk must be an error here, not a signal while packing. */
    errno = posix_fallocate(file, 0, (off_t)plan->size);
    void *out = errno == 0 ? map(file, plan->size, PROT_READ | PROT_WRITE) : NULL;
    if (!out)
        return fail(error, "%s", strerror(errno));
    /* In the past, and a time that every file system can hold. */
    int64_t sealed = time(NULL) / 2 * 2 - 2;
    bool filled = packed_fill(plan->source, &plan->head, plan->options, out, error);
    plan->is_refused = !filled;
    if (filled) {
        PackedHeader *packed = out;
        packed->sealed = sealed;
        packed->whole_checksum = whole_checksum(packed);
    }
    munmap(out, plan->size);
    if (filled && fdatasync(file) != 0)
        return fail(error, "%s", strerror(errno));
    seal(file, sealed);
    return filled;
}

static bool store(Plan *plan, const CachePaths *paths, Error *error) {
    unlink(paths->packed.text);
    unlink(paths->partial.text);
    disk_cache_make_room(paths->folder, CACHE_PACKED, plan->size);
    int file = open(paths->partial.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return fail(error, "%s", strerror(errno));
    bool stored =
        fill_file(plan, file, error) && (rename(paths->partial.text, paths->packed.text) == 0 ||
                                         fail(error, "%s", strerror(errno)));
    if (!stored)
        unlink(paths->partial.text);
    close(file);
    return stored;
}

static const PackedHeader *pack_to_cache(Plan *plan, const CachePaths *paths, int *file,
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
        close(lock);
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

static const PackedHeader *pack_to_memory(const Plan *plan, Error *error) {
    size_t memory = plan->options->memory ? plan->options->memory : machine_memory();
    void *out = plan->size < memory ? map(-1, plan->size, PROT_READ | PROT_WRITE) : NULL;
    if (!out) {
        error_set(error,
                  "without a cache file the model needs %zu MiB of memory; let EXTRACT_CACHE name "
                  "a writable folder with that much room",
                  plan->size >> 20);
    } else if (!packed_fill(plan->source, &plan->head, plan->options, out, error)) {
        munmap(out, plan->size);
        return NULL;
    }
    return out;
}

const PackedHeader *packed_load(const char *path, const char *folder, const PackOptions *options,
                                int *file, Error *notice, Error *error) {
    Plan plan = {.options = options};
    *file = -1;
    if (!source_identity(path, &plan.identity, error))
        return NULL;
    plan.identity += options->keep_floats;
    CachePaths paths;
    const PackedHeader *packed = NULL;
    if (folder) {
        name_files(&paths, folder, path);
        packed = map_if_current(&paths.packed, plan.identity, file);
        if (packed)
            return packed;
    }
    plan.source = source_open(path, error);
    if (!plan.source)
        return NULL;
    if (packed_check_mtp(plan.source, options, notice, error) &&
        packed_plan(plan.source, plan.identity, options, &plan.head, error)) {
        PackedHeader *head = (void *)plan.head.data;
        head->label = disk_cache_label(path);
        plan.size = head->size;
        packed = folder ? pack_to_cache(&plan, &paths, file, notice) : NULL;
        if (plan.is_refused)
            *error = *notice;
        else if (!packed)
            packed = pack_to_memory(&plan, error);
    }
    buffer_free(&plan.head);
    source_close(plan.source);
    return packed;
}

void packed_unload(const PackedHeader *packed, int file) {
    if (file >= 0)
        close(file);
    if (packed)
        munmap((void *)packed, packed->size);
}
