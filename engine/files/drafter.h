/* Reads a DFlash drafter: Qwen3 layers without an embedding, a head or a tokenizer. */
#ifndef ENGINE_FILES_DRAFTER_H
#define ENGINE_FILES_DRAFTER_H

#include "engine/files/stored_model.h"

/* `path` is a GGUF file, or a folder with config.json and safetensors. Refuses any other kind of
 * model or drafter. */
bool drafter_read(const char *path, StoredModel *model, Arena *scratch, Error *error);

#endif
