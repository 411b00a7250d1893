/* Where models live, and `extract pull`. Only hub_pull touches the network. */
#ifndef CLI_HUB_HUB_H
#define CLI_HUB_HUB_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* What `pull` fetches for a script that gives no name. */
#define HUB_RECOMMENDED_MODEL "unsloth/Qwen3.5-4B-GGUF:Q4_K_M"

/* The path to give extract_model_open; the caller frees it. `model` is the value of --model: a
 * file, a folder, a hub name, `owner/repo[:QUANT][@revision]`, or Ollama's name for a model. NULL
 * stands for EXTRACT_MODEL, or else the default model. A model that is not on this machine gives
 * NULL, and a message with the command to run. */
char *hub_resolve(const char *model, Error *error);

/* What to call the model at that path: a file's or folder's own name, the repository of a
 * checkpoint that was pulled, or Ollama's name for it. NULL without memory. */
char *hub_model_name(Arena *arena, const char *path);

typedef enum {
    HUB_PULLED,
    HUB_BAD_NAME, /* a wrong call: exit status 2 */
    HUB_FAILED,   /* exit status 3 */
} HubOutcome;

/* `extract pull NAME [--default]`. Downloads whatever is missing into the
 * Hugging Face cache, and appends the model's path to `out`, as a line. The model becomes the
 * default if there is none yet, or with `make_default`. Progress (on a terminal) and notes go to
 * stderr; a failure is left in `error` for the caller to print. */
HubOutcome hub_pull(const char *name, bool make_default, Buffer *out, Error *error);

#endif
