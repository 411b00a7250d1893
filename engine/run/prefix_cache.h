/* A prefix's state on disk, so that a new process starts with the document. */
#ifndef ENGINE_RUN_PREFIX_CACHE_H
#define ENGINE_RUN_PREFIX_CACHE_H

#include "engine/memory/state.h"

/* Fills an empty state with that after `tokens`, if the model's cache folder holds it whole. */
bool prefix_cache_load(PagePool *pool, State *state, const Buffer *tokens);
/* Stores the state after `tokens`, if there is a cache folder and it takes the file. */
void prefix_cache_store(const Model *model, const State *state, const Buffer *tokens);

#endif
