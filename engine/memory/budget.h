/* Divides a device's memory between weights, the buffers of a step, and the states of sequences. */
#ifndef ENGINE_MEMORY_BUDGET_H
#define ENGINE_MEMORY_BUDGET_H

#include "base/error.h"
#include "engine/public.h"
#include "kernels/cpu/cpu.h"

/* What a job may plan with. */
typedef struct {
    size_t room;      /* bytes for the states of all jobs, at the very most */
    size_t in_flight; /* bytes of one job's states, as they are expected to grow */
    size_t batch;     /* documents in flight, by default */
    bool is_limit;    /* the user has set it, so no job may plan beyond it */
} Budget;

/* The states of a prefix and of one short document, without which a model is not worth loading. */
size_t least_states(const ExtractModel *model);
/* For a device that has `spare` bytes for states. */
Budget budget_of(size_t spare, size_t batch, const ExtractModelOptions *options);

/* Sets the model's budget, and starts the CPU back end within it. `notice` says if weights must
 * stay on disk. */
bool budget_start_cpu(ExtractModel *model, const CpuOptions *cpu,
                      const ExtractModelOptions *options, Error *notice, Error *error);

/* Whether a context that a job asks for fits. The CPU lets it try, unless the memory limit forbids
 * that. */
bool budget_holds(const ExtractModel *model, size_t tokens, Error *error);
/* The default for the tokens of prompt and answer together. */
size_t budget_context(const ExtractModel *model);
/* The documents that may be in flight, of `wanted`. Each needs a row of logits, and these must
 * leave room for a document of `context` tokens. */
size_t budget_batch(const ExtractModel *model, size_t wanted, size_t context);
/* The most that states and activations may take together. */
size_t budget_bytes(const ExtractModel *model);

#endif
