/* Which stored tensor, or part of one, plays each role in a model. */
#ifndef ENGINE_FILES_ROLES_H
#define ENGINE_FILES_ROLES_H

#include "engine/files/stored_model.h"

/* Completes the model's description from its tensors. Refuses a model that lacks a tensor, holds
 * one of a type that we cannot read, or holds one that we would leave out of the computation. */
bool roles_resolve(StoredModel *model, Error *error);

bool roles_find(const StoredModel *model, TensorRole role, uint32_t layer, uint32_t expert,
                TensorPart *part, Error *error);

/* Whether it holds the factors of a norm, other than DeltaNet's. */
bool roles_is_norm(TensorRole role);
/* Whether this norm's stored weights w stand for the factors 1 + w. */
bool roles_norm_lacks_one(const StoredModel *model, TensorRole role, uint32_t layer);
/* Whether it is a norm for which the model stores no weights. */
bool roles_is_constant(const StoredModel *model, TensorRole role);

#endif
