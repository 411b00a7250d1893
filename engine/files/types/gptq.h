/* A matrix of a GPTQ checkpoint: weight = scale * (code - zero), with 4-bit codes, and a scale and
 * a zero for each row and group of columns. */
#ifndef ENGINE_FILES_TYPES_GPTQ_H
#define ENGINE_FILES_TYPES_GPTQ_H

#include "engine/files/types/weight_type.h"

/* The arrays need not be aligned. Words have 32 bits, and their first nibble is the lowest. */
typedef struct {
    size_t rows, columns, groups;
    const uint8_t *codes;  /* words [columns / 8][rows] */
    const uint8_t *zeros;  /* words [groups][rows / 8] */
    const uint8_t *scales; /* [groups][rows] */
    const WeightType *scale_type;
    const uint8_t *column_groups; /* words [columns]; NULL for groups of `group_size` in order */
    size_t group_size;
    bool zeros_lack_one;
} GptqMatrix;

/* Whether each column's group exists. The calls below rely on it. */
bool gptq_is_sound(const GptqMatrix *matrix);
/* The narrowest that holds it: Q4_0's if every zero is 8, else one with zero points. FLOAT_BITS
 * where a slab's columns lie in several groups, as they do after activation reordering. */
TileFormat gptq_format(const GptqMatrix *matrix);

/* The block that starts at `column`, in that format or a wider one; the slab there, as floats. */
void gptq_codes(const GptqMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                TileBlock *out);
void gptq_floats(const GptqMatrix *matrix, size_t row, size_t column, float *values);

#endif
