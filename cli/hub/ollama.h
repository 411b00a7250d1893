/* Finds the models that Ollama has pulled. Its store is only read. */
#ifndef CLI_HUB_OLLAMA_H
#define CLI_HUB_OLLAMA_H

#include "base/arena.h"
#include "base/error.h"

/* Sets `*path` to the GGUF file of `[[host/]namespace/]model[:tag]`, or to NULL if Ollama has no
 * such model. Fails, and only then writes `error`, if it has one that cannot be used. */
bool ollama_find_model(Arena *arena, const char *name, const char **path, Error *error);

/* The first of Ollama's stores that this user may not read, or NULL. */
const char *ollama_forbidden_store(Arena *arena);

/* The name under which Ollama lists the blob at this path, or NULL. */
char *ollama_model_name(Arena *arena, const char *path);

#endif
