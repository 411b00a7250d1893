/* Reads a vocabulary from the tokenizer keys of a GGUF file. */
#ifndef ENGINE_FILES_GGUF_VOCABULARY_H
#define ENGINE_FILES_GGUF_VOCABULARY_H

#include "engine/files/gguf/container.h"

/* The vocabulary points into `scratch` and the mapped file. */
bool gguf_vocabulary(const GgufKeys *keys, Arena *scratch, Vocabulary *vocabulary, Error *error);

#endif
