/* The memory of a page or a slot. In a split model it is a Spread, which only these calls and steps
 * may be given, and a GPU's lack of memory for it shows at the next step. */
#ifndef ENGINE_MODEL_STATE_MEMORY_H
#define ENGINE_MODEL_STATE_MEMORY_H

#include "engine/model/model.h"

/* As model_alloc and model_release. */
uint8_t *model_alloc_state(const Model *model, StateKind kind);
void model_release_state(const Model *model, uint8_t *state, StateKind kind);
void model_copy_state(const Model *model, uint8_t *to, uint8_t *from, StateKind kind);
void model_write_state(const Model *model, uint8_t *to, const void *host, StateKind kind);
/* With no step in flight. The result lasts until the next call or step; NULL after a failure. */
const void *model_read_state(const Model *model, uint8_t *from, StateKind kind);

#endif
