/* Decoders for the weight types of GGUF and safetensors files.
 * The block layouts and the levels are format constants of ggml (MIT; docs/credits.md). */
#include "engine/files/types/weight_type.h"

#include <math.h>
#include <string.h>

#include "engine/files/types/lattice.h"
#include "engine/files/types/little_endian.h"

static void f32_to_floats(const uint8_t *data, size_t count, float *values) {
    memcpy(values, data, count * sizeof *values);
}

static void f16_to_floats(const uint8_t *data, size_t count, float *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = half_to_float(read_u16(data + 2 * i));
}

static void bf16_to_floats(const uint8_t *restrict data, size_t count, float *restrict values) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = float_from_bits((uint32_t)read_u16(data + 2 * i) << 16);
}

/* `count` bytes hold that many codes in their low nibbles, and the next ones in their high. */
static inline void split_nibbles(const uint8_t *restrict bytes, size_t count,
                                 uint8_t *restrict codes) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        codes[i] = bytes[i] & 15;
        codes[count + i] = bytes[i] >> 4;
    }
}

/* Puts the masked field at `shift` of each of 32 bytes above the nibble of a code. */
static inline void add_top_bits(const uint8_t *restrict bytes, unsigned shift, uint8_t mask,
                                uint8_t *restrict codes) {
    for (size_t i = 0; i < SLAB; i++)
        codes[i] |= (uint8_t)((bytes[i] >> shift & mask) << 4);
}

static void q8_0_to_codes(const uint8_t *restrict block, TileBlock *restrict out) {
    out->scale = read_u16(block);
    for (size_t i = 0; i < SLAB; i++)
        out->codes[i] = block[2 + i] ^ 0x80;
}

static void q4_0_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    split_nibbles(block + 2, 16, out->codes);
}

static void q4_1_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    out->min = read_u16(block + 2);
    split_nibbles(block + 4, 16, out->codes);
}

/* Four bytes of fifth bits, then the nibbles. */
static void five_bit_codes(const uint8_t *bytes, uint8_t *codes) {
    split_nibbles(bytes + 4, 16, codes);
    for (size_t i = 0; i < SLAB; i++)
        codes[i] |= (uint8_t)((bytes[i / 8] >> i % 8 & 1) << 4);
}

static void q5_0_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    five_bit_codes(block + 2, out->codes);
}

static void q5_1_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    out->min = read_u16(block + 2);
    five_bit_codes(block + 4, out->codes);
}

/* What Q4_K and Q5_K share: 16 bytes of scales at the start, and 128 of nibbles. */
static void k_scales_and_nibbles(const uint8_t *block, const uint8_t *nibbles, TileBlock *out) {
    out->scale = read_u16(block);
    out->min = read_u16(block + 2) ^ HALF_SIGN; /* the file's minimum is subtracted */
    const uint8_t *s = block + 4;
    for (size_t j = 0; j < 4; j++) {
        out->sub_scale[j] = (int8_t)(s[j] & 63);
        out->sub_min[j] = (int8_t)(s[j + 4] & 63);
        out->sub_scale[j + 4] = (int8_t)((s[j + 8] & 15) | s[j] >> 6 << 4);
        out->sub_min[j + 4] = (int8_t)(s[j + 8] >> 4 | s[j + 4] >> 6 << 4);
        split_nibbles(nibbles + 32 * j, 32, out->codes + 64 * j);
    }
}

static void q4_k_to_codes(const uint8_t *block, TileBlock *out) {
    k_scales_and_nibbles(block, block + 16, out);
}

static void q5_k_to_codes(const uint8_t *block, TileBlock *out) {
    k_scales_and_nibbles(block, block + 48, out);
    for (size_t j = 0; j < 8; j++)
        add_top_bits(block + 16, (unsigned)j, 1, out->codes + SLAB * j);
}

static void q6_k_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block + 208);
    memcpy(out->sub_scale, block + 192, 16);
    split_nibbles(block, 64, out->codes);
    split_nibbles(block + 64, 64, out->codes + 128);
    for (size_t j = 0; j < 8; j++)
        add_top_bits(block + 128 + 32 * (j / 4), 2 * (j % 4), 3, out->codes + SLAB * j);
}

