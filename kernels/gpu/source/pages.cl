/* Rotary positions, and the keys and values that go into the pages.
 *
 * In a page, each KV head has its keys and then its values, both as squares of 32 by 32 halves that
 * load straight into strips. A square of keys has the page's tokens as rows and a slab of the head
 * as columns; a square of values has them the other way round.
 *
 * In a cache of bytes, a square has a byte for each half, raised by 128, and then a scale for each
 * token. */
#define SQUARE_CHUNKS (SLAB * SLAB / 8)
#define BYTE_SQUARE_CHUNKS (SLAB * SLAB / 16 + SLAB / 8)
#define MAX_HALF 65504.0f

INLINE uint square_chunks(bool bytes) {
    return bytes ? BYTE_SQUARE_CHUNKS : SQUARE_CHUNKS;
}

INLINE global uint4 *page_keys(AttentionShape shape, bool bytes, Address page, uint kv_head) {
    return AT(uint4, page + shape.page_offset) +
           kv_head * 2 * shape.head_size / SLAB * square_chunks(bytes);
}

INLINE global uint4 *page_values(AttentionShape shape, bool bytes, Address page, uint kv_head) {
    return page_keys(shape, bytes, page, kv_head) + shape.head_size / SLAB * square_chunks(bytes);
}

/* Of eight bytes. Lanes that load together find theirs side by side. */
INLINE uint byte_slot(uint row, uint chunk) {
    return LANE_ROWS == 1 ? chunk * SLAB + row : row % 4 * SLAB + row / 4 * 4 + chunk;
}

INLINE global half *square_scales(global const uint4 *square) {
    return (global half *)(square + SLAB * SLAB / 16);
}

/* As load_strip. */
INLINE Strip load_byte_strip(global const uint4 *square, bool are_keys) {
    Strip strip;
    UNROLL
    for (uint i = 0; i < 4; i++) {
        uint row = sub_group() * SG % SLAB + lane_row() + i / LANE_CHUNKS;
        uint chunk = lane_chunk() + i % LANE_CHUNKS;
        uint2 codes = ((global const uint2 *)square)[byte_slot(row, chunk)];
        uint4 scales = are_keys ? (uint4)(((global ushort *)square_scales(square))[row] * 0x10001u)
                                : ((global uint4 *)square_scales(square))[chunk];
        UNROLL
        for (uint j = 0; j < 4; j++) {
            half2 levels = raised_bytes(codes[j / 2], j % 2) - (half)(1024 + 128);
            strip.chunks[i][j] = as_uint(levels * as_half2(scales[j]));
        }
    }
    return strip;
}

KERNEL(THREADS) rope_angles(AngleArguments a) {
    uint index = group_x() * THREADS + thread_id();
    uint row = index / a.pairs, pair = index % a.pairs;
    if (row >= a.rows)
        return;
    uint turn = pair % 3, section = turn == 1 ? a.sections[1] : a.sections[2];
    uint axis = pair / 3 < section ? turn : 0; /* as rope_axis */
    float position = (float)(a.positions ? AT(uint, a.positions)[row * 3 + axis]
                                         : AT(StepRow, a.step_rows)[row].position);
    float2 both = cosine_and_sine(position * AT(float, a.frequencies)[pair]) * a.magnitude;
    AT(float, a.angles)[2 * row * a.pairs + pair] = both.x;
    AT(float, a.angles)[(2 * row + 1) * a.pairs + pair] = both.y;
}

typedef struct {
    global const float *x, *bias, *norm; /* the last two may be NULL */
    uint rope_size;
} Head;

INLINE Head find_head(private const RopeArguments *a, uint row, uint index) {
    AttentionShape shape = a->shape;
    bool is_query = index < shape.heads, is_value = index >= shape.heads + shape.kv_heads;
    uint head = is_query ? index : index - shape.heads - (is_value ? shape.kv_heads : 0);
    Address bias = is_query ? a->q_bias : is_value ? a->v_bias : a->k_bias;
    size_t offset = is_query ? (size_t)(row * shape.heads + head) * shape.q_stride
                             : (size_t)(row * shape.kv_heads + head) * shape.head_size;
    return (Head){AT(float, is_query   ? a->q
                            : is_value ? a->v
                                       : a->k) +
                      offset,
                  AT(float, bias ? bias + head *shape.head_size * sizeof(float) : 0),
                  AT(float, is_query   ? a->q_norm
                            : is_value ? 0
                                       : a->k_norm),
                  is_value ? 0 : a->rope_size};
}

/* `x` holds the head's values from `column` on, times their norm's weights. */
INLINE float4 rotate_quad(private const RopeArguments *a, Head head, uint row, uint column,
                          float4 x) {
    uint pairs = head.rope_size / 2;
    global const float *cosines = AT(float, a->angles) + row * a->rope_size;
    UNROLL
    for (uint i = 0; i < 4; i++) {
        uint d = least(column + i, head.rope_size - 1);
        bool second = a->rope_adjacent ? d % 2 : d >= pairs;
        uint pair = a->rope_adjacent ? d / 2 : second ? d - pairs : d;
        uint other = a->rope_adjacent ? d ^ 1 : second ? pair : d + pairs;
        float partner = (head.x[other] + (head.bias ? head.bias[other] : 0)) *
                        (head.norm ? head.norm[other] : 1);
        float turned = x[i] * cosines[pair] + (second ? partner : -partner) * cosines[pairs + pair];
        x[i] = column + i < head.rope_size ? turned : x[i];
    }
    return x;
}

