/* Reads the indices, signs and scales of IQ blocks. The layouts are format constants of ggml
 * (docs/credits.md). */
#include "engine/files/types/lattice.h"

#include <string.h>

#include "engine/files/types/little_endian.h"

enum { SLABS = MAX_BLOCK / SLAB, OCTETS = MAX_BLOCK / 8, QUADS = MAX_BLOCK / 4 };

/* Seven signs are stored, and the eighth makes the number of minuses even. */
static uint8_t even_signs(uint32_t stored) {
    return (uint8_t)((stored & 127) | (unsigned)__builtin_parity(stored & 127) << 7);
}

static int8_t odd(uint32_t stored) {
    return (int8_t)(2 * stored + 1);
}

static void odd_nibbles(const uint8_t *bytes, size_t count, int8_t *sub_scales) {
    for (size_t i = 0; i < count; i++)
        sub_scales[i] = odd(bytes[i / 2] >> 4 * (i % 2) & 15);
}

/* The last bit of a slab's word is the sign of the offset of all its points. */
void iq1_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t j = 0; j < SLABS; j++) {
        unsigned tops = read_u16(block + 34 + 2 * j), sign = tops >> 15 << 11;
        out->sub_scale[2 * j] = out->sub_scale[2 * j + 1] = odd(tops >> 12 & 7);
        for (size_t i = 4 * j; i < 4 * j + 4; i++, tops >>= 3)
            out->indices[i] = (uint16_t)(block[2 + i] | (tops & 7) << 8 | sign);
    }
}

/* The block's scale is the top nibbles of its four words of sub-scales. */
void iq1_m_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = 0;
    for (size_t w = 0; w < 4; w++) {
        unsigned word = read_u16(block + 48 + 2 * w);
        out->scale |= (Half)(word >> 12 << 4 * w);
        for (size_t g = 0; g < 4; g++)
            out->sub_scale[4 * w + g] = odd(word >> 3 * g & 7);
    }
    for (size_t i = 0; i < OCTETS; i++)
        out->indices[i] = (uint16_t)(block[i] | (block[32 + i / 2] >> 4 * (i % 2) & 15) << 8);
}

void iq2_xxs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t j = 0; j < SLABS; j++) {
        const uint8_t *points = block + 2 + 8 * j;
        uint32_t rest = read_u32(points + 4);
        out->sub_scale[2 * j] = out->sub_scale[2 * j + 1] = odd(rest >> 28);
        for (size_t i = 0; i < 4; i++) {
            out->indices[4 * j + i] = points[i];
            out->signs[4 * j + i] = even_signs(rest >> 7 * i);
        }
    }
}

void iq2_xs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 66, (size_t)2 * SLABS, out->sub_scale);
    for (size_t i = 0; i < OCTETS; i++) {
        unsigned word = read_u16(block + 2 + 2 * i);
        out->indices[i] = word & 511;
        out->signs[i] = even_signs(word >> 9);
    }
}

void iq2_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 74, (size_t)2 * SLABS, out->sub_scale);
    memcpy(out->signs, block + 34, OCTETS);
    for (size_t i = 0; i < OCTETS; i++)
        out->indices[i] = (uint16_t)(block[2 + i] | (block[66 + i / 4] >> 2 * (i % 4) & 3) << 8);
}

void iq3_xxs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t i = 0; i < QUADS; i++)
        out->indices[i] = block[2 + i];
    for (size_t j = 0; j < SLABS; j++) {
        uint32_t rest = read_u32(block + 66 + 4 * j);
        out->sub_scale[j] = odd(rest >> 28);
        for (size_t i = 0; i < 4; i++)
            out->signs[4 * j + i] = even_signs(rest >> 7 * i);
    }
}

void iq3_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 106, SLABS, out->sub_scale);
    memcpy(out->signs, block + 74, OCTETS);
    for (size_t i = 0; i < QUADS; i++)
        out->indices[i] = (uint16_t)(block[2 + i] | (block[66 + i / 8] >> i % 8 & 1) << 8);
}
