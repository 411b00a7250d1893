/* Reads parts of a stored matrix, whatever its layout. */
#include "engine/files/types/matrix.h"

static const uint8_t *block_at(const SourceMatrix *matrix, size_t row, size_t column) {
    const WeightType *type = matrix->type;
    return matrix->data + row * matrix->row_bytes +
           column / type->block_weights * type->block_bytes;
}

TileFormat source_format(const SourceMatrix *matrix) {
    if (matrix->affine)
        return affine_format(matrix->affine);
    if (matrix->gptq.codes)
        return gptq_format(&matrix->gptq);
    return matrix->type->to_codes ? matrix->type->format : (TileFormat){.bits = FLOAT_BITS};
}

bool source_codes(const SourceMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                  TileBlock *block) {
    column += matrix->first_column;
    if (matrix->affine)
        return affine_codes(matrix->affine, matrix->first_row + row, column, format, block);
    if (matrix->gptq.codes)
        gptq_codes(&matrix->gptq, row, column, format, block);
    else
        matrix->type->to_codes(block_at(matrix, row, column), block);
    return true;
}

void source_floats(const SourceMatrix *matrix, size_t row, size_t column, float *values) {
    column += matrix->first_column;
    if (matrix->affine)
        affine_floats(matrix->affine, matrix->first_row + row, column, values);
    else if (matrix->gptq.codes)
        gptq_floats(&matrix->gptq, row, column, values);
    else
        matrix->type->to_floats(block_at(matrix, row, column), SLAB, values);
}
