/* Packs and unpacks the tile format in plain C. */
#include "kernels/tile.h"

#include <string.h>

/* Of a block's scales and minimums. */
static size_t scale_bytes(const TileFormat *format) {
    return TILE_ROWS * sizeof(Half) * (format->has_min ? 2 : 1);
}

size_t tile_block_bytes(const TileFormat *format) {
    if (format->index_bits) {
        LatticeLayout layout = lattice_layout(format);
        return layout.slabs + MAX_BLOCK / SLAB * layout.slab_bytes;
    }
    size_t slab = tile_sub_scale_bytes(format) + (size_t)format->bits * PLANE_BYTES;
    size_t head = format->bits == FLOAT_BITS ? 0 : scale_bytes(format);
    return head + tile_block_columns(format) / SLAB * slab;
}

size_t tile_bytes(const Matrix *matrix) {
    const TileFormat *format = &matrix->format;
    return matrix->columns / tile_block_columns(format) * tile_block_bytes(format);
}

size_t matrix_bytes(const Matrix *matrix) {
    return matrix_tiles(matrix) * tile_bytes(matrix);
}

/* A quad of one row is handled as a word of four codes. A code is cut into fields of 8, 4, 2 and 1
 * bits, as the binary digits of `bits` say, and the widest field is the lowest and comes first. */
static void pack_slab(unsigned bits, const uint8_t *codes, uint8_t *out) {
    uint32_t quads[SLAB_QUADS];
    uint32_t planes[SLAB_QUADS] = {0};
    memcpy(quads, codes, SLAB);
    for (unsigned q = 0; q < SLAB_QUADS; q++) {
        if (bits & 8)
            planes[q] = quads[q];
        if (bits & 4)
            planes[q / 2] |= (quads[q] & 0x0F0F0F0F) << 4 * (q % 2);
        if (bits & 2)
            planes[(bits & 4) + q / 4] |= (quads[q] >> (bits & 4) & 0x03030303) << 2 * (q % 4);
        if (bits & 1)
            planes[bits - 1] |= (quads[q] >> (bits - 1) & 0x01010101) << q;
    }
    for (size_t p = 0; p < bits; p++)
        memcpy(out + p * PLANE_BYTES, &planes[p], 4);
}

static void unpack_slab(unsigned bits, const uint8_t *in, uint8_t *codes) {
    uint32_t quads[SLAB_QUADS];
    uint32_t planes[SLAB_QUADS] = {0};
    for (size_t p = 0; p < bits; p++)
        memcpy(&planes[p], in + p * PLANE_BYTES, 4);
    for (unsigned q = 0; q < SLAB_QUADS; q++) {
        quads[q] = bits & 8 ? planes[q] : 0;
        if (bits & 4)
            quads[q] |= planes[q / 2] >> 4 * (q % 2) & 0x0F0F0F0F;
        if (bits & 2)
            quads[q] |= (planes[(bits & 4) + q / 4] >> 2 * (q % 4) & 0x03030303) << (bits & 4);
        if (bits & 1)
            quads[q] |= (planes[bits - 1] >> q & 0x01010101) << (bits - 1);
    }
    memcpy(codes, quads, SLAB);
}

/* Fields of 1, 2 or 4 bits, in the run of bytes of the row at `bytes`. */
static void put_field(uint8_t *bytes, size_t bits, size_t index, unsigned field) {
    bytes[index * bits / 8 * TILE_ROWS] |= (uint8_t)(field << index * bits % 8);
}

static unsigned get_field(const uint8_t *bytes, size_t bits, size_t index) {
    return bytes[index * bits / 8 * TILE_ROWS] >> index * bits % 8 & ((1U << bits) - 1);
}

/* Where the low byte of a point's index is, from its row's first in the slab. */
static size_t index_offset(size_t point) {
    return point / 4 * PLANE_BYTES + point % 2 * 2 + point / 2 % 2;
}

/* In the lowest bit of a byte each. */
static uint32_t quad_signs(const TileBlock *block, size_t quad) {
    return (block->signs[quad / 2] >> quad % 2 * 4 & 15U) * 0x00204081 & 0x01010101;
}

