/* Reads a model from GGUF files. */
#ifndef ENGINE_FILES_GGUF_GGUF_H
#define ENGINE_FILES_GGUF_GGUF_H

#include "engine/files/locate.h"
#include "engine/files/stored_model.h"
#include "engine/text/tokenizer_tables.h"

/* The vocabulary points into `scratch` and the model's store. */
bool gguf_read(const ModelFiles *files, StoredModel *model, Arena *scratch, Vocabulary *vocabulary,
               Error *error);

#endif
