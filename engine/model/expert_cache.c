/* Chooses the layers to evict, and prefetches their experts. */
#include "engine/model/expert_cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/pages.h"
#include "engine/model/expert_reader.h"

struct ExpertCache {
    const Model *model;
    double spare; /* less the states' bytes */
    bool lock;
    size_t span; /* of the largest layer's experts */
    bool is_evicted[MAX_LAYERS];
    Reader *reader; /* once a layer is evicted */
    Error failure;
};

static size_t largest_span(const Model *model) {
    size_t largest = 0;
    for (size_t i = 0; model->shape->experts > 0 && i < model->shape->layers; i++) {
        size_t span = experts_span(&model->layers[i].experts);
        largest = span > largest ? span : largest;
    }
    return largest;
}

size_t expert_cache_evictable_bytes(const Model *model) {
    size_t bytes = 0;
    for (size_t i = 0; model->shape->experts > 0 && i < model->shape->layers; i++)
        bytes += experts_span(&model->layers[i].experts);
    size_t buffers = READER_BUFFERS * largest_span(model);
    return model->packed_file >= 0 && bytes > buffers ? bytes - buffers : 0;
}

typedef struct {
    size_t start, bytes; /* in the packed model */
} Pages;

/* Those that lie wholly within the layer's experts. */
static Pages expert_pages(const Model *model, size_t index) {
    const Experts *experts = &model->layers[index].experts;
    size_t page = page_size();
    size_t offset = (size_t)(experts->gate.tiles - (const uint8_t *)model->packed);
    size_t start = (offset + page - 1) / page * page;
    size_t end = (offset + experts_span(experts)) / page * page;
    return (Pages){start, end > start ? end - start : 0};
}

static void move_layer(ExpertCache *expert_cache, size_t index, bool out) {
    const Model *model = expert_cache->model;
    Pages pages = expert_pages(model, index);
    uint8_t *mapped = (uint8_t *)model->packed + pages.start;
    expert_cache->is_evicted[index] = out;
    if (expert_cache->lock && out)
        pages_unlock(mapped, pages.bytes);
    else if (expert_cache->lock)
        pages_lock(mapped, pages.bytes);
    if (out && pages.bytes > 0) {
        pages_evict(mapped, pages.bytes);
        file_evict(model->packed_file, pages.start, pages.bytes);
    }
}

/* Counting down with the bits reversed keeps the evicted layers evenly spread, so that the
 * disk is busy while the others are computed. The first layer, which nothing precedes, is last. */
static size_t eviction_order(size_t turn) {
    size_t index = 0;
    for (size_t bit = 1; bit < MAX_LAYERS; bit *= 2)
        index = 2 * index + !(turn & bit);
    return index;
}

void expert_cache_rebalance(ExpertCache *expert_cache) {
    if (!expert_cache || expert_cache_evictable_bytes(expert_cache->model) == 0)
        return;
    const Model *model = expert_cache->model;
    if (expert_cache->spare < 0 && !expert_cache->reader)
        expert_cache->reader =
            reader_open(model->packed_file, (const uint8_t *)model->packed, expert_cache->span);
    if (!expert_cache->reader)
        return;
    double missing = (double)(READER_BUFFERS * expert_cache->span) - expert_cache->spare;
    for (size_t turn = 0; turn < MAX_LAYERS; turn++) {
        size_t index = eviction_order(turn);
        if (index >= model->shape->layers || model->shape->lacks_ffn[index])
            continue;
        bool out = missing > 0 && expert_cache->spare < 0;
        if (out != expert_cache->is_evicted[index])
            move_layer(expert_cache, index, out);
        missing -= (double)experts_span(&model->layers[index].experts);
    }
    if (expert_cache->spare >= 0) {
        reader_close(expert_cache->reader);
        expert_cache->reader = NULL;
    }
}

static bool lock_weights(const ExpertCache *expert_cache, Error *error) {
    const Model *model = expert_cache->model;
    size_t start = 0;
    for (size_t i = 0; i <= model->shape->layers; i++) {
        if (i < model->shape->layers && !expert_cache->is_evicted[i])
            continue;
        Pages out =
            i < model->shape->layers ? expert_pages(model, i) : (Pages){model->packed->size, 0};
        if (!pages_lock((const uint8_t *)model->packed + start, out.start - start))
            return fail_as(error, EXTRACT_ERROR_MEMORY_LOCK,
                           "cannot lock the weights (up to %ju MiB) in memory: %s; raise the limit "
                           "that 'ulimit -l' shows, or leave out the memory lock",
                           (uintmax_t)(model->packed->size >> 20) + 1, strerror(errno));
        start = out.start + out.bytes;
    }
    return true;
}

ExpertCache *expert_cache_open(const Model *model, double spare, bool lock, Error *error) {
    ExpertCache *expert_cache = calloc(1, sizeof *expert_cache);
    if (!expert_cache) {
        (void)fail_memory(error);
        return NULL;
    }
    *expert_cache = (ExpertCache){model, spare, .span = largest_span(model)};
    expert_cache_rebalance(expert_cache);
    expert_cache->lock = lock;
    if (!lock || lock_weights(expert_cache, error))
        return expert_cache;
    expert_cache_close(expert_cache);
    return NULL;
}

void expert_cache_close(ExpertCache *expert_cache) {
    if (expert_cache)
        reader_close(expert_cache->reader);
    free(expert_cache);
}

void expert_cache_charge(ExpertCache *expert_cache, ptrdiff_t bytes) {
    if (expert_cache)
        expert_cache->spare -= (double)bytes;
}

/* Predicts as soon as a buffer is free, and again in the layer just before, where it is most exact.
 */
const Layer *expert_cache_layer_to_prefetch(const ExpertCache *expert_cache, const Layer *layer) {
    if (!expert_cache || !expert_cache->reader)
        return NULL;
    const Model *model = expert_cache->model;
    size_t index = (size_t)(layer - model->layers);
    size_t next = index + 1;
    while (next < model->shape->layers && !expert_cache->is_evicted[next])
        next++;
    if (next >= model->shape->layers)
        return NULL;
    return index == 0 || expert_cache->is_evicted[index] || next == index + 1 ? &model->layers[next]
                                                                              : NULL;
}

void expert_cache_prefetch(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                           size_t rows) {
    reader_prefetch(expert_cache->reader, &layer->experts, routes, rows * layer->experts.used);
}

Experts expert_cache_fetch(ExpertCache *expert_cache, const Layer *layer, const Route *routes,
                           size_t rows) {
    size_t index = expert_cache ? (size_t)(layer - expert_cache->model->layers) : MAX_LAYERS;
    if (index >= MAX_LAYERS || !expert_cache->is_evicted[index])
        return layer->experts;
    int failure = 0;
    Experts fetched = reader_fetch(expert_cache->reader, &layer->experts, routes,
                                   rows * layer->experts.used, &failure);
    if (failure) {
        error_set(
            &expert_cache->failure,
            "cannot read experts from the packed model: %s; check the disk, and clear the cache",
            strerror(failure));
        expert_cache->model->backend->failure = expert_cache->failure.message;
    }
    return fetched;
}
