/* A model as it was published, GGUF, safetensors or OpenVINO, with the conventions resolved. */
#ifndef ENGINE_FILES_SOURCE_H
#define ENGINE_FILES_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "engine/files/shape.h"
#include "engine/files/types/matrix.h"

typedef struct Source Source;

/* A hash of the header, size and modification time of each of the model's files, found in well
 * under a millisecond a file, without parsing them. */
bool source_identity(const char *path, uint64_t *identity, Error *error);

/* `path` is a GGUF file (the first part, if split) or a folder. A damaged file, and
 * any family, type or setting that we would not compute rightly, is refused by name. */
Source *source_open(const char *path, Error *error);
/* The same for a DFlash drafter, which has no tokenizer. */
Source *source_open_drafter(const char *path, Error *error);
void source_close(Source *source);

const ModelShape *source_shape(const Source *source);
/* Takes the multi-token head out of the shape. */
void source_drop_mtp(Source *source);

/* Both fail, naming the tensor, if it is missing or has another shape. `layer` and `expert` are
 * ignored by roles that have none. Norm weights come as the factors that they stand for. */
bool source_matrix(const Source *source, TensorRole role, uint32_t layer, uint32_t expert,
                   size_t rows, size_t columns, SourceMatrix *matrix, Error *error);
bool source_vector(const Source *source, TensorRole role, uint32_t layer, size_t count,
                   float *values, Error *error);
/* Fails, calling the model damaged since that tensor `holds` something. */
bool source_refuse(const Source *source, const SourceMatrix *matrix, const char *holds,
                   Error *error);

/* Appends the tables that tokenizer_open takes. */
bool source_tokenizer(const Source *source, Buffer *tables, Error *error);

#endif
