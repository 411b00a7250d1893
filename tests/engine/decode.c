/* Decodes weights for the Python tests:
 *
 *     decode TYPE_ID < BLOCKS > FLOATS 2> BYTES
 *     decode /PATH/OF/MODEL [--tiles] > FLOATS 2> BITS_AND_COUNTS
 *
 * The first reads a matrix of 64 x 1024. Writes its floats as weight_type_decode gives them and,
 * for a quantised type, again as they come back from tiles, and the size of those. Exits with 77
 * for a type that we lack. The second writes the matrices of a model's first layer, as they come
 * back from tiles, and the bits that a weight takes there. What may be packed as floats is, unless
 * --tiles is given. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/load.h"
#include "engine/model/model.h"

enum { UNREADABLE = 77, ROWS = 64, COLUMNS = 1024, WEIGHTS = ROWS * COLUMNS };
_Static_assert(ROWS % TILE_ROWS == 0, "the matrix is made of whole tiles");

static uint8_t stored[WEIGHTS * sizeof(float)], tiles[WEIGHTS * sizeof(float)];
static float values[WEIGHTS];

static void decode_through_tiles(const WeightType *type) {
    size_t blocks = COLUMNS / type->block_weights;
    uint8_t *out = tiles;
    for (size_t first = 0; first < ROWS; first += TILE_ROWS) {
        for (size_t block = 0; block < blocks; block++, out += tile_block_bytes(&type->format)) {
            TileBlock rows[TILE_ROWS] = {0};
            for (size_t i = 0; i < TILE_ROWS; i++)
                type->to_codes(stored + ((first + i) * blocks + block) * type->block_bytes,
                               &rows[i]);
            tile_pack_block(&type->format, rows, out);
        }
    }
    Matrix matrix = {.tiles = tiles, .rows = ROWS, .columns = COLUMNS, .format = type->format};
    for (size_t row = 0; row < ROWS; row++)
        matrix_row(&matrix, row, values + row * COLUMNS);
    fprintf(stderr, "%zu\n", (size_t)(out - tiles));
}

static int decode_layer(const char *path, bool keep_floats) {
    Error error;
    Model *model = model_open(path, &(ExtractModelOptions){.device = "cpu"}, keep_floats, &error);
    if (!model)
        return 1;
    for (TensorRole role = TENSOR_MIXER_NORM; role < TENSOR_ROLES; role++) {
        const PackedTensor *tensor = packed_tensor(model->packed, 0, role);
        Matrix matrix = {(const uint8_t *)model->packed + tensor->offset, tensor->rows,
                         tensor->columns, tensor->format};
        for (size_t row = 0; row < (size_t)tensor->copies * tensor->rows; row++) {
            matrix_row(&matrix, row, values);
            fwrite(values, sizeof *values, matrix.columns, stdout);
        }
        if (tensor->rows > 0)
            fprintf(stderr, "%g %zu\n",
                    8.0 * (double)tile_bytes(&matrix) / TILE_ROWS / matrix.columns,
                    (size_t)tensor->copies * tensor->rows * tensor->columns);
    }
    extract_model_close(model);
    return 0;
}

int main(int count, char **arguments) {
    if (count < 2)
        return 2;
    if (arguments[1][0] == '/')
        return decode_layer(arguments[1], count == 2);
    const WeightType *type = weight_type(strtoul(arguments[1], NULL, 10));
    if (!type || !weight_type_readable(type))
        return UNREADABLE;
    size_t blocks = WEIGHTS / type->block_weights;
    if (fread(stored, type->block_bytes, blocks, stdin) != blocks || getchar() != EOF)
        return 1;

    weight_type_decode(type, stored, WEIGHTS, values);
    fwrite(values, sizeof *values, WEIGHTS, stdout);
    if (type->to_codes) {
        decode_through_tiles(type);
        fwrite(values, sizeof *values, WEIGHTS, stdout);
    }
    return 0;
}
