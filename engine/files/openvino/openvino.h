/* Reads a model that optimum-intel has exported: a checkpoint's settings and tokenizer, with
 * OpenVINO graphs in place of its safetensors files. */
#ifndef ENGINE_FILES_OPENVINO_OPENVINO_H
#define ENGINE_FILES_OPENVINO_OPENVINO_H

#include "engine/files/locate.h"
#include "engine/files/stored_model.h"
#include "engine/text/vocabulary.h"

/* The vocabulary points into `scratch` and the model's store. */
bool openvino_read(const ModelFiles *files, StoredModel *model, Arena *scratch,
                   Vocabulary *vocabulary, Error *error);

#endif
