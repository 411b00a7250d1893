/* A packed model's tensors in a device's memory. */
#ifndef ENGINE_DEVICE_UPLOAD_H
#define ENGINE_DEVICE_UPLOAD_H

#include "engine/packed/packed.h"
#include "kernels/backend.h"

/* Starts as {0}, which stands for tensors that are read from the packed model itself. */
typedef struct {
    Buffer blocks;
    size_t layers_before, layers_after; /* of the stored ones, that other GPUs hold */
    size_t host_layers;                 /* the last of its own, whose experts stay in host memory */
    bool serves_drafter;                /* which needs the embedding beside the head */
    bool is_fusion_only;                /* of a drafter's tensors */
} Upload;

typedef struct {
    size_t total, largest; /* of a tensor, which cannot be split over allocations */
    size_t in_layers;      /* all but the embedding and the head */
} UploadBytes;

UploadBytes upload_bytes(const Upload *upload, const PackedHeader *packed);
/* Of the experts of its last `layers`: in all, and of the layer with the most. */
UploadBytes upload_expert_bytes(const Upload *upload, const PackedHeader *packed, size_t layers);

/* Copies the tensors, into allocations of at most `cap` bytes. False if there is no memory for
 * them, or the device has failed; free it all the same. */
bool upload_weights(Upload *upload, const PackedHeader *packed, Backend *backend, size_t cap);
void upload_free(Upload *upload, Backend *backend);

/* Where the back end finds a tensor; NULL for one that the layer lacks. For one that another GPU
 * holds it is not NULL, and must not be read. */
const uint8_t *upload_address(const Upload *upload, const PackedHeader *packed,
                              const PackedTensor *tensor);

#endif
