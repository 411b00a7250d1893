/* The on-disk cache: one size-limited folder for each kind of entry. All can be made again. */
#ifndef ENGINE_CACHE_DISK_CACHE_H
#define ENGINE_CACHE_DISK_CACHE_H

#include <stdint.h>

#include "base/os/path.h"
#include "engine/public.h"

typedef enum { CACHE_PACKED, CACHE_PREFIXES, CACHE_KERNELS, CACHE_KINDS } CacheKind;

typedef struct {
    char text[MAX_PATH_BYTES + 64];
} CachePath;

/* How the files of a model start, so that they can be listed. */
typedef struct {
    char magic[8];
    char model[248]; /* its path, or the end of that */
} CacheLabel;

CacheLabel disk_cache_label(const char *model_path);

CachePath disk_cache_folder(const char *folder, CacheKind kind);
CachePath disk_cache_path(const char *folder, CacheKind kind, uint64_t key, const char *extension);
/* Opens a file for reading, and marks it as just used. -1 on failure. */
int disk_cache_open(const CachePath *path);
/* Makes the kind's folder, private to the user, and removes its least recently used files until
 * `bytes` more fit within its limit or it is empty. */
void disk_cache_make_room(const char *folder, CacheKind kind, uint64_t bytes);

#endif
