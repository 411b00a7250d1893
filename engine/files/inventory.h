/* Holds a model's tensors against its settings. */
#ifndef ENGINE_FILES_INVENTORY_H
#define ENGINE_FILES_INVENTORY_H

#include "engine/files/stored_model.h"

/* Completes the model's description from its tensors. Refuses a model that lacks a tensor, holds
 * one of a type that we cannot read, or holds one that we would leave out of the computation. */
bool inventory_check(StoredModel *model, Error *error);

#endif
