/* Loads the packed model: mapped from the cache folder, and packed first if need be. */
#ifndef ENGINE_PACKED_PACKED_CACHE_H
#define ENGINE_PACKED_PACKED_CACHE_H

#include "engine/packed/packed.h"

/* With no `folder`, or one that cannot be written, it is packed into memory; in the second
 * case `notice` says why. Runs that start together pack once: the others wait. `file` is
 * the open file that is mapped, or -1. */
const PackedHeader *packed_load(const char *path, const char *folder, const PackOptions *options,
                                int *file, Error *notice, Error *error);

/* What packed_load is made of, for a vision tower. The caller fills in the first part. */
typedef struct {
    uint64_t identity;
    const PackOptions *options;
    const void *source;
    /* As packed_fill. */
    bool (*fill)(const void *source, const Buffer *head, const PackOptions *options, uint8_t *out,
                 Error *error);
    Buffer head;
    bool is_tower;

    size_t size;
    bool is_refused; /* the source is at fault, so packing into memory would fail too */
} PackPlan;

const PackedHeader *packed_load_planned(PackPlan *plan, const char *path, const char *folder,
                                        int *file, Error *notice, Error *error);

/* Accepts NULL. */
void packed_unload(const PackedHeader *packed, int file);

#endif
