/* Loads a model's drafter. */
#ifndef ENGINE_LOAD_DRAFTER_H
#define ENGINE_LOAD_DRAFTER_H

#include "engine/model/model.h"

/* Packs the drafter and checks it against the model, whose devices have yet to start: they then
 * plan with it. */
bool drafter_load(Model *model, const char *path, const PackOptions *options, Error *error);
/* Brings it to each device, once all have started. With `locks`, the CPU locks it in memory. */
bool drafter_start(Model *model, bool locks, Error *error);
/* Gives a further copy of the model its drafter, if there is one, before model_bind. */
bool drafter_share(Model *copy, const Model *model, Error *error);
/* For each copy, before its back end closes. Accepts one without a drafter. */
void drafter_close(Model *copy);

#endif
