/* Reads a model's shape from the GGUF keys under its family's name. */
#ifndef ENGINE_FILES_GGUF_SETTINGS_H
#define ENGINE_FILES_GGUF_SETTINGS_H

#include "engine/files/gguf/container.h"
#include "engine/files/stored_model.h"

/* For a model whose family and vocabulary size are set, and whose store is sorted. Refuses the
 * settings that we do not compute. */
bool gguf_settings(const GgufKeys *keys, StoredModel *model, Error *error);

#endif
