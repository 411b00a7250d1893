/* A vision tower as its files store it: what the reader of each format produces. */
#ifndef ENGINE_FILES_VISION_STORED_TOWER_H
#define ENGINE_FILES_VISION_STORED_TOWER_H

#include "engine/files/locate.h"
#include "engine/files/types/matrix.h"
#include "engine/files/vision/tower_shape.h"
#include "engine/text/vocabulary.h"

/* Starts as {0}. */
typedef struct {
    Store store;
    TowerShape shape;
    const char *path; /* the checkpoint's folder, or the mmproj file */
    bool is_gguf;
    Spelling model_name; /* that an mmproj file states, if any */
} StoredTower;

/* Finds and checks the tower of the model at `path`, without reading its weights. The error says
 * why there is none that we can run. Close it all the same. */
bool tower_open(StoredTower *tower, const char *path, const ModelShape *model, Error *error);
void tower_close(StoredTower *tower);

/* A matrix other than the patches', in its own type. */
SourceMatrix tower_matrix(const StoredTower *tower, TowerTensor tensor);
/* Any tensor, in the size of tower_tensor_size. A patch's columns are [channel][y][x]. False
 * without memory. */
bool tower_floats(const StoredTower *tower, TowerTensor tensor, float *values);

/* The steps of tower_open. The first two fill the store and the shape. */
bool tower_read_checkpoint(StoredTower *tower, const ModelFiles *files, Error *error);
bool tower_read_mmproj(StoredTower *tower, const char *path, Error *error);
/* Refuses a tower that lacks a tensor, or holds one that we would leave out. */
bool tower_check_tensors(StoredTower *tower, Error *error);

/* A setting as a count; 0, which every check refuses, if it is none. */
static inline uint32_t tower_count(double value) {
    return value >= 1 && value <= UINT32_MAX ? (uint32_t)value : 0;
}

#endif
