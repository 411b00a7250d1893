/* Reads the tile format of kernels/tile.h. Only lattice.h also knows how weights are packed.
 *
 * A thread takes a share of a slab: one row or four, and one chunk of eight columns or all four. */
typedef struct {
    uint bits, groups, zero;
    bool has_min, has_levels;
    uint4 levels;
    float factor; /* of every scale */
    bool is_lattice;
    uint top_bits; /* of a lattice's indices, past 8 */
    bool shares_sub_scales;
    bool has_zero_points;
    uint block_shift; /* a block has 2^this slabs */
} Format;

INLINE Format format_of(uint code, Weights weights) {
    uint4 levels =
        (uint4)(weights.levels[0], weights.levels[1], weights.levels[2], weights.levels[3]);
    bool has_levels = code >> 25 & 1, has_zero_points = code >> 12 & 1;
    uint groups = code >> 8 & 3;
    uint block_shift = has_zero_points ? weights.format >> 13 & 3 : groups ? 3 : 0;
    return (Format){code & 255,
                    groups,
                    (has_levels ? weights.format : code) >> 16 & 255,
                    code >> 24 & 1,
                    has_levels,
                    levels,
                    has_levels ? weights.factor : 1,
                    code >> 26 & 1,
                    weights.format >> 27 & 7,
                    weights.format >> 30 & 1,
                    has_zero_points,
                    block_shift};
}

INLINE uint without_open_zero(uint code) {
    const uint open = FORMAT(0, 0, 255, 0, 0) | (LATTICE(15, 1) ^ LATTICE(8, 0));
    return code & FORMAT(0, 0, 0, 0, 1) ? code & ~open : code & ~(ZERO_POINTS(3) ^ ZERO_POINTS(0));
}

/* Runs STATEMENT(code), with a constant in place of the code for the commonest formats. With
 * levels, the zero and the kind of lattice are left open; with zero points, the block's size. */
#define FORMAT_CASE(constant, STATEMENT)                                                           \
    case constant:                                                                                 \
        STATEMENT(constant);                                                                       \
        break;
#if SPECIALIZE_WIDELY
#define FURTHER_CASES(STATEMENT)                                                                   \
    FORMAT_CASE(FORMAT(4, 0, 8, 0, 0), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(4, 0, 0, 1, 0), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(4, 0, 0, 1, 0) | ZERO_POINTS(0), STATEMENT)                                 \
    FORMAT_CASE(FORMAT(5, 0, 16, 0, 0), STATEMENT)                                                 \
    FORMAT_CASE(FORMAT(5, 0, 0, 1, 0), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(3, 2, 0, 0, 1) | LATTICE(8, 0), STATEMENT)                                  \
    FORMAT_CASE(FORMAT(4, 1, 0, 0, 1) | LATTICE(8, 0), STATEMENT)                                  \
    FORMAT_CASE(FORMAT(4, 0, 0, 0, 1), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(4, 1, 0, 0, 1), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(3, 2, 0, 0, 1), STATEMENT)                                                  \
    FORMAT_CASE(FORMAT(2, 2, 0, 1, 1), STATEMENT)
#else
#define FURTHER_CASES(STATEMENT)
#endif
#define SPECIALIZE(code, STATEMENT, OTHERWISE)                                                     \
    switch (without_open_zero(code)) {                                                             \
        FORMAT_CASE(FORMAT(4, 1, 0, 1, 0), STATEMENT)                                              \
        FORMAT_CASE(FORMAT(5, 1, 0, 1, 0), STATEMENT)                                              \
        FORMAT_CASE(FORMAT(6, 2, 32, 0, 0), STATEMENT)                                             \
        FORMAT_CASE(FORMAT(8, 0, 128, 0, 0), STATEMENT)                                            \
        FURTHER_CASES(STATEMENT)                                                                   \
    default:                                                                                       \
        OTHERWISE;                                                                                 \
    }

typedef struct {
    uint row, rows;     /* in the tile */
    uint chunk, chunks; /* in the slab */
} Share;

/* A share as it lies in memory. Rows are the vectors' elements, or the words' bytes. */
typedef struct {
    uint4 low[4], high[4];
    uint2 scale, min;
    uint sub_scale[2], sub_min[2]; /* for the first two chunks, and for the others */
} Packed;

/* Where the high bits of a lattice's indices start in a block. */
INLINE uint index_tops(Format format) {
    return (format.bits == 4 || format.shares_sub_scales ? 6 : 10) * TILE_ROWS;
}

