/* Tells builds of the engine apart, for caches that hold the results of its arithmetic. */
#ifndef ENGINE_CACHE_BUILD_ID_H
#define ENGINE_CACHE_BUILD_ID_H

#include <stdint.h>

uint64_t build_id(void);

#endif