/* What Q2_K and Q3_K share: two runs of 32 bytes, each with four slabs of bit pairs. */
static void k_bit_pairs(const uint8_t *restrict bytes, uint8_t *restrict codes) {
    for (size_t j = 0; j < 8; j++)
        for (size_t i = 0; i < SLAB; i++)
            codes[SLAB * j + i] = bytes[SLAB * (j / 4) + i] >> 2 * (j % 4) & 3;
}

static void q2_k_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block + 80);
    out->min = read_u16(block + 82) ^ HALF_SIGN;
    for (size_t g = 0; g < 16; g++) {
        out->sub_scale[g] = (int8_t)(block[g] & 15);
        out->sub_min[g] = (int8_t)(block[g] >> 4);
    }
    k_bit_pairs(block + 16, out->codes);
}

static void q3_k_to_codes(const uint8_t *restrict block, TileBlock *restrict out) {
    out->scale = read_u16(block + 108);
    for (size_t g = 0; g < 16; g++) {
        int low = block[96 + g % 8] >> 4 * (g / 8) & 15;
        int top = block[104 + g % 4] >> 2 * (g / 4) & 3;
        out->sub_scale[g] = (int8_t)((low | top << 4) - 32);
    }
    k_bit_pairs(block + 32, out->codes);
    for (size_t j = 0; j < 8; j++)
        for (size_t i = 0; i < SLAB; i++)
            out->codes[SLAB * j + i] |= (uint8_t)((block[i] >> j & 1) << 2);
}

/* With the format's shift, halves hold the scales from 2^-32 to 2^7. Smaller ones become zero, and
 * larger ones infinite, for which the model is refused. */
static void mxfp4_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = half_from_float(ldexpf(1, block[0] - 128 + 8));
    split_nibbles(block + 1, 16, out->codes);
}

static void iq4_xs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    unsigned tops = read_u16(block + 2);
    for (size_t j = 0; j < 8; j++) {
        unsigned scale = (block[4 + j / 2] >> 4 * (j % 2) & 15) | (tops >> 2 * j & 3) << 4;
        out->sub_scale[j] = (int8_t)((int)scale - 32);
        split_nibbles(block + 8 + 16 * j, 16, out->codes + SLAB * j);
    }
}

/* ggml's kvalues_iq4nl, plus 128. */
#define IQ4_LEVELS                                                                                 \
    .zero = 128, .has_levels = true,                                                               \
    .levels = {1, 24, 45, 63, 79, 93, 106, 118, 129, 141, 153, 166, 181, 197, 217, 241}
/* Levels of 4-bit codes whose top bit is a sign. They fill a byte, so that rounding them again for
 * a prompt loses least. */
#define SIGNED_LEVELS(times, a, b, c, d, e, f, g, h)                                               \
    .bits = 4, .zero = 128, .has_levels = true,                                                    \
    .levels = {128 + (times) * (a), 128 + (times) * (b), 128 + (times) * (c), 128 + (times) * (d), \
               128 + (times) * (e), 128 + (times) * (f), 128 + (times) * (g), 128 + (times) * (h), \
               128 - (times) * (a), 128 - (times) * (b), 128 - (times) * (c), 128 - (times) * (d), \
               128 - (times) * (e), 128 - (times) * (f), 128 - (times) * (g), 128 - (times) * (h)}
#define NARROW(count, ...) .bits = (count), .groups = 2, .has_levels = true, .levels = {__VA_ARGS__}
#define IQ1_FORMAT                                                                                 \
    NARROW(3, 2, 10, 18, 0, 0, 8, 16), .zero = 9, .shift = 3, .index_bits = SIGNED_INDEX_BITS
#define IQ2_FORMAT                                                                                 \
    NARROW(3, 43 + 8, 43 + 25, 43 + 43, 0, 43 - 8, 43 - 25, 43 - 43), .zero = 43, .shift = 3
#define FLOATS(decoder) .to_floats = (decoder)
#define CODES(decoder, ...) .to_codes = (decoder), .format = {__VA_ARGS__}
#define NAME_ONLY .to_codes = NULL

