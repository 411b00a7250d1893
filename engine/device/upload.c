/* Cuts the packed model between tensors into blocks, each of which is one allocation. */
#include "engine/device/upload.h"

#include "kernels/gpu/gpu.h"

/* Few allocations make a submission cheap, but a large one may find no gap. */
static const size_t USUAL_BLOCK_BYTES = (size_t)1 << 30;

typedef struct {
    uint64_t offset, bytes; /* in the packed model */
    uint8_t *memory;
    bool on_host; /* then the back end owns it */
} Block;

static size_t tensor_count(const PackedHeader *packed) {
    return (size_t)stored_layers(&packed->shape) * TENSOR_ROLES;
}

/* Tensors lie in the order of the directory, and each ends where the next starts. */
static size_t tensor_bytes(const PackedHeader *packed, size_t index) {
    uint64_t offset = packed->tensors[index].offset;
    while (offset && ++index < tensor_count(packed))
        if (packed->tensors[index].offset)
            return packed->tensors[index].offset - offset;
    return offset ? packed->size - offset : 0;
}

static size_t end_layer(const Upload *upload, const PackedHeader *packed) {
    return stored_layers(&packed->shape) - upload->layers_after;
}

/* Per-layer embeddings and both kinds of draft look tokens up again, and a tied head is the
 * embedding. */
static bool holds(const Upload *upload, const PackedHeader *packed, size_t index) {
    const ModelShape *shape = &packed->shape;
    size_t layer = index / TENSOR_ROLES;
    bool is_last = upload->layers_after == 0;
    if (upload->is_fusion_only)
        return index == TENSOR_FUSION;
    switch (index) {
    case TENSOR_EMBEDDING:
        return upload->layers_before == 0 || shape->ple_width > 0 ||
               (is_last && (shape->tied_head || shape->has_mtp || upload->serves_drafter));
    case TENSOR_FREQUENCIES:
    case TENSOR_SLIDING_FREQUENCIES:
        return true;
    case TENSOR_FINAL_NORM:
    case TENSOR_HEAD:
        return is_last;
    default:
        return layer >= upload->layers_before && layer < end_layer(upload, packed);
    }
}

static size_t held_bytes(const Upload *upload, const PackedHeader *packed, size_t index) {
    return holds(upload, packed, index) ? tensor_bytes(packed, index) : 0;
}

UploadBytes upload_bytes(const Upload *upload, const PackedHeader *packed) {
    UploadBytes sum = {0};
    for (size_t i = 0; i < tensor_count(packed); i++) {
        size_t bytes = held_bytes(upload, packed, i);
        sum.total += bytes;
        sum.in_layers += i == TENSOR_EMBEDDING || i == TENSOR_HEAD ? 0 : bytes;
        sum.largest = bytes > sum.largest ? bytes : sum.largest;
    }
    return sum;
}

UploadBytes upload_expert_bytes(const Upload *upload, const PackedHeader *packed, size_t layers) {
    UploadBytes sum = {0};
    for (size_t layer = end_layer(upload, packed) - layers; layers > 0; layer++, layers--) {
        size_t bytes = 0;
        for (TensorRole role = TENSOR_EXPERT_GATE; role <= TENSOR_EXPERT_DOWN; role++)
            bytes += tensor_bytes(packed, layer * TENSOR_ROLES + role);
        sum.total += bytes;
        sum.largest = bytes > sum.largest ? bytes : sum.largest;
    }
    return sum;
}

static bool stays_on_host(const Upload *upload, const PackedHeader *packed, size_t index) {
    TensorRole role = index % TENSOR_ROLES;
    return role >= TENSOR_EXPERT_GATE && role <= TENSOR_EXPERT_DOWN &&
           index / TENSOR_ROLES + upload->host_layers >= end_layer(upload, packed);
}

static bool add_block(Upload *upload, const PackedHeader *packed, Backend *b, Block block) {
    if (!buffer_reserve(&upload->blocks, sizeof block))
        return false;
    block.memory = block.on_host ? gpu_host_experts(b, block.bytes) : b->ops->alloc(b, block.bytes);
    if (!block.memory)
        return false;
    buffer_add(&upload->blocks, &block, sizeof block);
    if (block.on_host) {
        memcpy(block.memory, (const uint8_t *)packed + block.offset, block.bytes);
        return true;
    }
    b->ops->write(b, block.memory, (const uint8_t *)packed + block.offset, block.bytes);
    return b->ops->read(b, block.memory, 1) != NULL;
}

bool upload_weights(Upload *upload, const PackedHeader *packed, Backend *backend, size_t cap) {
    size_t most = cap < USUAL_BLOCK_BYTES ? cap : USUAL_BLOCK_BYTES;
    Block block = {0};
    for (size_t i = 0; i < tensor_count(packed); i++) {
        size_t bytes = held_bytes(upload, packed, i);
        bool on_host = stays_on_host(upload, packed, i);
        bool is_full = on_host != block.on_host || (!on_host && block.bytes + bytes > most) ||
                       packed->tensors[i].offset != block.offset + block.bytes;
        if (bytes > 0 && block.bytes > 0 && is_full) {
            if (!add_block(upload, packed, backend, block))
                return false;
            block.bytes = 0;
        }
        if (block.bytes == 0)
            block = (Block){packed->tensors[i].offset, .on_host = on_host};
        block.bytes += bytes;
    }
    return add_block(upload, packed, backend, block);
}

static size_t block_count(const Upload *upload) {
    return upload->blocks.length / sizeof(Block);
}

void upload_free(Upload *upload, Backend *backend) {
    const Block *blocks = (const void *)upload->blocks.data;
    for (size_t i = 0; i < block_count(upload); i++)
        if (!blocks[i].on_host)
            backend->ops->release(backend, blocks[i].memory, blocks[i].bytes);
    buffer_free(&upload->blocks);
}

const uint8_t *upload_address(const Upload *upload, const PackedHeader *packed,
                              const PackedTensor *tensor) {
    const Block *blocks = (const void *)upload->blocks.data;
    for (size_t i = 0; i < block_count(upload); i++)
        if (tensor->offset - blocks[i].offset < blocks[i].bytes)
            return blocks[i].memory + (tensor->offset - blocks[i].offset);
    static const uint64_t ELSEWHERE;
    if (!tensor->offset)
        return NULL;
    return block_count(upload) > 0 ? (const void *)&ELSEWHERE
                                   : (const uint8_t *)packed + tensor->offset;
}
