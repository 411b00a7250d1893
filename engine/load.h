/* Loads a model onto its devices. */
#ifndef ENGINE_LOAD_H
#define ENGINE_LOAD_H

#include "engine/model/model.h"

/* extract_model_open, with the choice of keeping float weights unquantised. */
Model *model_open(const char *path, const ExtractModelOptions *options, bool keep_floats,
                  Error *error);

#endif
