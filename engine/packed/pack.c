/* Fills the packed model's tensors from the source, one tile to a task. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "engine/packed/packed.h"
#include "kernels/cpu/parallel.h"

/* What the tasks found in a tensor's values. */
typedef struct {
    atomic_bool impossible_value, weight;
} Seen;

typedef struct {
    SourceMatrix source;
    Matrix matrix;
    bool from_floats;
    uint8_t *out;
    Seen *seen;
} Packing;

/* As Q8_0, but the codes are rounded against the scale as it is stored. */
static void quantize_block(const float *values, TileBlock *block) {
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < SLAB; i++)
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    block->scale = half_from_float(largest / 127);
    if (largest >= 127.4F * half_to_float(block->scale)) /* a tiny scale, rounded far down */
        block->scale++;
    float inverse = 1 / half_to_float(block->scale);
    const float rounder = 0x1.8p23F + 128; /* leaves the nearest integer plus 128 in the low byte */
#pragma omp simd
    for (size_t i = 0; i < SLAB; i++)
        block->codes[i] = (uint8_t)float_bits(values[i] * inverse + rounder);
}

/* Rounding to bytes would turn an infinite or NaN weight into a plausible one. */
static void inspect(const TileFormat *format, const TileBlock *block, const float *values,
                    bool from_floats, Seen *seen) {
    float min = format->zero_slabs ? 0 : half_to_float(block->min);
    float scales = fabsf(half_to_float(block->scale)) + fabsf(min), size = 0;
#pragma omp simd reduction(+ : size)
    for (size_t i = 0; i < SLAB; i++)
        size += fabsf(values[i]);
    if (!isfinite(size + scales))
        seen->impossible_value = true;
    /* quantize_block gives even a block of zeros a scale. */
    if ((from_floats ? size : scales) > 0 && !seen->weight)
        seen->weight = true;
}

static void pack_block(const Packing *work, size_t first_row, size_t column, uint8_t *out) {
    const Matrix *matrix = &work->matrix;
    TileBlock blocks[TILE_ROWS];
    for (size_t r = 0; r < TILE_ROWS; r++) {
        float values[SLAB] = {0};
        blocks[r].scale = blocks[r].min = 0;
        bool from_floats = work->from_floats;
        if (first_row + r >= matrix->rows) {
            blocks[r] = (TileBlock){0};
        } else if (from_floats || !source_codes(&work->source, first_row + r, column,
                                                &matrix->format, &blocks[r])) {
            from_floats = true;
            source_floats(&work->source, first_row + r, column, values);
            if (matrix->format.bits != FLOAT_BITS)
                quantize_block(values, &blocks[r]);
            for (size_t c = 0; matrix->format.bits == FLOAT_BITS && c < SLAB; c++)
                memcpy(out + (c * TILE_ROWS + r) * sizeof(float), &values[c], sizeof(float));
        }
        inspect(&matrix->format, &blocks[r], values, from_floats, work->seen);
    }
    if (matrix->format.bits != FLOAT_BITS)
        tile_pack_block(&matrix->format, blocks, out);
}

static void pack_tile(const void *context, size_t tile) {
    const Packing *work = context;
    const TileFormat *format = &work->matrix.format;
    uint8_t *out = work->out + tile * tile_bytes(&work->matrix);
    for (size_t column = 0; column < work->matrix.columns; column += tile_block_columns(format)) {
        pack_block(work, tile * TILE_ROWS, column, out);
        out += tile_block_bytes(format);
    }
}

static void pack_tiles(const SourceMatrix *source, const PackedTensor *tensor,
                       ThreadPool *thread_pool, uint8_t *out, Seen *seen) {
    bool from_floats =
        tensor->format.bits == FLOAT_BITS || source_format(source).bits == FLOAT_BITS;
    Packing work = {
        *source, {NULL, tensor->rows, tensor->columns, tensor->format}, from_floats, .seen = seen};
    work.out = out;
    parallel_for(thread_pool, matrix_tiles(&work.matrix), pack_tile, &work);
}

const char *pack_matrix(const SourceMatrix *source, const PackedTensor *tensor,
                        ThreadPool *thread_pool, uint8_t *out) {
    Seen seen = {false, false};
    pack_tiles(source, tensor, thread_pool, out, &seen);
    return seen.impossible_value ? "impossible values" : seen.weight ? NULL : "only zeros";
}

