/* What the constant parts of an OpenVINO graph stand for. */
#ifndef ENGINE_FILES_OPENVINO_CONSTANTS_H
#define ENGINE_FILES_OPENVINO_CONSTANTS_H

#include "engine/files/openvino/graph.h"
#include "engine/files/types/affine.h"

/* Both fail with a phrase that says what the node is, such as "of the type f8e4m3". */

/* Computes its values: [node->count]. */
bool constant_values(const Node *node, float *values, Error *error);
/* Fills in all of a tensor but its name, for a matrix or a stack of them. Nothing is decoded: it
 * points into the binary file, or to `affine` if it is quantised. */
bool constant_matrix(const Node *node, Tensor *tensor, AffineMatrix *affine, Error *error);

#endif
