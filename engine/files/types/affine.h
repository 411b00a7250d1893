/* A matrix of an OpenVINO model: weight = scale * (level(code) - zero), with a scale and a zero for
 * each run of `group_size` weights in a row. */
#ifndef ENGINE_FILES_TYPES_AFFINE_H
#define ENGINE_FILES_TYPES_AFFINE_H

#include "engine/files/types/element.h"
#include "engine/files/types/weight_type.h"

typedef struct {
    size_t columns, group_size; /* the second divides the first */
    Elements codes;             /* [rows][columns], of 4 or 8 bits */
    Elements scales;            /* [rows][groups] */
    Elements zeros;             /* integers, as many as the scales, or one, or none */
    const float *factors;       /* [columns], which AWQ applies to the input; or NULL */
} AffineMatrix;

/* The type of a tensor that is such a matrix. It has no blocks to decode. */
extern const WeightType AFFINE_TYPE;

/* The narrowest format that holds it, or FLOAT_BITS if there is none. */
TileFormat affine_format(const AffineMatrix *matrix);
bool affine_equal(const AffineMatrix *a, const AffineMatrix *b);

/* The block that starts at `column`, in that format or, unless that has levels, a wider one. False
 * if it does not fit: 8-bit codes can lie further from their zero than a signed byte reaches. */
bool affine_codes(const AffineMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                  TileBlock *out);
void affine_floats(const AffineMatrix *matrix, size_t row, size_t column, float *values);

#endif
