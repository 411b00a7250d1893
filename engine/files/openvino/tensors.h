/* Finds a checkpoint's tensors in an OpenVINO graph. */
#ifndef ENGINE_FILES_OPENVINO_TENSORS_H
#define ENGINE_FILES_OPENVINO_TENSORS_H

#include "engine/files/openvino/graph.h"
#include "engine/files/stored_model.h"

/* Adds the graph's weights to the store of a model whose shape is set. `prefix` starts their names.
 * Vectors are stored as they are used. Refuses operations and constants that the shape does not
 * account for. */
bool graph_tensors(Graph *graph, const char *prefix, StoredModel *model, Error *error);

#endif
