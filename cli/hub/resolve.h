/* Finds models on this machine. Paths live in the arena; NULL comes with a message. */
#ifndef CLI_HUB_RESOLVE_H
#define CLI_HUB_RESOLVE_H

#include "base/arena.h"
#include "base/error.h"
#include "cli/hub/name.h"

const char *find_pulled_model(Arena *arena, const HubName *name, Error *error);
const char *find_default_model(Arena *arena, Error *error);

#endif
