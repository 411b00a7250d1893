/* Divides a device's memory between weights, the buffers of a step, and the states of sequences. */
#ifndef ENGINE_MEMORY_BUDGET_H
#define ENGINE_MEMORY_BUDGET_H

#include "engine/model/model.h"
#include "kernels/cpu/cpu.h"

enum { GPU_BATCH = 64 }; /* documents in flight, by default */

/* The states of a prefix and of one short document, without which a model is not worth loading. */
size_t min_state_bytes(const Model *model);
/* For a device that has `spare` bytes for states. */
Budget budget_of(size_t spare, size_t batch, const ExtractModelOptions *options);

/* Sets the model's budget, and starts the CPU back end within it. `notice` says if weights must
 * stay on disk. */
bool budget_start_cpu(Model *model, const CpuOptions *cpu, const ExtractModelOptions *options,
                      Error *notice, Error *error);

/* Whether a context that a job asks for fits. The CPU lets it try, unless the memory limit forbids
 * that. */
bool budget_holds(const Model *model, size_t tokens, Error *error);
/* Likewise for other things, as model_charge counts them. `what` is the subject of the error. */
bool budget_fits(const Model *model, const char *what, size_t bytes, Error *error);
/* Takes room from the states, for weights that are loaded later. */
void budget_take(Model *model, size_t bytes);
/* The default for the tokens of prompt and answer together. */
size_t budget_context(const Model *model);
/* The documents that may be in flight, of `wanted`. Each needs a row of logits, and these must
 * leave room for a document of `context` tokens. */
size_t budget_batch(const Model *model, size_t wanted, size_t context);
/* What the activations for so many documents are charged. */
size_t budget_batch_bytes(const Model *model, size_t batch);
/* The most that states and activations may take together. */
size_t budget_bytes(const Model *model);

#endif
