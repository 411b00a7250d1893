/* Random data for the self-test, and the comparison of results. */
#include "kernels/gpu/check/harness.h"

#include <assert.h>
#include <stdlib.h>

static uint32_t random_bits(Harness *h) {
    h->seed = h->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(h->seed >> 32);
}

static float random_float(Harness *h, float middle, float spread) {
    return middle + spread * ((float)random_bits(h) * 0x1p-31F - 1);
}

void *harness_zeros(Harness *h, size_t bytes) {
    assert(h->allocation_count < MAX_HARNESS_ALLOCATIONS);
    void *memory = h->failed ? NULL : h->b->ops->alloc(h->b, bytes);
    h->failed = !memory;
    h->allocations[h->allocation_count].memory = memory;
    h->allocations[h->allocation_count++].bytes = bytes;
    return memory;
}

/* Frees `host`, which may be NULL. */
static void *bring(Harness *h, void *host, size_t bytes) {
    h->failed |= !host;
    void *memory = harness_zeros(h, bytes);
    if (memory)
        h->b->ops->write(h->b, memory, host, bytes);
    free(host);
    return memory;
}

float *harness_floats(Harness *h, size_t count, float middle, float spread) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = random_float(h, middle, spread);
    return bring(h, values, count * sizeof *values);
}

static void random_points(Harness *h, const TileFormat *format, TileBlock *block) {
    for (size_t g = 0; g < sizeof block->sub_scale; g++)
        block->sub_scale[g] =
            (int8_t)(format->shares_sub_scales && g % 2 ? block->sub_scale[g - 1]
                                                        : (block->sub_scale[g] & 31) | 1);
    for (size_t i = 0; i < MAX_BLOCK / 4; i++) {
        uint32_t bits = random_bits(h);
        block->indices[i] = (uint16_t)(bits >> (32 - format->index_bits));
        block->signs[i / 2] = (uint8_t)bits;
    }
}

/* Its weights are about `size`, and centred on zero. */
static void random_block(Harness *h, const TileFormat *format, float size, TileBlock *block) {
    unsigned codes = 1U << format->bits;
    unsigned top = format->has_levels ? format->levels[codes - 1] : codes - 1;
    unsigned subs = format->bits == 2 ? 16 : format->index_bits ? 32 : 64;
    float scale = size * 4 / (float)top / (format->groups ? (float)subs / 2 : 1);
    block->scale = half_from_float(random_float(h, scale, scale / 4) / tile_scale_factor(format));
    block->min = half_from_float(random_float(h, -scale * (float)top / 2, scale));
    if (format->zero_slabs)
        block->min = half_from_float(-(float)(4 + random_bits(h) % 8));
    for (size_t g = 0; g < sizeof block->sub_scale; g++) {
        int sub = (int)(random_bits(h) % subs);
        block->sub_scale[g] = (int8_t)(format->has_min || g % 3 ? sub : -sub);
        block->sub_min[g] = (int8_t)(sub ^ (int)(random_bits(h) % 4));
    }
    if (format->index_bits)
        random_points(h, format, block);
    for (size_t c = 0; !format->index_bits && c < tile_block_columns(format); c++)
        block->codes[c] = (uint8_t)(random_bits(h) % codes);
}

/* Writes a block of 32 rows, packed or as floats. Returns its size. */
static size_t random_tile_block(Harness *h, const TileFormat *format, float size, uint8_t *out) {
    bool packed = format->bits != FLOAT_BITS && !h->is_exact;
    size_t columns = tile_block_columns(format);
    TileBlock blocks[TILE_ROWS];
    for (size_t r = 0; r < TILE_ROWS; r++) {
        float values[MAX_BLOCK];
        if (format->bits == FLOAT_BITS) {
            for (size_t c = 0; c < columns; c++)
                values[c] = random_float(h, 0, 2 * size);
        } else {
            random_block(h, format, size, &blocks[r]);
            tile_block_values(format, &blocks[r], values);
        }
        for (size_t c = 0; !packed && c < columns; c++)
            memcpy(out + (c * TILE_ROWS + r) * sizeof(float), &values[c], sizeof(float));
    }
    if (!packed)
        return columns * TILE_ROWS * sizeof(float);
    tile_pack_block(format, blocks, out);
    return tile_block_bytes(format);
}

Matrix harness_matrix(Harness *h, const TileFormat *format, uint32_t rows, uint32_t columns,
                      uint32_t copies) {
    Matrix matrix = {NULL, rows, columns, h->is_exact ? (TileFormat){.bits = FLOAT_BITS} : *format};
    size_t bytes = matrix_bytes(&matrix) * copies;
    uint8_t *tiles = malloc(bytes);
    for (size_t done = 0; tiles && done < bytes;)
        done += random_tile_block(h, format, 1 / sqrtf((float)columns), tiles + done);
    matrix.tiles = bring(h, tiles, bytes);
    return matrix;
}

uint32_t harness_step(Harness *h, const Run *runs, uint32_t count, uint32_t vocabulary) {
    Step *step = &h->step;
    *step = (Step){
        .tokens = h->tokens, .runs = h->runs, .outputs = h->outputs, .has_prompt = h->in_bytes};
    for (; !h->failed && step->run_count < count; step->run_count++) {
        h->runs[step->run_count] = runs[step->run_count];
        h->runs[step->run_count].first_row = step->rows;
        step->rows += runs[step->run_count].rows;
    }
    assert(count <= 2 && step->rows <= MAX_HARNESS_ROWS);
    for (uint32_t row = 0; row < step->rows; row++) {
        h->tokens[row] = (int32_t)(random_bits(h) % vocabulary);
        if (row % 3 == (step->rows - 1) % 3)
            h->outputs[step->output_count++] = row;
    }
    h->b->ops->load_step(h->b, step);
    return step->rows;
}

float *harness_result(Harness *h, size_t count) {
    assert(h->result_count < MAX_HARNESS_RESULTS);
    float *values = h->failed ? NULL : calloc(count, sizeof *values);
    h->failed = !values;
    h->results[h->result_count].values = values;
    h->results[h->result_count++].count = count;
    return values;
}

const void *harness_read(Harness *h, const void *memory, size_t bytes) {
    const void *host = h->failed ? NULL : h->b->ops->read(h->b, memory, bytes);
    h->failed = !host;
    return host;
}

void harness_keep(Harness *h, const float *memory, size_t count) {
    const float *host = harness_read(h, memory, count * sizeof *host);
    float *values = harness_result(h, count);
    if (host && values)
        memcpy(values, host, count * sizeof *host);
}

double harness_error(const Harness *found, const Harness *expected) {
    if (found->failed || expected->failed || expected->result_count == 0)
        return NAN;
    double worst = 0;
    for (size_t r = 0; r < expected->result_count; r++) {
        const float *right = expected->results[r].values;
        size_t count = expected->results[r].count;
        double squares = 0;
        for (size_t i = 0; i < count; i++)
            squares += (double)right[i] * right[i];
        double size = sqrt(squares / (double)count);
        for (size_t i = 0; i < count && !isnan(worst); i++) {
            double error = fabsf(found->results[r].values[i] - right[i]) / size;
            worst = error <= worst ? worst : error;
        }
    }
    return worst;
}

void harness_end(Harness *h) {
    for (size_t i = 0; i < h->allocation_count; i++)
        h->b->ops->release(h->b, h->allocations[i].memory, h->allocations[i].bytes);
    for (size_t i = 0; i < h->result_count; i++)
        free(h->results[i].values);
}
