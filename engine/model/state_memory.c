/* Goes to the back end, or to a split model's pipeline. */
#include "engine/model/state_memory.h"

#include "engine/model/allocate.h"
#include "engine/model/pipeline.h"

static Spread *spread_of(void *state) {
    return state;
}

uint8_t *model_alloc_state(const Model *model, StateKind kind) {
    return model->pipeline ? (void *)spread_new(model, kind)
                           : model_alloc(model, model_state_bytes(model, kind));
}

void model_release_state(const Model *model, uint8_t *state, StateKind kind) {
    if (!model->pipeline)
        model_release(model, state, model_state_bytes(model, kind));
    else if (state)
        pipeline_release(model->pipeline, spread_of(state));
}

void model_copy_state(const Model *model, uint8_t *to, uint8_t *from, StateKind kind) {
    if (model->pipeline)
        pipeline_copy(model->pipeline, spread_of(to), spread_of(from));
    else
        model->backend->ops->copy(model->backend, to, from, model_state_bytes(model, kind));
}

void model_write_state(const Model *model, uint8_t *to, const void *host, StateKind kind) {
    if (model->pipeline)
        pipeline_write(model->pipeline, spread_of(to), host);
    else
        model->backend->ops->write(model->backend, to, host, model_state_bytes(model, kind));
}

const void *model_read_state(const Model *model, uint8_t *from, StateKind kind) {
    return model->pipeline
               ? pipeline_read(model->pipeline, spread_of(from))
               : model->backend->ops->read(model->backend, from, model_state_bytes(model, kind));
}
