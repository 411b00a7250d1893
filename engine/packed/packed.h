/* The packed model: one block of memory that can be stored and mapped as it is.
 *
 *     PackedHeader, PackedTensor[stored_layers][TENSOR_ROLES], the tokenizer's tables, the tensors
 */
#ifndef ENGINE_PACKED_PACKED_H
#define ENGINE_PACKED_PACKED_H

#include "engine/cache/disk_cache.h"
#include "engine/files/source.h"
#include "kernels/cpu/parallel.h"
#include "kernels/tile.h"

/* Raise this with any change to this layout, the tile format or the tokenizer's tables. */
enum { PACKED_VERSION = 12 };

typedef struct {
    uint64_t offset;        /* 0 where the layer has no such tensor */
    uint32_t rows, columns; /* a vector of floats has no rows */
    uint32_t copies;        /* one for each expert or tap */
    TileFormat format;
} PackedTensor;

typedef struct {
    CacheLabel label;
    int64_t modified; /* the cache file's modification time, as long as nothing writes to it */
    uint64_t whole_checksum; /* of all that follows; in a cache file only */
    uint64_t checksum; /* of the rest of the header, up to the end of the tokenizer's tables */
    uint64_t version, identity, size;
    uint64_t tokenizer_offset, tokenizer_size;
    ModelShape shape;
    PackedTensor tensors[]; /* those of no layer stand in layer 0 */
} PackedHeader;

typedef struct {
    bool keep_floats; /* pack float weights, and OpenVINO's, as floats, to compare with other
                         engines */
    int threads;
    void (*progress)(void *context, double done);
    void *progress_context;
    size_t memory; /* that it may take without a cache file; 0 for what is free */
    bool is_drafter;
} PackOptions;

static inline const PackedTensor *packed_tensor(const PackedHeader *packed, size_t layer,
                                                TensorRole role) {
    return &packed->tensors[layer * TENSOR_ROLES + role];
}

/* The size of a vector, or of one expert's matrix. */
static inline size_t packed_copy_bytes(const PackedTensor *tensor) {
    Matrix matrix = {NULL, tensor->rows, tensor->columns, tensor->format};
    return tensor->rows > 0 ? matrix_bytes(&matrix) : tensor->columns * sizeof(float);
}

/* Sizes and formats of a layer's tensors, zeroed by the caller; fails if the source's differ. */
bool packed_describe_layer(const Source *source, uint32_t layer, bool keep_floats,
                           PackedTensor tensors[TENSOR_ROLES], Error *error);
/* Answers do not depend on the multi-token head, so one that cannot be packed is dropped from the
 * source, with a notice. Call it before packed_plan. Fails only for lack of memory. */
bool packed_check_mtp(Source *source, const PackOptions *options, Error *notice, Error *error);

/* Checks every tensor of the source, and writes the packed model up to its first tensor to `head`.
 */
bool packed_plan(const Source *source, uint64_t identity, const PackOptions *options, Buffer *head,
                 Error *error);
/* Writes the whole packed model to `out`: as many zeroed bytes as the head gives for its size. */
bool packed_fill(const Source *source, const Buffer *head, const PackOptions *options, uint8_t *out,
                 Error *error);
/* Completes a head whose other fields and tables are written. */
void packed_seal(PackedHeader *packed, uint64_t identity, uint64_t size);
/* Packs one matrix. Returns NULL, or what it holds that shows it to be damaged. */
const char *pack_matrix(const SourceMatrix *source, const PackedTensor *tensor,
                        ThreadPool *thread_pool, uint8_t *out);
/* Whether these bytes are a packed model of this version, whole, and of the source with this
 * identity. */
bool packed_matches(const void *bytes, size_t size, uint64_t identity);

#endif
