/* What a repository holds, from the hub's API. */
#ifndef CLI_HUB_LISTING_H
#define CLI_HUB_LISTING_H

#include "base/arena.h"
#include "cli/hub/choose.h"
#include "cli/hub/http.h"

typedef struct {
    char commit[COMMIT_DIGITS + 1];
    RepoFile *files; /* in the arena; those with unsafe paths are left out */
    size_t count;
    bool takes_images; /* by the hub's description of the model */
} Listing;

HttpOutcome listing_fetch(Http *http, Arena *arena, const HubName *name, Listing *listing,
                          Error *error);

#endif
