/* Device memory for states and activations, which counts against the budget. */
#ifndef ENGINE_MODEL_ALLOCATE_H
#define ENGINE_MODEL_ALLOCATE_H

#include "engine/model/model.h"

/* Zeroed, or NULL. */
void *model_alloc(const Model *model, size_t bytes);
/* Accepts NULL. */
void model_release(const Model *model, void *memory, size_t bytes);

#endif
