/* Looks up the points of IQ blocks. The layouts are format constants of ggml (docs/credits.md). */
#include "engine/files/types/lattice.h"

#include <string.h>

#include "engine/files/types/grids.h"
#include "engine/files/types/little_endian.h"

enum { SLABS = MAX_BLOCK / SLAB, OCTETS = MAX_BLOCK / 8 };

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* Eight fields of 4 bits to a byte each. */
static uint64_t spread_nibbles(uint64_t fields) {
    fields = (fields | fields << 16) & 0x0000FFFF0000FFFF;
    fields = (fields | fields << 8) & 0x00FF00FF00FF00FF;
    return (fields | fields << 4) & 15 * EACH_BYTE;
}

static uint64_t spread_pairs(uint64_t fields) {
    fields = (fields | fields << 24) & 0x000000FF000000FF;
    fields = (fields | fields << 12) & 0x000F000F000F000F;
    return (fields | fields << 6) & 3 * EACH_BYTE;
}

static uint64_t spread_bits(uint64_t fields) {
    return ((fields * EACH_BYTE & 0x8040201008040201) + 0x7F * EACH_BYTE) >> 7 & EACH_BYTE;
}

static void put_octet(TileBlock *out, size_t octet, uint64_t codes) {
    memcpy(out->codes + 8 * octet, &codes, sizeof codes);
}

static void put_iq2(TileBlock *out, size_t octet, uint16_t point, unsigned signs) {
    put_octet(out, octet, spread_pairs(point) | spread_bits(signs) << 2);
}

static void put_iq3(TileBlock *out, size_t octet, uint16_t first, uint16_t second, unsigned signs) {
    put_octet(out, octet, spread_nibbles(first | (uint32_t)second << 16) | spread_bits(signs) << 3);
}

/* Seven signs are stored, and the eighth makes the number of minuses even. */
static unsigned even_signs(uint32_t stored) {
    return (stored & 127) | (unsigned)__builtin_parity(stored & 127) << 7;
}

static int8_t odd(uint32_t stored) {
    return (int8_t)(2 * stored + 1);
}

static void odd_nibbles(const uint8_t *bytes, size_t count, int8_t *sub_scales) {
    for (size_t i = 0; i < count; i++)
        sub_scales[i] = odd(bytes[i / 2] >> 4 * (i % 2) & 15);
}

/* A slab's offset is 1/8 or -1/8. The second is the first with point and scale both negated. */
void iq1_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t j = 0; j < SLABS; j++) {
        unsigned tops = read_u16(block + 34 + 2 * j);
        bool negated = tops >> 15;
        int8_t scale = odd(tops >> 12 & 7);
        out->sub_scale[2 * j] = out->sub_scale[2 * j + 1] = (int8_t)(negated ? -scale : scale);
        for (size_t i = 4 * j; i < 4 * j + 4; i++, tops >>= 3) {
            uint64_t codes = spread_pairs(IQ1_GRID[block[2 + i] | (tops & 7) << 8]);
            put_octet(out, i, negated ? 2 * EACH_BYTE - codes : codes);
        }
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
    for (size_t i = 0; i < OCTETS; i++) {
        unsigned top = block[32 + i / 2] >> 4 * (i % 2);
        put_iq2(out, i, IQ1_GRID[block[i] | (top & 7) << 8], top & 8 ? 255 : 0);
    }
}

void iq2_xxs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t j = 0; j < SLABS; j++) {
        const uint8_t *points = block + 2 + 8 * j;
        uint32_t rest = read_u32(points + 4);
        out->sub_scale[2 * j] = out->sub_scale[2 * j + 1] = odd(rest >> 28);
        for (size_t i = 0; i < 4; i++)
            put_iq2(out, 4 * j + i, IQ2_XXS_GRID[points[i]], even_signs(rest >> 7 * i));
    }
}

void iq2_xs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 66, (size_t)2 * SLABS, out->sub_scale);
    for (size_t i = 0; i < OCTETS; i++) {
        unsigned word = read_u16(block + 2 + 2 * i);
        put_iq2(out, i, IQ2_XS_GRID[word & 511], even_signs(word >> 9));
    }
}

void iq2_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 74, (size_t)2 * SLABS, out->sub_scale);
    for (size_t i = 0; i < OCTETS; i++) {
        unsigned top = block[66 + i / 4] >> 2 * (i % 4) & 3;
        put_iq2(out, i, IQ2_S_GRID[block[2 + i] | top << 8], block[34 + i]);
    }
}

void iq3_xxs_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    for (size_t j = 0; j < SLABS; j++) {
        uint32_t rest = read_u32(block + 66 + 4 * j);
        out->sub_scale[j] = odd(rest >> 28);
        for (size_t i = 4 * j; i < 4 * j + 4; i++, rest >>= 7)
            put_iq3(out, i, IQ3_XXS_GRID[block[2 + 2 * i]], IQ3_XXS_GRID[block[3 + 2 * i]],
                    even_signs(rest));
    }
}

void iq3_s_to_codes(const uint8_t *block, TileBlock *out) {
    out->scale = read_u16(block);
    odd_nibbles(block + 106, SLABS, out->sub_scale);
    for (size_t i = 0; i < OCTETS; i++) {
        unsigned tops = block[66 + i / 4] >> 2 * (i % 4);
        put_iq3(out, i, IQ3_S_GRID[block[2 + 2 * i] | (tops & 1) << 8],
                IQ3_S_GRID[block[3 + 2 * i] | (tops & 2) << 7], block[74 + i]);
    }
}
