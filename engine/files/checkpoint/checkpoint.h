/* Reads a model from a Hugging Face checkpoint: a folder of safetensors and JSON files. */
#ifndef ENGINE_FILES_CHECKPOINT_CHECKPOINT_H
#define ENGINE_FILES_CHECKPOINT_CHECKPOINT_H

#include "base/json.h"
#include "engine/files/locate.h"
#include "engine/files/stored_model.h"
#include "engine/text/vocabulary.h"

/* Every file that is read besides the weights. */
typedef enum {
    FILE_CONFIG,
    FILE_INDEX,
    FILE_TOKENIZER,
    FILE_TOKENIZER_CONFIG,
    FILE_TEMPLATE,
    FILE_PROCESSOR_TEMPLATE,
    CHECKPOINT_FILE_COUNT
} CheckpointFile;

extern const char *const CHECKPOINT_FILES[CHECKPOINT_FILE_COUNT];

/* The vocabulary points into `scratch` and the model's store. */
bool checkpoint_read(const ModelFiles *files, StoredModel *model, Arena *scratch,
                     Vocabulary *vocabulary, Error *error);

/* Its steps. */

/* The result lives in `scratch`. */
bool checkpoint_json(const ModelFiles *files, CheckpointFile which, Store *store, Arena *scratch,
                     const Json **json, Error *error);
/* Reads config.json. */
bool checkpoint_settings(const ModelFiles *files, StoredModel *model, Arena *scratch, Error *error);
/* Reads the tokenizer and the chat template of a model whose shape is set. */
bool checkpoint_text(const ModelFiles *files, StoredModel *model, Arena *scratch,
                     Vocabulary *vocabulary, Error *error);
/* Sets the model's family and shape. */
bool checkpoint_config(const Json *top, StoredModel *model, Error *error);
/* Adds the tensors of all the checkpoint's files to the store, and sorts it. */
bool checkpoint_weights(const ModelFiles *files, Store *store, Arena *scratch, Error *error);
/* Adds a safetensors file's tensors to the store. */
bool checkpoint_tensors(Store *store, const MappedFile *file, Error *error);
/* Reads a quantization_config, and refuses all but 4-bit GPTQ. */
bool checkpoint_quantisation(const Json *config, GptqSettings *settings, Error *error);
/* Gathers and checks the matrix whose .qweight is `codes`, and marks its other tensors as used. */
bool checkpoint_gptq(const StoredModel *model, Tensor *codes, TensorPart *part, Error *error);
/* Reads tokenizer.json into a vocabulary whose size is set. */
bool checkpoint_vocabulary(const Json *tokenizer, Arena *scratch, Vocabulary *vocabulary,
                           Error *error);

/* NaN unless `value`, which may be NULL, is a number. */
double checkpoint_number(const Json *value);

/* Python writes null for what is not set. */
static inline bool is_set(const Json *value) {
    return value && value->type != JSON_NULL;
}

static inline bool is_true(const Json *value) {
    return value && value->type == JSON_BOOLEAN && value->truth;
}

static inline bool is_type(const Json *value, JsonType type) {
    return value && value->type == type;
}

static inline bool is_either(const Json *value, const char *one, const char *other) {
    return !is_set(value) || json_is_text(value, one) || json_is_text(value, other);
}

/* Empty unless it is a string. */
static inline Spelling spelling_of(const Json *text) {
    return is_type(text, JSON_STRING) ? (Spelling){text->text, text->length} : (Spelling){"", 0};
}

/* A setting's name, for a message. */
static inline const char *shown(const Json *value) {
    return is_type(value, JSON_STRING) ? value->text : "of an unknown kind";
}

#endif