/* Of a lattice's indices in a slab. */
INLINE uint index_planes(Format format) {
    return format.bits - 2;
}

INLINE bool has_signed_indices(Format format) {
    return format.bits == 3 && format.top_bits == SIGNED_INDEX_BITS - 8;
}

INLINE uint head_bytes(Format format) {
    if (format.is_lattice)
        return index_tops(format) + format.top_bits * index_planes(format) * PLANE_BYTES;
    return format.bits == FLOAT_BITS ? 0 : (format.has_min ? 4 : 2) * TILE_ROWS;
}

INLINE uint sub_scale_bytes(Format format) {
    return (format.has_min && format.bits != 2 ? 2 : 1) * format.groups * TILE_ROWS;
}

INLINE uint slab_bytes(Format format) {
    if (format.is_lattice)
        return (index_planes(format) + !has_signed_indices(format)) * PLANE_BYTES;
    return sub_scale_bytes(format) + format.bits * PLANE_BYTES;
}

/* Where the slab's block starts in its tile, and where the slab itself does. */
INLINE uint2 slab_offsets(Format format, uint slab) {
    uint blocks = slab >> format.block_shift, first = blocks << format.block_shift;
    return blocks * head_bytes(format) +
           (uint2)(first * slab_bytes(format), head_bytes(format) + slab * slab_bytes(format));
}

INLINE uint4 load_words(global const uchar *array, Share share) {
    array += share.row * 4;
    return share.rows == 4 ? *(global const uint4 *)array : (uint4)(*(global const uint *)array);
}

INLINE uint2 load_halves(global const uchar *array, Share share) {
    array += share.row * 2;
    return share.rows == 4 ? *(global const uint2 *)array : (uint2)(*(global const ushort *)array);
}

INLINE uint load_bytes(global const uchar *array, Share share) {
    array += share.row;
    return share.rows == 4 ? *(global const uint *)array : *array;
}

#include "lattice.h"

/* Only loads, so that the wait for them can come much later. Not for floats. */
INLINE Packed fetch_share(Format format, global const uchar *tile, uint slab, Share share) {
    if (format.is_lattice)
        return fetch_lattice(format, tile, slab, share);
    Packed packed = {0};
    uint2 offsets = slab_offsets(format, slab);
    global const uchar *planes = tile + offsets.y + sub_scale_bytes(format);
    UNROLL
    for (uint i = 0; i < 4; i++) { /* Intel's compiler sees a bound in a structure too late */
        if (i >= share.chunks)
            continue;
        uint chunk = share.chunk + i;
        uint low = format.bits == 8 ? 2 * chunk : format.bits < 4 ? chunk / 2 : chunk;
        uint high = format.bits == 8 ? low + 1 : format.bits == 6 ? 4 + chunk / 2 : format.bits - 1;
        packed.low[i] = load_words(planes + low * PLANE_BYTES, share);
        if (format.bits == 8 || (format.bits == 6 && i % 2 == 0) || (format.bits % 2 && i == 0))
            packed.high[i] = load_words(planes + high * PLANE_BYTES, share);
    }
    packed.scale = load_halves(tile + offsets.x, share);
    if (format.has_min)
        packed.min = load_halves(tile + offsets.x + 2 * TILE_ROWS, share);
    UNROLL
    for (uint i = 0; i < 2; i++) {
        if (2 * i >= share.chunks)
            continue;
        uint group = format.groups == 2 ? share.chunk / 2 + i : 0;
        global const uchar *subs = tile + offsets.y + group * TILE_ROWS;
        if (format.groups)
            packed.sub_scale[i] = load_bytes(subs, share);
        if (format.groups && format.has_min && format.bits != 2)
            packed.sub_min[i] = load_bytes(subs + format.groups * TILE_ROWS, share);
    }
    return packed;
}

