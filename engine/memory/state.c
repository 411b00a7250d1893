/* Pages and slots of sequences. */
#include "engine/memory/state.h"

#include "engine/model/allocate.h"
#include "engine/model/state_memory.h"

static size_t page_count(const Buffer *pages) {
    return pages->length / sizeof(uint8_t *);
}

static uint8_t *page_at(const Buffer *pages, size_t index) {
    return ((uint8_t **)(void *)pages->data)[index];
}

static uint8_t *pop_page(Buffer *pages) {
    uint8_t *page = page_at(pages, page_count(pages) - 1);
    buffer_truncate(pages, pages->length - sizeof page);
    return page;
}

static void make_room(const PagePool *pool, size_t bytes) {
    if (pool->reclaim && pool->bytes + bytes > pool->limit)
        pool->reclaim(pool->reclaim_context);
}

void *pool_allocate(PagePool *pool, size_t bytes) {
    make_room(pool, model_charge(pool->model, bytes));
    uint8_t *memory = model_alloc(pool->model, bytes);
    pool->bytes += memory ? model_charge(pool->model, bytes) : 0;
    return memory;
}

void pool_release(PagePool *pool, void *memory, size_t bytes) {
    model_release(pool->model, memory, bytes);
    pool->bytes -= memory ? model_charge(pool->model, bytes) : 0;
}

static uint8_t *allocate_state(PagePool *pool, StateKind kind) {
    make_room(pool, model_state_bytes(pool->model, kind));
    uint8_t *memory = model_alloc_state(pool->model, kind);
    pool->bytes += memory ? model_state_bytes(pool->model, kind) : 0;
    return memory;
}

static void release_state(PagePool *pool, uint8_t *memory, StateKind kind) {
    model_release_state(pool->model, memory, kind);
    pool->bytes -= memory ? model_state_bytes(pool->model, kind) : 0;
}

static uint8_t *take_page(PagePool *pool) {
    if (pool->pages.length > 0)
        return pop_page(&pool->pages);
    /* So that giving a page back cannot fail. */
    if (!buffer_reserve(&pool->pages, (pool->page_count + 1) * sizeof(uint8_t *))) {
        pool->pages.failed = false; /* it still has room for the pages in use */
        return NULL;
    }
    uint8_t *page = allocate_state(pool, STATE_PAGE);
    pool->page_count += page != NULL;
    return page;
}

bool state_reserve(PagePool *pool, State *state, size_t tokens) {
    const Model *model = pool->model;
    if (model->slot_bytes > 0 && !state->slot) {
        state->slot = allocate_state(pool, STATE_SLOT);
        if (!state->slot)
            return false;
    }
    while (model->page_bytes > 0 && page_count(&state->pages) * PAGE_TOKENS < tokens) {
        uint8_t *page = buffer_reserve(&state->pages, sizeof page) ? take_page(pool) : NULL;
        if (!page)
            return false;
        buffer_add(&state->pages, &page, sizeof page);
    }
    return true;
}

bool state_fork(PagePool *pool, State *state, const State *prefix) {
    const Model *model = pool->model;
    size_t whole = model->page_bytes > 0 ? prefix->position / PAGE_TOKENS : 0;
    if (!buffer_add(&state->pages, prefix->pages.data, whole * sizeof(uint8_t *)))
        return false;
    state->shared_pages = whole;
    state->position = prefix->position;
    if (!state_reserve(pool, state, prefix->position))
        return false;
    if (page_count(&state->pages) > whole)
        model_copy_state(model, page_at(&state->pages, whole), page_at(&prefix->pages, whole),
                         STATE_PAGE);
    if (prefix->slot)
        model_copy_state(model, state->slot, prefix->slot, STATE_SLOT);
    return true;
}

void state_accept_drafts(State *state, size_t drafts, size_t accepted) {
    state->position -= drafts - accepted;
    state->accepted = accepted;
}

bool state_checkpoint(PagePool *pool, State *state) {
    const Model *model = pool->model;
    if (state->slot) {
        state->checkpoint_slot = allocate_state(pool, STATE_SLOT);
        if (!state->checkpoint_slot)
            return false;
        model_copy_state(model, state->checkpoint_slot, state->slot, STATE_SLOT);
    }
    state->checkpoint = state->position;
    return true;
}

static void drop_checkpoint(PagePool *pool, State *state) {
    if (state->checkpoint_slot)
        release_state(pool, state->checkpoint_slot, STATE_SLOT);
    state->checkpoint_slot = NULL;
    state->checkpoint = 0;
}

void state_rewind(PagePool *pool, State *state) {
    uint8_t *later = state->slot;
    state->slot = state->checkpoint_slot;
    state->checkpoint_slot = later;
    state->position = state->checkpoint;
    state->accepted = 0;
    drop_checkpoint(pool, state);
}

void state_clear(PagePool *pool, State *state) {
    drop_checkpoint(pool, state);
    state->rope_lag = 0;
    while (page_count(&state->pages) > state->shared_pages) {
        uint8_t *page = pop_page(&state->pages);
        buffer_add(&pool->pages, &page, sizeof page);
    }
    buffer_truncate(&state->pages, 0);
    state->shared_pages = 0;
    state->position = state->accepted = 0;
}

void state_free(PagePool *pool, State *state) {
    state_clear(pool, state);
    buffer_free(&state->pages);
    release_state(pool, state->slot, STATE_SLOT);
    state->slot = NULL;
}

void pool_trim(PagePool *pool) {
    for (; pool->pages.length > 0; pool->page_count--)
        release_state(pool, pop_page(&pool->pages), STATE_PAGE);
}

void pool_free(PagePool *pool) {
    pool_trim(pool);
    buffer_free(&pool->pages);
}

size_t state_bytes(const Model *model, size_t tokens) {
    return model->slot_bytes + (tokens + PAGE_TOKENS - 1) / PAGE_TOKENS * model->page_bytes;
}
