/* A sequence's KV cache: pages of keys and values, and a recurrent slot. */
#ifndef ENGINE_MEMORY_STATE_H
#define ENGINE_MEMORY_STATE_H

#include "engine/model/model.h"

/* Device memory, allocated as sequences grow and kept for the next ones. Starts as {model}. */
typedef struct {
    const Model *model;
    Buffer pages; /* uint8_t *: the free ones, with room for all */
    size_t page_count;
    size_t bytes, limit;            /* of its pages and of its states' slots */
    void (*reclaim)(void *context); /* NULL, or called before the limit would be exceeded */
    void *reclaim_context;
} PagePool;

/* Starts as {0}, an empty sequence. */
typedef struct {
    size_t position;
    Buffer pages;        /* uint8_t * */
    size_t shared_pages; /* leading pages that belong to a prefix */
    uint8_t *slot;
    size_t accepted;          /* drafts within `position` that the slot has yet to take in */
    size_t checkpoint;        /* the position that state_rewind returns to, or 0 */
    uint8_t *checkpoint_slot; /* the slot as it was there */
    size_t rope_lag; /* Qwen's images take fewer RoPE positions than tokens, by this many */
} State;

/* Other device memory that counts with the states. NULL without memory. */
void *pool_allocate(PagePool *pool, size_t bytes);
void pool_release(PagePool *pool, void *memory, size_t bytes);

/* Makes room up to `tokens` in all. False without memory. */
bool state_reserve(PagePool *pool, State *state, size_t tokens);
/* Makes an empty state continue from `prefix`, which must stay unchanged while it does. */
bool state_fork(PagePool *pool, State *state, const State *prefix);
/* After a step that ended in drafts: keeps the first `accepted` of them. */
void state_accept_drafts(State *state, size_t drafts, size_t accepted);
/* Makes the present position the checkpoint. No drafts are pending. False without memory. */
bool state_checkpoint(PagePool *pool, State *state);
/* Returns to the checkpoint, which is then gone. */
void state_rewind(PagePool *pool, State *state);
/* Empties the state, and returns its pages to the pool. It keeps its slot. */
void state_clear(PagePool *pool, State *state);
void state_free(PagePool *pool, State *state);
/* Releases the free pages. */
void pool_trim(PagePool *pool);
/* After every state has been freed. */
void pool_free(PagePool *pool);

/* The memory that a sequence of this many tokens takes. */
size_t state_bytes(const Model *model, size_t tokens);

#endif
