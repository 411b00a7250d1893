/* Which stored tensor, or part of one, plays each role in a model. */
#ifndef ENGINE_FILES_ROLES_H
#define ENGINE_FILES_ROLES_H

#include "engine/files/stored_model.h"

/* Which models and layers have a role. */
typedef enum {
    NEVER,
    ALWAYS,
    UNTIED,
    MIXER,
    FFN_NORM,
    POST_NORMS,
    SCALED,
    PLE,
    ATTENTION,
    KEYS,
    VALUES,
    ATTENTION_GATE,
    QKV_BIAS,
    Q_NORM,
    K_NORM,
    DELTA,
    DELTA_NET,
    MAMBA,
    FFN,
    GATED_FFN,
    SHARED,
    ROUTED,
    GATED_EXPERTS,
    SIGMOID_ROUTER,
    SIDE_EXPERTS,
    MTP
} Need;

Need roles_need(TensorRole role);

/* The whole tensor that holds the role, or its first expert; NULL if there is none. */
Tensor *roles_tensor(const StoredModel *model, TensorRole role, uint32_t layer);
bool roles_find(const StoredModel *model, TensorRole role, uint32_t layer, uint32_t expert,
                TensorPart *part, Error *error);

/* Whether it holds the factors of a norm, other than DeltaNet's. */
bool roles_is_norm(TensorRole role);
/* Whether this norm's stored weights w stand for the factors 1 + w. */
bool roles_norm_lacks_one(const StoredModel *model, TensorRole role, uint32_t layer);
/* Whether it is a norm for which the model stores no weights. */
bool roles_is_constant(const StoredModel *model, TensorRole role);

#endif
