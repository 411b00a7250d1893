/* What the tower is given for each patch of a view. Patches are numbered by token, and then by row
 * and column within it, so that those of a token lie side by side for the merger. */
#ifndef ENGINE_MODEL_VISION_PATCHES_H
#define ENGINE_MODEL_VISION_PATCHES_H

#include "engine/model/vision/tower.h"
#include "engine/model/vision/views.h"

/* Each writes one patch's row. */
typedef void PatchInput(const Tower *tower, const View *view, size_t patch, float *out);

/* Normalised: [patch.matrix.columns] */
void patch_pixels(const Tower *tower, const View *view, size_t patch, float *out);
/* The learnt embedding of its place: [width] */
void patch_position(const Tower *tower, const View *view, size_t patch, float *out);
/* For 2D RoPE: [cosines, then sines: rope_size] */
void patch_angles(const Tower *tower, const View *view, size_t patch, float *out);

#endif
