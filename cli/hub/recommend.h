/* Which model suits this machine. */
#ifndef CLI_HUB_RECOMMEND_H
#define CLI_HUB_RECOMMEND_H

#include "base/buffer.h"
#include "base/error.h"

/* Returns the hub name of the most accurate model that fits, or of the smallest, and appends a
 * sentence that says why. `device` and `memory` are as in ExtractModelOptions. NULL if the devices
 * cannot be listed. */
const char *hub_recommend(const char *device, size_t memory, Buffer *reason, Error *error);

#endif
