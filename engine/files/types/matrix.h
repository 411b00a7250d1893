/* A matrix as a model's file stores it. */
#ifndef ENGINE_FILES_TYPES_MATRIX_H
#define ENGINE_FILES_TYPES_MATRIX_H

#include "engine/files/types/affine.h"
#include "engine/files/types/gptq.h"

/* Mapped until source_close. */
typedef struct {
    const uint8_t *data; /* rows one after another; need not be aligned */
    const WeightType *type;
    size_t row_bytes;
    GptqMatrix gptq;     /* instead of these three, if its `codes` are set */
    size_t first_column; /* of the stored ones; a whole number of blocks */
    const char *name;
    const AffineMatrix *affine; /* or else instead of the first three, from `first_row` on */
    size_t first_row;
} SourceMatrix;

/* The tile format that holds it; with FLOAT_BITS, it can only be read as floats. */
TileFormat source_format(const SourceMatrix *matrix);

/* The block of a row that starts at `column`. GPTQ and affine matrices also fit wider formats.
 * False for a slab of an affine matrix that must be read as floats. */
bool source_codes(const SourceMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                  TileBlock *block);
/* The slab that starts there, in a matrix of floats, GPTQ or an affine one. */
void source_floats(const SourceMatrix *matrix, size_t row, size_t column, float *values);

#endif
