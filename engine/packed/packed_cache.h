/* Loads the packed model: mapped from the cache folder, and packed first if need be. */
#ifndef ENGINE_PACKED_PACKED_CACHE_H
#define ENGINE_PACKED_PACKED_CACHE_H

#include "engine/packed/packed.h"

/* With no `folder`, or one that cannot be written, it is packed into memory; in the second
 * case `notice` says why. Runs that start together pack once: the others wait. `file` is
 * the open file that is mapped, or -1. */
const PackedHeader *packed_load(const char *path, const char *folder, const PackOptions *options,
                                int *file, Error *notice, Error *error);
/* Accepts NULL. */
void packed_unload(const PackedHeader *packed, int file);

#endif
