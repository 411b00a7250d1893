/* The input of a product. In the room of its floats, a row holds
 *
 *     half[columns], char codes[columns], InputSlab[columns / SLAB]
 *
 * of which the last two are written only for the integer path. The halves are divided by
 * INPUT_UNIT: in real models, a gated product can pass the largest half.
 *
 * A norm that is made a slab at a time cannot know its factor. It leaves each slab's share of the
 * mean square, and a product by dots divides its sums by the root. Elsewhere the shares are 0. */
#define INPUT_UNIT 16.0f
typedef float4 InputSlab; /* the codes' scale, then times the sum of each half; the share */

INLINE global uchar *input_row(Address in, uint row, uint columns) {
    return AT(uchar, in) + (size_t)row * columns * sizeof(float);
}

INLINE global uint4 *input_codes(global uchar *row, uint columns) {
    return (global uint4 *)(row + 2 * columns);
}

INLINE global InputSlab *input_slabs(global uchar *row, uint columns) {
    return (global InputSlab *)(row + 3 * columns);
}

INLINE uint2 input_halves(float4 x) {
    return to_halves(x * (1 / INPUT_UNIT));
}

/* An octet stores a slab. A value that is not finite reaches the scale, and so the result. */
INLINE void store_slab(global uchar *row, uint columns, uint column, float4 x, float share,
                       bool with_codes, bool valid) {
    if (valid)
        ((global uint2 *)row)[column / 4] = input_halves(x);
    if (!with_codes)
        return;
    float top =
        larger(larger(magnitude(x.x), magnitude(x.y)), larger(magnitude(x.z), magnitude(x.w)));
    top = lanes_max(top, 1, OCTET);
    float inverse = top > 1e-30f ? 127 * reciprocal(top) : 0;
    uint codes = 0;
    UNROLL
    for (uint i = 0; i < 4; i++)
        codes |= (uint)(nearest_int(x[i] * inverse) & 255) << 8 * i;
    float sum = lanes_sum((float)dot_bytes(0x01010101, codes, 0) + 0 * sum4(x), 1, OCTET / 2);
    float other = from_lane_xor(sum, OCTET / 2);
    float scale = top * (1.0f / 127);
    if (valid)
        ((global uint *)input_codes(row, columns))[column / 4] = codes;
    if (valid && column % SLAB == 0)
        input_slabs(row, columns)[column / SLAB] =
            (float4)(scale, scale * sum, scale * other, share);
}

INLINE void store_input(global uchar *row, uint columns, uint column, float4 x, bool with_codes,
                        bool valid) {
    store_slab(row, columns, column, x, 0, with_codes, valid);
}

/* A slab of a norm whose factor is left to the product. */
INLINE void store_normed(SlabNorm norm, uint row, uint columns, uint column, float4 x,
                         float4 weight, bool valid) {
    float share =
        (lanes_sum(sum4(x * x), 1, OCTET) + SLAB * norm.epsilon) * reciprocal((float)columns);
    store_slab(input_row(norm.out, row, columns), columns, column, x * weight, share, true, valid);
}