/* Files have [channels][width]; the kernels want [width][channels]. */
static bool pack_convolution(const Source *source, uint32_t layer, size_t count, float *out,
                             Error *error) {
    float *stored = malloc(count * sizeof *stored);
    if (!stored)
        return fail_memory(error);
    size_t width = source_shape(source)->conv_width;
    bool read = source_vector(source, TENSOR_DELTA_CONV, layer, count, stored, error);
    for (size_t i = 0; read && i < count; i++)
        out[i % width * (count / width) + i / width] = stored[i];
    free(stored);
    return read;
}

/* Each expert's matrix goes `stride` bytes after the one before. */
static bool pack_tensor(const Source *source, uint32_t layer, TensorRole role,
                        const PackedTensor *tensor, ThreadPool *thread_pool, uint8_t *out,
                        size_t stride, Error *error) {
    if (role == TENSOR_DELTA_CONV)
        return pack_convolution(source, layer, tensor->columns, (void *)out, error);
    if (tensor->rows == 0)
        return source_vector(source, role, layer, tensor->columns, (void *)out, error);
    Seen seen = {false, false};
    SourceMatrix matrix = {0};
    for (uint32_t copy = 0; copy < tensor->copies; copy++) {
        if (!source_matrix(source, role, layer, copy, tensor->rows, tensor->columns, &matrix,
                           error))
            return false;
        pack_tiles(&matrix, tensor, thread_pool, out + copy * stride, &seen);
        if (seen.impossible_value)
            return source_refuse(source, &matrix, "impossible values", error);
    }
    return seen.weight || source_refuse(source, &matrix, "only zeros", error);
}

static bool pack_tensors(const Source *source, const PackedHeader *packed,
                         const PackOptions *options, ThreadPool *thread_pool, uint8_t *out,
                         Error *error) {
    for (uint32_t layer = 0; layer < stored_layers(&packed->shape); layer++) {
        for (TensorRole role = 0; role < TENSOR_ROLES; role++) {
            const PackedTensor *tensor = packed_tensor(packed, layer, role);
            if (tensor->offset == 0)
                continue;
            if (options->progress)
                options->progress(options->progress_context,
                                  (double)tensor->offset / (double)packed->size);
            if (!pack_tensor(source, layer, role, tensor, thread_pool, out + tensor->offset,
                             packed_copy_bytes(tensor), error))
                return false;
        }
    }
    return true;
}

/* Packs the head's tensors over one another, only to see whether that fails. */
static bool try_mtp(const Source *source, const PackedTensor *tensors, int threads, bool *sound,
                    Error *cause) {
    size_t largest = 1;
    for (TensorRole role = 0; role < TENSOR_ROLES; role++) {
        size_t bytes = packed_copy_bytes(&tensors[role]);
        largest = bytes > largest ? bytes : largest;
    }
    uint8_t *scratch = calloc(largest, 1);
    ThreadPool *thread_pool = scratch ? thread_pool_open(threads) : NULL;
    uint32_t layer = source_shape(source)->layers;
    for (TensorRole role = 0; thread_pool && *sound && role < TENSOR_ROLES; role++)
        *sound = tensors[role].copies == 0 ||
                 pack_tensor(source, layer, role, &tensors[role], thread_pool, scratch, 0, cause);
    bool tried = thread_pool != NULL;
    if (thread_pool)
        thread_pool_close(thread_pool);
    free(scratch);
    return tried;
}

bool packed_check_mtp(Source *source, const PackOptions *options, Error *notice, Error *error) {
    const ModelShape *shape = source_shape(source);
    if (!shape->has_mtp)
        return true;
    PackedTensor tensors[TENSOR_ROLES] = {0};
    Error cause;
    bool sound =
        packed_describe_layer(source, shape->layers, options->keep_floats, tensors, &cause);
    if (sound && !try_mtp(source, tensors, options->threads, &sound, &cause))
        return fail_memory(error);
    if (!sound) {
        source_drop_mtp(source);
        error_set(notice, "running without the multi-token head: %s", cause.message);
    }
    return true;
}

bool packed_fill(const Source *source, const Buffer *head, const PackOptions *options, uint8_t *out,
                 Error *error) {
    ThreadPool *thread_pool = thread_pool_open(options->threads);
    if (!thread_pool)
        return fail_memory(error);
    bool packed = pack_tensors(source, (const void *)head->data, options, thread_pool, out, error);
    thread_pool_close(thread_pool);
    if (!packed)
        return false;
    memcpy(out, head->data, head->length);
    if (options->progress)
        options->progress(options->progress_context, 1);
    return true;
}