static void pack_lattice_row(const TileFormat *format, const TileBlock *block, size_t row,
                             uint8_t *out) {
    const LatticeLayout layout = lattice_layout(format);
    memcpy(out + row * sizeof(Half), &block->scale, sizeof(Half));
    for (size_t g = 0; g < (size_t)MAX_BLOCK / SLAB * format->groups; g += layout.scale_groups)
        put_field(out + layout.sub_scales + row, 4, g / layout.scale_groups,
                  block->sub_scale[g] / 2U & 15);
    for (size_t slab = 0; slab < MAX_BLOCK / SLAB; slab++) {
        uint8_t *word = out + layout.slabs + slab * layout.slab_bytes + 4 * row;
        for (size_t i = 0, point = slab * layout.slab_points; i < layout.slab_points; i++) {
            word[index_offset(i)] = (uint8_t)block->indices[point + i];
            if (format->index_bits > 8)
                put_field(out + layout.index_tops + row, format->index_bits - 8U, point + i,
                          block->indices[point + i] >> 8);
        }
        if (format->index_bits == SIGNED_INDEX_BITS)
            continue;
        uint32_t signs = 0;
        for (size_t q = 0; q < SLAB_QUADS; q++)
            signs |= quad_signs(block, slab * SLAB_QUADS + q) << q;
        memcpy(word + layout.index_bytes, &signs, sizeof signs);
    }
}

static void unpack_lattice_row(const TileFormat *format, const uint8_t *in, size_t row,
                               TileBlock *block) {
    const LatticeLayout layout = lattice_layout(format);
    for (size_t g = 0; g < (size_t)MAX_BLOCK / SLAB * format->groups; g++)
        block->sub_scale[g] =
            (int8_t)(2 * get_field(in + layout.sub_scales + row, 4, g / layout.scale_groups) + 1);
    memset(block->signs, 0, sizeof block->signs);
    for (size_t slab = 0; slab < MAX_BLOCK / SLAB; slab++) {
        const uint8_t *word = in + layout.slabs + slab * layout.slab_bytes + 4 * row;
        for (size_t i = 0, point = slab * layout.slab_points; i < layout.slab_points; i++) {
            unsigned top =
                get_field(in + layout.index_tops + row, format->index_bits - 8U, point + i);
            block->indices[point + i] = (uint16_t)(word[index_offset(i)] | top << 8);
        }
        for (size_t c = 0; format->index_bits != SIGNED_INDEX_BITS && c < SLAB; c++)
            block->signs[(slab * SLAB + c) / 8] |=
                (uint8_t)((word[layout.index_bytes + c % 4] >> c / 4 & 1) << c % 8);
    }
}

static void lattice_codes(const TileFormat *format, const TileBlock *block, uint8_t *codes) {
    const uint32_t *points = LATTICE_POINTS + lattice_start(format->bits, format->index_bits);
    const uint32_t size = lattice_size(format->index_bits);
    for (size_t q = 0; q < MAX_BLOCK / 4; q++) {
        uint32_t index = block->indices[format->bits == 4 ? q : q / 2];
        uint32_t quad = points[index & (size - 1)];
        if (format->bits == 3)
            quad = quad >> q % 2 * 2 & 0x03030303;
        if (format->index_bits != SIGNED_INDEX_BITS)
            quad |= quad_signs(block, q) << (format->bits - 1);
        else if (index >= size)
            quad |= 0x04040404;
        memcpy(codes + 4 * q, &quad, sizeof quad);
    }
}

