/* What a model knows of its vision tower's file. */
#ifndef ENGINE_VISION_H
#define ENGINE_VISION_H

#include "engine/model/model.h"

/* It only notes where the tower would be. NULL without memory. */
Vision *vision_new(const char *path, const PackOptions *options, bool locks);
/* Looks for the tower, once the tokenizer is open. It fails only for lack of memory. */
bool vision_find(Model *model, Error *error);
/* Accepts NULL. */
void vision_free(Vision *vision);

#endif
