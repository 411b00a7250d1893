/* Decodes the quantised matrices of OpenVINO models. */
#include "engine/files/types/affine.h"

#include <string.h>

const WeightType AFFINE_TYPE = {.name = "quantised matrix", .block_weights = 1};

static float zero_at(const AffineMatrix *matrix, size_t group) {
    const Elements *zeros = &matrix->zeros;
    return zeros->count == 0 ? 0 : element_at(zeros, zeros->count == 1 ? 0 : group);
}

/* What makes a signed code unsigned, by an exclusive or. It is also added to the code's zero. */
static uint8_t sign_bit(ElementType type) {
    return type == ELEMENT_I4 ? 8 : type == ELEMENT_I8 ? 128 : 0;
}

TileFormat affine_format(const AffineMatrix *matrix) {
    const TileFormat floats = {.bits = FLOAT_BITS};
    ElementType type = matrix->codes.type;
    if (matrix->factors || matrix->group_size % SLAB != 0 || type == ELEMENT_NF4 ||
        type == ELEMENT_F8E4M3)
        return floats;
    if (type == ELEMENT_F4E2M1)
        return matrix->zeros.count == 0 ? weight_type(GGML_MXFP4)->format : floats;
    if (element_bits(type) == 8)
        return weight_type(GGML_Q8_0)->format;
    if (matrix->zeros.count <= 1 && zero_at(matrix, 0) + (float)sign_bit(type) == 8)
        return weight_type(GGML_Q4_0)->format;
    return tile_zero_point_format(matrix->group_size);
}

static bool same_elements(const Elements *a, const Elements *b) {
    return a->type == b->type && a->count == b->count &&
           (a->data == b->data || memcmp(a->data, b->data, elements_bytes(a)) == 0);
}

bool affine_equal(const AffineMatrix *a, const AffineMatrix *b) {
    return a->columns == b->columns && a->factors == b->factors &&
           same_elements(&a->scales, &b->scales) && same_elements(&a->zeros, &b->zeros) &&
           same_elements(&a->codes, &b->codes);
}

static void read_nibbles(const uint8_t *restrict bytes, uint8_t sign, uint8_t bias,
                         uint8_t *restrict codes) {
#pragma omp simd
    for (size_t i = 0; i < SLAB / 2; i++) {
        codes[2 * i] = (uint8_t)(((bytes[i] & 15) ^ sign) + bias);
        codes[2 * i + 1] = (uint8_t)((bytes[i] >> 4 ^ sign) + bias);
    }
}

static bool read_bytes(const uint8_t *restrict bytes, uint8_t sign, int bias,
                       uint8_t *restrict codes) {
    int all = 0;
#pragma omp simd reduction(| : all)
    for (size_t i = 0; i < SLAB; i++) {
        int code = (bytes[i] ^ sign) + bias;
        codes[i] = (uint8_t)code;
        all |= code;
    }
    return all >= 0 && all <= UINT8_MAX;
}

bool affine_codes(const AffineMatrix *matrix, size_t row, size_t column, const TileFormat *format,
                  TileBlock *out) {
    size_t first = row * matrix->columns + column, group = first / matrix->group_size;
    float scale = element_at(&matrix->scales, group);
    if (matrix->codes.type == ELEMENT_F4E2M1) {
        /* The tiles' levels are 16 times those of E2M1. */
        out->scale = half_from_float(scale / (16 * tile_scale_factor(format)));
        read_nibbles(matrix->codes.data + first / 2, 0, 0, out->codes);
        return true;
    }
    uint8_t sign = sign_bit(matrix->codes.type);
    int bias = format->zero - sign - (int)zero_at(matrix, group);
    out->scale = half_from_float(scale);
    if (element_bits(matrix->codes.type) == 8)
        return read_bytes(matrix->codes.data + first, sign, bias, out->codes);
    if (format->zero_slabs) {
        out->min = half_from_float((float)bias);
        bias = 0;
    }
    for (size_t i = 0; i < tile_block_columns(format); i += SLAB)
        read_nibbles(matrix->codes.data + (first + i) / 2, sign, (uint8_t)bias, out->codes + i);
    return true;
}

void affine_floats(const AffineMatrix *matrix, size_t row, size_t column, float *values) {
    size_t first = row * matrix->columns + column;
    for (size_t i = 0; i < SLAB;) {
        size_t group = (first + i) / matrix->group_size;
        size_t end = (group + 1) * matrix->group_size - first;
        float scale = element_at(&matrix->scales, group), zero = zero_at(matrix, group);
        for (; i < SLAB && i < end; i++)
            values[i] = scale * (element_at(&matrix->codes, first + i) - zero);
    }
    for (size_t i = 0; matrix->factors && i < SLAB; i++)
        values[i] *= matrix->factors[column + i];
}