void tile_pack_block(const TileFormat *format, const TileBlock rows[TILE_ROWS], uint8_t *out) {
    if (format->index_bits) {
        memset(out, 0, lattice_layout(format).slabs);
        for (size_t r = 0; r < TILE_ROWS; r++)
            pack_lattice_row(format, &rows[r], r, out);
        return;
    }
    size_t groups = format->groups;
    for (size_t r = 0; r < TILE_ROWS; r++) {
        memcpy(out + r * sizeof(Half), &rows[r].scale, sizeof(Half));
        if (format->has_min)
            memcpy(out + (TILE_ROWS + r) * sizeof(Half), &rows[r].min, sizeof(Half));
    }
    out += scale_bytes(format);
    for (size_t slab = 0; slab < tile_block_columns(format) / SLAB; slab++) {
        for (size_t i = 0; i < groups * TILE_ROWS; i++) {
            const TileBlock *row = &rows[i % TILE_ROWS];
            size_t group = slab * groups + i / TILE_ROWS;
            out[i] = (uint8_t)row->sub_scale[group];
            if (tile_has_nibble_scales(format))
                out[i] = (uint8_t)((out[i] & 15) | (row->sub_min[group] & 15) << 4);
            else if (format->has_min)
                out[groups * TILE_ROWS + i] = (uint8_t)row->sub_min[group];
        }
        out += tile_sub_scale_bytes(format);
        for (size_t r = 0; r < TILE_ROWS; r++)
            pack_slab(format->bits, rows[r].codes + slab * SLAB, out + 4 * r);
        out += (size_t)format->bits * PLANE_BYTES;
    }
}

void tile_unpack_block(const TileFormat *format, const uint8_t *in, size_t row, TileBlock *block) {
    size_t groups = format->groups;
    memcpy(&block->scale, in + row * sizeof(Half), sizeof(Half));
    if (format->index_bits) {
        unpack_lattice_row(format, in, row, block);
        return;
    }
    if (format->has_min)
        memcpy(&block->min, in + (TILE_ROWS + row) * sizeof(Half), sizeof(Half));
    in += scale_bytes(format);
    for (size_t slab = 0; slab < tile_block_columns(format) / SLAB; slab++) {
        for (size_t g = 0; g < groups; g++) {
            uint8_t byte = in[g * TILE_ROWS + row];
            bool nibbles = tile_has_nibble_scales(format);
            block->sub_scale[slab * groups + g] = (int8_t)(nibbles ? byte & 15 : byte);
            if (nibbles)
                block->sub_min[slab * groups + g] = (int8_t)(byte >> 4);
            else if (format->has_min)
                block->sub_min[slab * groups + g] = (int8_t)in[(groups + g) * TILE_ROWS + row];
        }
        in += tile_sub_scale_bytes(format);
        unpack_slab(format->bits, in + 4 * row, block->codes + slab * SLAB);
        in += (size_t)format->bits * PLANE_BYTES;
    }
}

void tile_block_values(const TileFormat *format, const TileBlock *block, float *values) {
    uint8_t looked_up[MAX_BLOCK];
    const uint8_t *codes = format->index_bits ? looked_up : block->codes;
    if (format->index_bits)
        lattice_codes(format, block, looked_up);
    size_t group_size = format->groups ? SLAB / format->groups : SLAB;
    for (size_t g = 0; g < tile_block_columns(format) / group_size; g++) {
        float scale = half_to_float(block->scale) * tile_scale_factor(format);
        float min = format->has_min ? half_to_float(block->min) : 0;
        if (format->groups) {
            scale *= (float)block->sub_scale[g];
            min *= format->has_min ? (float)block->sub_min[g] : 0;
        } else if (format->zero_slabs) {
            min *= scale;
        }
        for (size_t i = g * group_size; i < (g + 1) * group_size; i++) {
            int level = format->has_levels ? format->levels[codes[i]] : codes[i];
            values[i] = scale * (float)(level - format->zero);
            if (format->has_min)
                values[i] += min;
        }
    }
}

void matrix_row(const Matrix *matrix, size_t row, float *values) {
    const TileFormat *format = &matrix->format;
    const uint8_t *in = matrix->tiles + row / TILE_ROWS * tile_bytes(matrix);
    row %= TILE_ROWS;
    if (format->bits == FLOAT_BITS) {
        for (size_t c = 0; c < matrix->columns; c++)
            memcpy(&values[c], in + (c * TILE_ROWS + row) * sizeof(float), sizeof(float));
        return;
    }
    TileBlock block = {0};
    for (size_t c = 0; c < matrix->columns; c += tile_block_columns(format)) {
        tile_unpack_block(format, in, row, &block);
        tile_block_values(format, &block, values + c);
        in += tile_block_bytes(format);
    }
}
