/* Decodes the elements of OpenVINO's constants. The levels are format constants. */
#include "engine/files/types/element.h"

#include <math.h>
#include <string.h>

#include "engine/files/types/little_endian.h"
#include "kernels/half.h"

static const struct {
    const char *name;
    size_t bits;
} TYPES[ELEMENT_UNKNOWN] = {
    [ELEMENT_U4] = {"u4", 4},         [ELEMENT_I4] = {"i4", 4},
    [ELEMENT_U8] = {"u8", 8},         [ELEMENT_I8] = {"i8", 8},
    [ELEMENT_I32] = {"i32", 32},      [ELEMENT_I64] = {"i64", 64},
    [ELEMENT_NF4] = {"nf4", 4},       [ELEMENT_F4E2M1] = {"f4e2m1", 4},
    [ELEMENT_F8E4M3] = {"f8e4m3", 8}, [ELEMENT_F8E8M0] = {"f8e8m0", 8},
    [ELEMENT_F16] = {"f16", 16},      [ELEMENT_BF16] = {"bf16", 16},
    [ELEMENT_F32] = {"f32", 32},
};

static const float NF4_LEVELS[16] = {-1.0F,        -0.6961928F,  -0.52507305F,  -0.3949175F,
                                     -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
                                     0.0795803F,   0.1609302F,   0.2461123F,    0.33791524F,
                                     0.44070983F,  0.562617F,    0.72295684F,   1.0F};
static const float E2M1_LEVELS[16] = {0, 0.5F,  1,  1.5F,  2,  3,  4,  6,
                                      0, -0.5F, -1, -1.5F, -2, -3, -4, -6};

ElementType element_type(const char *name) {
    ElementType type = 0;
    while (type < ELEMENT_UNKNOWN && strcmp(TYPES[type].name, name) != 0)
        type++;
    return type;
}

size_t element_bits(ElementType type) {
    return TYPES[type].bits;
}

size_t elements_bytes(const Elements *elements) {
    return (elements->count * element_bits(elements->type) + 7) / 8;
}

/* As a half, its bits stand for a 256th of its value. */
static float e4m3_to_float(uint8_t bits) {
    Half half = (Half)((bits & 0x80) << 8 | (bits & 0x7F) << 7);
    return (bits & 0x7F) == 0x7F ? NAN : 256 * half_to_float(half);
}

float element_at(const Elements *elements, size_t index) {
    const uint8_t *at = elements->data + index * element_bits(elements->type) / 8;
    int nibble = *at >> 4 * (index % 2) & 15;
    switch (elements->type) {
    case ELEMENT_U4:
        return (float)nibble;
    case ELEMENT_I4:
        return (float)((nibble ^ 8) - 8);
    case ELEMENT_U8:
        return *at;
    case ELEMENT_I8:
        return (int8_t)*at;
    case ELEMENT_I32:
        return (float)(int32_t)read_u32(at);
    case ELEMENT_I64:
        return (float)(int64_t)(read_u32(at) | (uint64_t)read_u32(at + 4) << 32);
    case ELEMENT_NF4:
        return NF4_LEVELS[nibble];
    case ELEMENT_F4E2M1:
        return E2M1_LEVELS[nibble];
    case ELEMENT_F8E4M3:
        return e4m3_to_float(*at);
    case ELEMENT_F8E8M0:
        return *at == UINT8_MAX ? NAN : ldexpf(1, *at - 127);
    case ELEMENT_F16:
        return half_to_float(read_u16(at));
    case ELEMENT_BF16:
        return float_from_bits((uint32_t)read_u16(at) << 16);
    default:
        return float_from_bits(read_u32(at));
    }
}
