/* Reads the lattice formats of kernels/tile.h, for weights.h.
 *
 * A share takes no more registers than with other formats. `low` has the indices' low bytes and
 * `high[0]` the signs. For each pair of chunks, `sub_min` has the bytes with the indices' top bits,
 * and `min` where in their bytes those and the sub-scales lie. */

INLINE Packed fetch_lattice(Format format, global const uchar *tile, uint slab, Share share) {
    Packed packed = {0};
    uint2 offsets = slab_offsets(format, slab);
    global const uchar *block = tile + offsets.x, *planes = tile + offsets.y;
    packed.scale = load_halves(block, share);
    if (!has_signed_indices(format))
        packed.high[0] = load_words(planes + index_planes(format) * PLANE_BYTES, share);
    UNROLL
    for (uint i = 0; i < 2; i++) {
        if (2 * i >= share.chunks)
            continue;
        uint pair = share.chunk / 2 + i, in_block = slab % BLOCK_SLABS * 2 + pair;
        uint nibble = format.bits == 4 || format.shares_sub_scales ? slab % BLOCK_SLABS : in_block;
        uint bit = in_block * 2 * index_planes(format) * format.top_bits;
        packed.low[2 * i] = load_words(planes + (format.bits == 4 ? pair : 0) * PLANE_BYTES, share);
        packed.sub_scale[i] = load_bytes(block + (2 + nibble / 2) * TILE_ROWS, share);
        packed.sub_min[i] = load_bytes(block + index_tops(format) + bit / 8 * TILE_ROWS, share);
        packed.min.x |= (nibble % 2 * 4 | bit % 8 << 8) << 16 * i;
    }
    return packed;
}

INLINE uint lattice_sub_scales(Packed packed, uint pair) {
    return (packed.sub_scale[pair] >> (packed.min.x >> 16 * pair & 4) & 0x0F0F0F0F) << 1 |
           0x01010101;
}

INLINE uint lattice_point(Format format, uint low, uint top) {
    uint size = lattice_size(format.top_bits + 8);
    return LATTICE_POINTS[lattice_start(format.bits, format.top_bits + 8) +
                          (((low & 255) | top << 8) & (size - 1))];
}

/* The codes of row r in the share's chunk i, which is the slab's `chunk`. */
INLINE uint2 lattice_codes(Format format, Packed packed, uint chunk, uint r, uint i) {
    uint lows = packed.low[i & 2][r], signs = packed.high[0][r] >> 2 * chunk;
    uint tops = packed.sub_min[i / 2] >> (8 * r + (packed.min.x >> (i / 2 * 16 + 8) & 7) +
                                          chunk % 2 * index_planes(format) * format.top_bits);
    lows >>= format.bits == 4 ? chunk % 2 * 8 : chunk % 2 * 16 + chunk / 2 * 8;
    uint first = lattice_point(format, lows, tops);
    if (format.bits == 4)
        return (uint2)(first, lattice_point(format, lows >> 16, tops >> format.top_bits)) |
               ((uint2)(signs << 3, signs << 2) & 0x08080808);
    if (has_signed_indices(format))
        signs = tops & 8 ? ~0U : 0;
    return ((uint2)(first, first >> 2) & 0x03030303) |
           ((uint2)(signs << 2, signs << 1) & 0x04040404);
}
