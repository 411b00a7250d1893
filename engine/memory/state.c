/* Pages and slots of sequences. */
#include "engine/memory/state.h"

#include "engine/model/allocate.h"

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

void *pool_allocate(PagePool *pool, size_t bytes) {
    if (pool->reclaim && pool->bytes + bytes > pool->limit)
        pool->reclaim(pool->reclaim_context);
    uint8_t *memory = model_alloc(pool->model, bytes);
    pool->bytes += memory ? bytes : 0;
    return memory;
}

void pool_release(PagePool *pool, void *memory, size_t bytes) {
    model_release(pool->model, memory, bytes);
    pool->bytes -= memory ? bytes : 0;
}

static uint8_t *take_page(PagePool *pool) {
    if (pool->pages.length > 0)
        return pop_page(&pool->pages);
    /* So that giving a page back cannot fail. */
    if (!buffer_reserve(&pool->pages, (pool->page_count + 1) * sizeof(uint8_t *))) {
        pool->pages.failed = false; /* it still has room for the pages in use */
        return NULL;
    }
    uint8_t *page = pool_allocate(pool, pool->model->page_bytes);
    pool->page_count += page != NULL;
    return page;
}

bool state_reserve(PagePool *pool, State *state, size_t tokens) {
    const Model *model = pool->model;
    if (model->slot_bytes > 0 && !state->slot) {
        state->slot = pool_allocate(pool, model->slot_bytes);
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
    Backend *b = model->backend;
    size_t whole = model->page_bytes > 0 ? prefix->position / PAGE_TOKENS : 0;
    if (!buffer_add(&state->pages, prefix->pages.data, whole * sizeof(uint8_t *)))
        return false;
    state->shared_pages = whole;
    state->position = prefix->position;
    if (!state_reserve(pool, state, prefix->position))
        return false;
    if (page_count(&state->pages) > whole)
        b->ops->copy(b, page_at(&state->pages, whole), page_at(&prefix->pages, whole),
                     model->page_bytes);
    if (prefix->slot)
        b->ops->copy(b, state->slot, prefix->slot, model->slot_bytes);
    return true;
}

void state_accept_drafts(State *state, size_t drafts, size_t accepted) {
    state->position -= drafts - accepted;
    state->accepted = accepted;
}

bool state_checkpoint(PagePool *pool, State *state) {
    const Model *model = pool->model;
    if (state->slot) {
        state->checkpoint_slot = pool_allocate(pool, model->slot_bytes);
        if (!state->checkpoint_slot)
            return false;
        model->backend->ops->copy(model->backend, state->checkpoint_slot, state->slot,
                                  model->slot_bytes);
    }
    state->checkpoint = state->position;
    return true;
}

static void drop_checkpoint(PagePool *pool, State *state) {
    if (state->checkpoint_slot)
        pool_release(pool, state->checkpoint_slot, pool->model->slot_bytes);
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
    pool_release(pool, state->slot, pool->model->slot_bytes);
    state->slot = NULL;
}

void pool_trim(PagePool *pool) {
    for (; pool->pages.length > 0; pool->page_count--)
        pool_release(pool, pop_page(&pool->pages), pool->model->page_bytes);
}

void pool_free(PagePool *pool) {
    pool_trim(pool);
    buffer_free(&pool->pages);
}

size_t state_bytes(const Model *model, size_t tokens) {
    return model->slot_bytes + (tokens + PAGE_TOKENS - 1) / PAGE_TOKENS * model->page_bytes;
}
