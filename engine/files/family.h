/* The model families that we run, and the shapes that they may have. */
#ifndef ENGINE_FILES_FAMILY_H
#define ENGINE_FILES_FAMILY_H

#include "base/error.h"
#include "engine/files/shape.h"

enum { MAX_DIMENSION = (1 << 24) - 1 };

#define USE_ANOTHER "; use another model"

typedef struct {
    const char *name;       /* in GGUF */
    const char *model_type; /* in config.json, where "_text" may follow it */
    bool hybrid;            /* DeltaNet layers, gated attention and norms stored less one */
    bool routed, qkv_bias, qk_norm;
    bool permuted_in_gguf; /* the converter reorders Q and K rows for adjacent RoPE pairs */
} Family;

/* By either name. Starts `shape` with what the family fixes. NULL, naming it, for another one. */
const Family *family_find(const char *name, ModelShape *shape, Error *error);

/* Checks what shape.h promises of a shape's numbers. */
bool family_check_shape(const Family *family, const ModelShape *shape, Error *error);

#endif
