/* Allocates through the back end, and tells the expert cache. */
#include "engine/model/allocate.h"

#include "engine/model/expert_cache.h"

void *model_alloc(const Model *model, size_t bytes) {
    void *memory = model->backend->ops->alloc(model->backend, bytes);
    expert_cache_charge(model->expert_cache, memory ? (ptrdiff_t)bytes : 0);
    return memory;
}

void model_release(const Model *model, void *memory, size_t bytes) {
    model->backend->ops->release(model->backend, memory, bytes);
    expert_cache_charge(model->expert_cache, memory ? -(ptrdiff_t)bytes : 0);
}
