/* Lays out and fills the packed vision tower. */
#include "engine/packed/packed_tower.h"

#include <stdlib.h>
#include <string.h>

#include "engine/packed/packed_cache.h"
#include "kernels/bump.h"

/* Rows or columns, as `parts` runs of `size` that each take the room of `padded`. */
typedef struct {
    uint32_t parts, size, padded;
} Axis;

typedef struct {
    Axis rows, columns;
    bool is_vector, is_padded;
} Layout;

static Axis axis_of(uint32_t length, uint32_t parts, bool pads) {
    uint32_t size = length / parts;
    return (Axis){parts, size, pads ? (size + SLAB - 1) / SLAB * SLAB : size};
}

static size_t padded_index(Axis axis, size_t index) {
    return index / axis.size * axis.padded + index % axis.size;
}

static Layout layout_of(const TowerShape *shape, TowerTensor tensor) {
    TensorSize size = tower_tensor_size(shape, tensor);
    bool makes_heads = tensor.role >= TOWER_Q && tensor.role <= TOWER_V;
    bool takes_heads = tensor.is_bias ? makes_heads : tensor.role == TOWER_ATTENTION_OUT;
    Layout layout = {.is_vector = size.rows == 1 || tensor.role == TOWER_POSITIONS};
    layout.rows =
        axis_of(size.rows, makes_heads && !layout.is_vector ? shape->heads : 1, !layout.is_vector);
    layout.columns = axis_of(size.columns, takes_heads ? shape->heads : 1, true);
    layout.is_padded =
        layout.rows.padded > layout.rows.size || layout.columns.padded > layout.columns.size;
    return layout;
}

/* Pixels have 8 bits already, so the patches' small matrix stays floats and rounds them no more. */
static bool needs_floats(TowerTensor tensor, Layout layout) {
    return layout.is_vector || layout.is_padded || tensor.role == TOWER_PATCH;
}

static PackedTensor describe(const StoredTower *tower, TowerTensor tensor, bool keep_floats) {
    Layout layout = layout_of(&tower->shape, tensor);
    uint32_t rows = layout.rows.parts * layout.rows.padded;
    uint32_t columns = layout.columns.parts * layout.columns.padded;
    if (layout.is_vector)
        return (PackedTensor){.columns = rows * columns, .copies = 1};
    TileFormat format = {.bits = FLOAT_BITS};
    if (!needs_floats(tensor, layout)) {
        SourceMatrix stored = tower_matrix(tower, tensor);
        format = source_format(&stored);
    }
    if (format.bits == FLOAT_BITS && !keep_floats && tensor.role != TOWER_PATCH)
        format = weight_type(GGML_Q8_0)->format;
    return (PackedTensor){.rows = rows, .columns = columns, .copies = 1, .format = format};
}

static bool plan(const StoredTower *tower, uint64_t identity, bool keep_floats, Buffer *head) {
    size_t count = tower_tensor_count(&tower->shape);
    BumpAllocator allocator = {0};
    bump_alloc(&allocator, 1, sizeof(PackedHeader));
    size_t directory = allocator.used;
    bump_alloc(&allocator, count, sizeof(PackedTensor));
    if (!buffer_reserve(head, allocator.used))
        return false;
    head->length = allocator.used;
    PackedHeader *packed = memset(head->data, 0, head->length);
    PackedTensor *tensors = (void *)(head->data + directory);
    for (size_t i = 0; i < count; i++) {
        if (tower_tensor_size(&tower->shape, tower_tensor_at(i)).rows == 0)
            continue;
        tensors[i] = describe(tower, tower_tensor_at(i), keep_floats);
        tensors[i].offset = allocator.used;
        bump_alloc(&allocator, 1, packed_copy_bytes(&tensors[i]));
    }
    packed->tokenizer_offset = directory;
    packed->tokenizer_size = count * sizeof *tensors;
    packed_seal(packed, identity, allocator.used);
    return true;
}

/* `padded` is zeroed. False without memory. */
static bool read_padded(const StoredTower *tower, TowerTensor tensor, Layout layout,
                        float *padded) {
    TensorSize size = tower_tensor_size(&tower->shape, tensor);
    size_t stride = (size_t)layout.columns.parts * layout.columns.padded;
    float *values = malloc((size_t)size.rows * size.columns * sizeof *values);
    bool read = values && tower_floats(tower, tensor, values);
    for (size_t r = 0; read && r < size.rows; r++)
        for (size_t c = 0; c < size.columns; c += layout.columns.size)
            memcpy(padded + padded_index(layout.rows, r) * stride + padded_index(layout.columns, c),
                   values + r * size.columns + c, layout.columns.size * sizeof *values);
    free(values);
    return read;
}

static const char *inspect_vector(const float *values, size_t count, bool is_bias) {
    bool all_zero = true;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return "impossible values";
        all_zero &= values[i] == 0;
    }
    return all_zero && !is_bias ? "only zeros" : NULL;
}

static bool fill_tensor(const StoredTower *tower, TowerTensor tensor, const PackedTensor *packed,
                        ThreadPool *thread_pool, uint8_t *out, Error *error) {
    Layout layout = layout_of(&tower->shape, tensor);
    SourceMatrix source = tower_matrix(tower, tensor);
    float *floats = NULL;
    if (layout.is_vector && !read_padded(tower, tensor, layout, (void *)out))
        return fail_memory(error);
    if (!layout.is_vector && needs_floats(tensor, layout)) {
        floats = calloc((size_t)packed->rows * packed->columns, sizeof *floats);
        if (!floats || !read_padded(tower, tensor, layout, floats)) {
            free(floats);
            return fail_memory(error);
        }
        source = (SourceMatrix){(const void *)floats, weight_type(GGML_F32),
                                packed->columns * sizeof *floats, .name = source.name};
    }
    const char *damage = layout.is_vector
                             ? inspect_vector((const void *)out, packed->columns, tensor.is_bias)
                             : pack_matrix(&source, packed, thread_pool, out);
    free(floats);
    return !damage || fail(error, "%s: the model is damaged: tensor %s holds %s" DOWNLOAD_AGAIN,
                           tower->path, source.name, damage);
}

static bool fill(const void *source, const Buffer *head, const PackOptions *options, uint8_t *out,
                 Error *error) {
    const StoredTower *tower = source;
    ThreadPool *thread_pool = thread_pool_open(options->threads);
    bool filled = thread_pool || fail_memory(error);
    for (size_t i = 0; filled && i < tower_tensor_count(&tower->shape); i++) {
        TowerTensor tensor = tower_tensor_at(i);
        const PackedTensor *packed = packed_tower_tensor((const void *)head->data, tensor);
        filled = packed->offset == 0 ||
                 fill_tensor(tower, tensor, packed, thread_pool, out + packed->offset, error);
    }
    thread_pool_close(thread_pool);
    if (filled)
        memcpy(out, head->data, head->length);
    return filled;
}

const PackedHeader *packed_tower_load(const StoredTower *tower, const char *folder,
                                      const PackOptions *options, int *file, Error *error) {
    PackPlan work = {.options = options, .source = tower, .fill = fill, .is_tower = true};
    *file = -1;
    if (!source_identity(tower->path, &work.identity, error))
        return NULL;
    work.identity = ~work.identity + options->keep_floats;
    Error notice; /* the model's own load has given the same */
    const PackedHeader *packed = NULL;
    if (plan(tower, work.identity, options->keep_floats, &work.head))
        packed = packed_load_planned(&work, tower->path, folder, file, &notice, error);
    else
        (void)fail_memory(error);
    buffer_free(&work.head);
    return packed;
}
