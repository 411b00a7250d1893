/* The packed vision tower. It is a packed model without layers, and has in the place of the
 * tokenizer's tables a PackedTensor for each number of tower_tensor_number.
 *
 * Heads, the FFN and a patch's columns are padded with zeros to whole slabs. */
#ifndef ENGINE_PACKED_PACKED_TOWER_H
#define ENGINE_PACKED_PACKED_TOWER_H

#include "engine/files/vision/stored_tower.h"
#include "engine/packed/packed.h"

/* As packed_load. */
const PackedHeader *packed_tower_load(const StoredTower *tower, const char *folder,
                                      const PackOptions *options, int *file, Error *error);

static inline const PackedTensor *packed_tower_tensor(const PackedHeader *packed,
                                                      TowerTensor tensor) {
    const PackedTensor *tensors = (const void *)((const char *)packed + packed->tokenizer_offset);
    return &tensors[tower_tensor_number(tensor)];
}

#endif