static const WeightType TYPES[] = {
    [GGML_F32] = {"F32", 1, 4, FLOATS(f32_to_floats)},
    [GGML_F16] = {"F16", 1, 2, FLOATS(f16_to_floats)},
    [GGML_BF16] = {"BF16", 1, 2, FLOATS(bf16_to_floats)},
    [GGML_Q4_0] = {"Q4_0", 32, 18, CODES(q4_0_to_codes, .bits = 4, .zero = 8)},
    [3] = {"Q4_1", 32, 20, CODES(q4_1_to_codes, .bits = 4, .has_min = true)},
    [6] = {"Q5_0", 32, 22, CODES(q5_0_to_codes, .bits = 5, .zero = 16)},
    [7] = {"Q5_1", 32, 24, CODES(q5_1_to_codes, .bits = 5, .has_min = true)},
    [GGML_Q8_0] = {"Q8_0", 32, 34, CODES(q8_0_to_codes, .bits = 8, .zero = 128)},
    [12] = {"Q4_K", 256, 144, CODES(q4_k_to_codes, .bits = 4, .groups = 1, .has_min = true)},
    [13] = {"Q5_K", 256, 176, CODES(q5_k_to_codes, .bits = 5, .groups = 1, .has_min = true)},
    [14] = {"Q6_K", 256, 210, CODES(q6_k_to_codes, .bits = 6, .groups = 2, .zero = 32)},
    [20] = {"IQ4_NL", 32, 18, CODES(q4_0_to_codes, .bits = 4, IQ4_LEVELS)},
    [23] = {"IQ4_XS", 256, 136, CODES(iq4_xs_to_codes, .bits = 4, .groups = 1, IQ4_LEVELS)},
    [10] = {"Q2_K", 256, 84, CODES(q2_k_to_codes, NARROW(2, 0, 1, 2, 3), .has_min = true)},
    [11] = {"Q3_K", 256, 110, CODES(q3_k_to_codes, NARROW(3, 0, 1, 2, 3, 4, 5, 6, 7), .zero = 4)},
    [19] = {"IQ1_S", 256, 50, CODES(iq1_s_to_codes, IQ1_FORMAT, .shares_sub_scales = true)},
    [29] = {"IQ1_M", 256, 56, CODES(iq1_m_to_codes, IQ1_FORMAT)},
    [16] = {"IQ2_XXS", 256, 66,
            CODES(iq2_xxs_to_codes, IQ2_FORMAT, .index_bits = 8, .shares_sub_scales = true)},
    [17] = {"IQ2_XS", 256, 74, CODES(iq2_xs_to_codes, IQ2_FORMAT, .index_bits = 9)},
    [22] = {"IQ2_S", 256, 82, CODES(iq2_s_to_codes, IQ2_FORMAT, .index_bits = 10)},
    [18] = {"IQ3_XXS", 256, 98,
            CODES(iq3_xxs_to_codes, SIGNED_LEVELS(2, 4, 12, 20, 28, 36, 44, 52, 62), .groups = 1,
                  .shift = 3, .index_bits = 8)},
    [21] = {"IQ3_S", 256, 110,
            CODES(iq3_s_to_codes, SIGNED_LEVELS(8, 1, 3, 5, 7, 9, 11, 13, 15), .groups = 1,
                  .shift = 3, .index_bits = 9)},
    [GGML_MXFP4] = {"MXFP4", 32, 17,
                    CODES(mxfp4_to_codes, SIGNED_LEVELS(8, 0, 1, 2, 3, 4, 6, 8, 12),
                          .shift = 3 + 8)},

    [GGML_I32] = {"I32", 1, 4, NAME_ONLY},
    [34] = {"TQ1_0", 256, 54, NAME_ONLY},
    [35] = {"TQ2_0", 256, 66, NAME_ONLY},
    [40] = {"NVFP4", 64, 36, NAME_ONLY},
};

const WeightType *weight_type(uint32_t ggml_id) {
    bool known = ggml_id < sizeof TYPES / sizeof *TYPES && TYPES[ggml_id].name;
    return known ? &TYPES[ggml_id] : NULL;
}

void weight_type_decode(const WeightType *type, const uint8_t *data, size_t count, float *values) {
    if (type->to_floats) {
        type->to_floats(data, count, values);
        return;
    }
    TileBlock block;
    for (size_t i = 0; i < count; i += type->block_weights, data += type->block_bytes) {
        type->to_codes(data, &block);
        tile_block_values(&type->format, &block, values + i);
    }
}