/* The levels of row r in the share's chunk i, a byte each. */
INLINE uint2 chunk_levels(Format format, Packed packed, Share share, uint r, uint i) {
    uint low = packed.low[i][r];
    uint chunk = share.chunk + i;
    if (format.bits == 8)
        return (uint2)(low, packed.high[i][r]);
    uint2 codes = (uint2)(low, low >> 4) & 0x0F0F0F0F;
    if (format.bits == 5) {
        uint top = packed.high[0][r] >> 2 * chunk;
        codes |= (uint2)(top << 4, top << 3) & 0x10101010;
    } else if (format.bits == 6) {
        uint top = packed.high[i & 2][r] >> 4 * (chunk % 2);
        codes |= (uint2)(top << 4, top << 2) & 0x30303030;
    } else if (format.bits < 4) {
        uint top = format.bits == 3 ? packed.high[0][r] >> 2 * chunk : 0;
        low >>= 4 * (chunk % 2);
        codes = ((uint2)(low, low >> 2) & 0x03030303) | ((uint2)(top << 2, top << 1) & 0x04040404);
    }
    if (format.has_levels) {
        if (format.is_lattice)
            codes = lattice_codes(format, packed, chunk, r, i);
        codes = (uint2)(look_up(format.levels, codes.x, format.bits),
                        look_up(format.levels, codes.y, format.bits));
    }
    return codes;
}

INLINE half4 signed_bytes(uint bytes) {
    bytes ^= 0x80808080;
    return (half4)(raised_bytes(bytes, 0), raised_bytes(bytes, 1)) - (half)(1024 + 128);
}

INLINE half4 sub_scales(Format format, Packed packed, uint pair) {
    uint bytes = packed.sub_scale[pair];
    if (format.is_lattice)
        bytes = lattice_sub_scales(packed, pair);
    return signed_bytes(format.bits == 2 && format.has_min ? bytes & 0x0F0F0F0F : bytes);
}

INLINE half4 sub_mins(Format format, Packed packed, uint pair) {
    return signed_bytes(format.bits == 2 ? packed.sub_scale[pair] >> 4 & 0x0F0F0F0F
                                         : packed.sub_min[pair]);
}

/* For each row, weight = scale * level + offset, in chunks 2 * pair and the next. */
typedef struct {
    float4 scale, offset;
} Line;

INLINE Line exact_line(Format format, Packed packed, uint pair) {
    Line line = {from_halves(packed.scale) * format.factor, from_halves(packed.min)};
    if (format.groups) {
        line.scale *= from_halves(as_uint2(sub_scales(format, packed, pair)));
        line.offset *= from_halves(as_uint2(sub_mins(format, packed, pair)));
    }
    if (!format.has_min)
        line.offset = -(float)format.zero;
    if (!format.has_min || format.has_zero_points)
        line.offset *= line.scale;
    return line;
}

/* The floats of one column, for the share's rows. */
INLINE float4 float_column(global const uchar *tile, uint column, Share share) {
    return as_float4(load_words(tile + column * PLANE_BYTES, share));
}

INLINE Strip strip_of_floats(global const uchar *tile, uint slab, Share share) {
    Strip strip;
    UNROLL
    for (uint i = 0; i < LANE_CHUNKS; i++) {
        UNROLL
        for (uint pair = 0; pair < 4; pair++) {
            uint column = slab * SLAB + (share.chunk + i) * 8 + 2 * pair;
            float4 first = float_column(tile, column, share);
            float4 second = float_column(tile, column + 1, share);
            UNROLL
            for (uint r = 0; r < LANE_ROWS; r++)
                strip.chunks[r * LANE_CHUNKS + i][pair] =
                    as_uint((half2)((half)first[r], (half)second[r]));
        }
    }
    return strip;
}

INLINE Strip strip_of_codes(Format format, Packed packed, Share share) {
    Strip strip;
    /* The factor goes to the levels, which stay exact; a scale could become too small. */
    half factor = (half)format.factor, raised_zero = (half)(float)(1024 + format.zero) * factor;
    UNROLL
    for (uint i = 0; i < LANE_CHUNKS; i++) {
        half4 scale = as_half4(packed.scale), min = as_half4(packed.min);
        if (format.groups) {
            scale *= sub_scales(format, packed, i / 2);
            min *= sub_mins(format, packed, i / 2);
        } else if (format.has_zero_points) {
            min *= scale;
        }
        UNROLL
        for (uint r = 0; r < LANE_ROWS; r++) {
            uint2 levels = chunk_levels(format, packed, share, r, i);
            UNROLL
            for (uint pair = 0; pair < 4; pair++) {
                half2 level = raised_bytes(levels[pair / 2], pair % 2) * factor - raised_zero;
                half2 weight = format.has_min ? level * scale[r] + min[r] : level * scale[r];
                strip.chunks[r * LANE_CHUNKS + i][pair] = as_uint(weight);
            }
        }
    }
    return strip;
}
