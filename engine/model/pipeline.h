/* Runs a model that is split by layers over several GPUs, its stages.
 *
 * A thread drives each stage but the last, and hands the residual stream on through host memory.
 * The caller runs the last stage itself, as it would a whole model. Every stage takes steps, and
 * what is done to pages and slots, in the order of the calls. So a state may be copied, reused or
 * released while steps that use it are in flight, and a prompt may have a chunk in each of them. */
#ifndef ENGINE_MODEL_PIPELINE_H
#define ENGINE_MODEL_PIPELINE_H

#include "engine/model/forward.h"
#include "engine/model/spread.h"

/* For the last stage, once all are on their GPUs. NULL with the stage that lacks memory, or whose
 * device has failed, in `culprit`. */
Pipeline *pipeline_open(const Model *model, const Model **culprit);
/* After all states have been released. Accepts NULL. */
void pipeline_close(Pipeline *pipeline);

/* The steps that were launched and have not landed: at most one for each stage. */
size_t pipeline_in_flight(const Pipeline *pipeline);
/* Copies the step, and starts it on the first stage. False after a failure. */
bool pipeline_launch(Pipeline *pipeline, const Step *step, Tap *tap);
/* Waits until the oldest step has passed the earlier stages, and leaves their output and its tap in
 * `a`. The result lasts until the next launch. NULL after a failure. */
const Step *pipeline_land(Pipeline *pipeline, Activations *a);
/* A step as the last stage's forward passes take it. NULL without memory. */
const Step *pipeline_last_step(Pipeline *pipeline, const Step *step);
/* Waits until the threads have done what was launched. The caller may then use all GPUs. */
void pipeline_rest(Pipeline *pipeline);
/* Gives up the steps in flight, and forgets a failure. */
void pipeline_drop(Pipeline *pipeline);
/* The stage that has failed, or NULL. */
const Model *pipeline_culprit(Pipeline *pipeline);

/* A failure of these shows at the next step. */
void pipeline_copy(Pipeline *pipeline, Spread *to, Spread *from);
void pipeline_write(Pipeline *pipeline, Spread *to, const void *host);
/* What steps in flight compute from this state is then undefined. */
void pipeline_release(Pipeline *pipeline, Spread *spread);
/* With no step in flight. The result lasts until the next call; NULL after a failure. */
const void *pipeline_read(Pipeline *pipeline, Spread *from);

#endif
