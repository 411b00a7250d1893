/* Finds a model's files by their names, without reading them. */
#ifndef ENGINE_FILES_LOCATE_H
#define ENGINE_FILES_LOCATE_H

#include "engine/files/store.h"

#define OPENVINO_MTP "openvino_mtp_model"

typedef struct {
    const char *folder; /* of a safetensors checkpoint or an OpenVINO model; NULL for GGUF */
    /* [count]: the parts of a GGUF model, in order, or the folder's safetensors files, or each
     * OpenVINO graph's .xml file followed by its .bin file */
    const char **paths;
    size_t count;
    bool is_openvino;
} ModelFiles;

/* The result lives in the arena. A folder of another format is refused by name. */
bool locate_model(Arena *arena, const char *path, ModelFiles *files, Error *error);

#endif
