/* Decodes GPTQ matrices. */
#include "engine/files/types/gptq.h"

#include "engine/files/types/little_endian.h"

static size_t group_of(const GptqMatrix *matrix, size_t column) {
    return matrix->column_groups ? read_u32(matrix->column_groups + 4 * column)
                                 : column / matrix->group_size;
}

static int zero_at(const GptqMatrix *matrix, size_t index) {
    return (matrix->zeros[index / 2] >> 4 * (index % 2) & 15) + matrix->zeros_lack_one;
}

static float scale_at(const GptqMatrix *matrix, size_t index) {
    float scale = 0;
    matrix->scale_type->to_floats(matrix->scales + index * matrix->scale_type->block_bytes, 1,
                                  &scale);
    return scale;
}

static void read_codes(const GptqMatrix *matrix, size_t row, size_t column, int bias,
                       uint8_t *codes) {
    for (size_t first = 0; first < SLAB; first += 8) {
        uint32_t word = read_u32(matrix->codes + 4 * ((column + first) / 8 * matrix->rows + row));
        for (size_t i = 0; i < 8; i++)
            codes[first + i] = (uint8_t)((int)(word >> 4 * i & 15) + bias);
    }
}

bool gptq_is_sound(const GptqMatrix *matrix) {
    for (size_t column = 0; column < matrix->columns; column++)
        if (group_of(matrix, column) >= matrix->groups)
            return false;
    return true;
}

TileFormat gptq_format(const GptqMatrix *matrix) {
    size_t ends = matrix->columns; /* its lowest bit divides the end of every run of one group */
    for (size_t column = 1; column < matrix->columns; column++)
        if (group_of(matrix, column) != group_of(matrix, column - 1))
            ends |= column;
    if (ends % SLAB != 0)
        return (TileFormat){.bits = FLOAT_BITS};
    for (size_t i = 0; i < matrix->groups * matrix->rows; i++)
        if (zero_at(matrix, i) != 8)
            return tile_zero_point_format(ends);
    return weight_type(GGML_Q4_0)->format;
}

void gptq_codes(const GptqMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                TileBlock *out) {
    size_t index = group_of(matrix, column) * matrix->rows + row;
    out->scale = half_from_float(scale_at(matrix, index));
    int bias = format->zero - zero_at(matrix, index);
    if (format->zero_slabs) {
        out->min = half_from_float((float)bias);
        bias = 0;
    }
    for (size_t first = 0; first < tile_block_columns(format); first += SLAB)
        read_codes(matrix, row, column + first, bias, out->codes + first);
}

void gptq_floats(const GptqMatrix *matrix, size_t row, size_t column, float *values) {
    uint8_t codes[SLAB];
    read_codes(matrix, row, column, 0, codes);
    for (size_t i = 0; i < SLAB; i++) {
        size_t index = group_of(matrix, column + i) * matrix->rows + row;
        values[i] = scale_at(matrix, index) * (float)(codes[i] - zero_at(matrix, index));
    }
}
