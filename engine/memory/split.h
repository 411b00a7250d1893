/* Divides a model's layers between several GPUs. */
#ifndef ENGINE_MEMORY_SPLIT_H
#define ENGINE_MEMORY_SPLIT_H

#include "engine/model/model.h"

/* The most GPUs that can each be given a layer. */
size_t split_max_stages(const Model *model);

/* The model and its `earlier` stages are bound, and have their GPUs in their placements. Gives each
 * its layers in proportion to its memory, plans it, and sets the model's budget. */
bool split_plan(Model *model, const ExtractModelOptions *options, Error *error);

/* Appends "20 layers on ze:0, 20 on ze:1". */
void split_describe(const Model *model, Buffer *text);

#endif
