/* Tells builds of the engine apart, for caches that hold the results of its arithmetic. */
#ifndef BASE_OS_BUILD_ID_H
#define BASE_OS_BUILD_ID_H

#include <stdint.h>

uint64_t build_id(void);

#endif
