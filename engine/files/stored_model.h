/* A model as its files store it: what the reader of each format produces. */
#ifndef ENGINE_FILES_STORED_MODEL_H
#define ENGINE_FILES_STORED_MODEL_H

#include "engine/files/family.h"
#include "engine/files/rope.h"
#include "engine/files/shape.h"
#include "engine/files/store.h"
#include "engine/files/types/gptq.h"

/* Only tensors named .qweight follow them: some checkpoints quantise the experts alone. */
typedef struct {
    bool declared, zeros_lack_one;
    size_t group_size; /* 0 for whole rows */
} GptqSettings;

/* What a format's reader finds out about a model, besides its vocabulary. */
typedef struct {
    Store store;
    const Family *family;
    /* inventory_check finds what each layer is; until then tied_head says that it may be tied. */
    ModelShape shape;
    uint32_t mtp_layers; /* GGUF blocks after the last layer */
    Frequencies frequencies[ATTENTION_KINDS];
    float residual_scale, logit_divisor; /* see stored_model_finish */
    float query_scale;                   /* with plain_norms, in a checkpoint */
    bool is_gguf;
    bool is_openvino; /* it has a checkpoint's names, but its vectors are stored as they are used */
    GptqSettings gptq;
    const char *body_prefix, *head_prefix; /* of a checkpoint's names; set by inventory_check */
    bool norms_lack_one;                   /* likewise */
} StoredModel;

/* Sets the family, by either of its names, and starts the shape with what that fixes. */
bool stored_model_start(StoredModel *model, const char *family_name, Error *error);
/* A reader calls these in turn: before it fills the arrays of layers, before it computes the
 * frequencies, and at its end. They check what shape.h promises of a shape's numbers. */
bool stored_model_check_layers(const ModelShape *shape, Error *error);
bool stored_model_check_shape(const StoredModel *model, Error *error);
bool stored_model_finish(StoredModel *model, Error *error);

/* A run of a tensor's rows, or of its values if the role is a vector's. */
typedef struct {
    Tensor *tensor;
    uint64_t first, count;
    uint64_t columns; /* 1 in a vector */
    GptqMatrix gptq;  /* if its `codes` are set */
    uint64_t first_column;
} TensorPart;

#endif
