/* Puts a model on a GPU: decides whether it fits, starts the back end and uploads the weights. */
#ifndef ENGINE_MEMORY_PLACEMENT_H
#define ENGINE_MEMORY_PLACEMENT_H

#include "engine/model/model.h"

/* Chooses the longest step that leaves room for states, and if need be the experts that stay in
 * host memory. If that is not enough, says how much is needed, how much there is, and what to do.
 */
bool placement_plan(Model *model, const Gpu *gpu, const ExtractModelOptions *options, Error *error);
/* Whether that would leave all weights on the GPU. */
bool placement_holds_whole(Model *model, const Gpu *gpu, const ExtractModelOptions *options);
/* What may be used of it. */
size_t placement_memory(const Gpu *gpu, const ExtractModelOptions *options);

/* For a stage whose placement has its GPU, batch and layers. */

/* With the shortest steps, and its share of one short document. */
size_t placement_least_bytes(const Model *stage);
/* As placement_plan, with steps of at most `rows`, and without the check that follows. The budget
 * is the stage's own. */
bool placement_plan_stage(Model *stage, uint32_t rows, const ExtractModelOptions *options,
                          Error *error);
/* Whether the host has room for the experts that this stage and the earlier ones leave there. */
bool placement_check_host(const Model *stage, Error *error);
/* The bytes of those. */
size_t placement_host_bytes(const Model *stage);

/* Writes `notice` if experts stay in host memory. */
void placement_notice(const Model *model, Error *notice);
/* Follows the plan, and sets the model's back end. After a failure it is closed again. */
bool placement_open(Model *model, Error *error);
/* Closes the model's back end too, wherever that runs. */
void placement_close(Model *model);

static inline bool placement_has_failed(const Placement *place) {
    return place->driver && driver_failed(place->driver);
}

/* Why a step could not be run: a device failed, or else memory ran out. Returns false. */
bool placement_fail(const Model *model, Error *error);
/* On a GPU, replaces `why` for logits that are not numbers: the device is the likelier cause. */
void placement_explain_nan(const Model *model, Error *why);

#endif
