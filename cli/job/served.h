/* The model behind --server. */
#ifndef CLI_JOB_SERVED_H
#define CLI_JOB_SERVED_H

#include "cli/options.h"
#include "extraction/extract.h"

typedef struct {
    const char *name, *kv_cache;
    const char *profile_hash; /* of the server's own profile, or NULL */
    ExtractModelInfo info;
    uint64_t fingerprint;
} ServedModel;

/* Asks the server. Fails if the options name another model than the one that it runs. The texts
 * live in the arena. */
bool served_model_find(const Options *options, Arena *arena, ServedModel *served, Error *error);

#endif