/* Values are kept finite, so that a weight of zero hides any that are stale. A broken row shows
 * through its key instead: `nan_carrier` is 0, or NaN if the head is not finite. */
INLINE void store_quad(private const RopeArguments *a, HeadItem item, StepRow row, uint column,
                       float4 x, float nan_carrier) {
    AttentionShape shape = a->shape;
    if (item.head < shape.heads) {
        size_t head = (size_t)item.row * shape.heads + item.head;
        AT(uint2, a->queries)
        [(head * shape.head_size + column) / 4] = to_halves(x * a->query_scale);
        return;
    }
    UNROLL
    for (uint i = 0; i < 4; i++)
        x[i] = smaller(larger(x[i], -MAX_HALF), MAX_HALF);
    uint head = item.head - shape.heads, token = row.position % PAGE_TOKENS;
    uint square = column / SLAB * SQUARE_CHUNKS;
    if (head < shape.kv_heads) {
        global uint *keys = (global uint *)(page_keys(shape, false, row.page, head) + square);
        UNROLL
        for (uint i = 0; i < 2; i++)
            keys[square_word(token, item.column / 2 + i)] = to_halves(x + nan_carrier)[i];
        return;
    }
    global half *values =
        (global half *)(page_values(shape, false, row.page, head - shape.kv_heads) + square);
    UNROLL
    for (uint i = 0; i < 4; i++)
        values[2 * square_word(item.column + i, token / 2) + token % 2] = (half)x[i];
}

/* As store_quad for a key or a value. `top` is the largest magnitude in the slab. */
INLINE void store_bytes(AttentionShape shape, HeadItem item, StepRow row, uint column, float4 x,
                        float top, float nan_carrier) {
    uint head = item.head - shape.heads, token = row.position % PAGE_TOKENS;
    bool is_key = head < shape.kv_heads;
    global uint4 *square = is_key ? page_keys(shape, true, row.page, head)
                                  : page_values(shape, true, row.page, head - shape.kv_heads);
    square += column / SLAB * BYTE_SQUARE_CHUNKS;
    top = smaller(top, 127 * 512.0f); /* so that no product with the scale overflows */
    float inverse = top > 1e-30f ? 127 * reciprocal(top) : 0;
    UNROLL
    for (uint i = 0; i < 4; i++) {
        uint d = item.column + i;
        uint at =
            is_key ? byte_slot(token, d / 8) * 8 + d % 8 : byte_slot(d, token / 8) * 8 + token % 8;
        float bounded = smaller(larger(x[i], -top), top);
        ((global uchar *)square)[at] = 128 + nearest_int(bounded * inverse);
    }
    if (item.column == 0)
        square_scales(square)[token] = (half)(top * (1.0f / 127) + (is_key ? nan_carrier : 0));
}

INLINE float4 biased_quad(Head head, uint column) {
    float4 x = *(global const float4 *)(head.x + column);
    return head.bias ? x + *(global const float4 *)(head.bias + column) : x;
}

/* An octet for each head of the queries, keys and values; group_y() is its slab. */
KERNEL(HEAD_THREADS) rope_store(RopeArguments a) {
    uint size = a.shape.head_size;
    HeadItem item = head_item(a.shape.rows, a.head_count);
    item.head += a.first_head;
    StepRow row = AT(StepRow, a.step_rows)[item.row];
    Head head = find_head(&a, item.row, item.head);
    float4 squares = 0;
    UNROLL
    for (uint slab = 0; slab < HEAD_SLABS; slab++) {
        float4 x = biased_quad(head, least(slab * SLAB, size - SLAB) + item.column);
        squares += slab * SLAB < size ? x * x : 0;
    }
    for (uint column = MAX_HEAD_SIZE + item.column; column < size; column += SLAB)
        squares += biased_quad(head, column) * biased_quad(head, column);
    float mean = lanes_sum(sum4(squares), 1, OCTET) * reciprocal((float)size);
    bool is_value = item.head >= a.shape.heads + a.shape.kv_heads;
    float factor = head.norm || (is_value && a.norms_values) ? inverse_root(mean + a.epsilon) : 1;
    if (a.growth_period && item.head < a.shape.heads)
        factor *= 1 + a.growth * logarithm((float)(1 + row.position / a.growth_period));
    for (uint column = group_y() * SLAB + item.column; column < size;
         column += a.shape.splits * SLAB) {
        float4 x = biased_quad(head, column);
        if (head.norm)
            x *= *(global const float4 *)(head.norm + column);
        if (column < head.rope_size)
            x = rotate_quad(&a, head, item.row, column, x);
        x *= factor;
        float top =
            larger(larger(magnitude(x.x), magnitude(x.y)), larger(magnitude(x.z), magnitude(x.w)));
        if (a.byte_cache)
            top = lanes_max(top, 1, OCTET);
        if (item.valid && a.byte_cache && item.head >= a.shape.heads)
            store_bytes(a.shape, item, row, column, x, top, 0 * mean);
        else if (item.valid)
            store_quad(&a, item, row, column, x, 0 * mean);
    }
}
