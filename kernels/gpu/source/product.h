/* What all products share: which tokens and weights a work-group takes, and where sums go. */
typedef struct {
    Block block; /* no tokens: nothing to do */
    uint part;
    uint group; /* of rows, within the part */
} Task;

/* For a variable index, Intel's compiler would copy all arguments to memory, in every lane. */
INLINE Part part_at(private const ProductArguments *a, uint index) {
    if (SG == 32)
        return a->parts[index];
    Part part = a->parts[0];
    UNROLL
    for (uint i = 1; i < MAX_PROJECTIONS; i++) {
        if (i == index)
            part = a->parts[i];
    }
    return part;
}

/* `group` counts over all parts. */
INLINE Task part_task(private const ProductArguments *a, uint group) {
    Task task = {{0, 0, 0}, 0, group};
    UNROLL
    for (uint i = 1; i < MAX_PROJECTIONS; i++) {
        if (i < a->part_count && group >= a->parts[i].first_group) {
            task.part = i;
            task.group = group - a->parts[i].first_group;
        }
    }
    return task;
}

INLINE Task product_task(private const ProductArguments *a, uint band, uint block_tokens) {
    uint index = band * a->band + group_x() % a->band;
    Task task = part_task(a, group_x() / a->band);
    if (a->blocks) {
        if (index < *AT(uint, a->block_count))
            task.block = AT(Block, a->blocks)[index];
    } else if (index * block_tokens < a->tokens) {
        task.block.expert = a->routes ? AT(Route, a->routes)[index].expert : 0;
        task.block.first = index * block_tokens;
        task.block.count = least(block_tokens, a->tokens - task.block.first);
    }
    return task;
}

/* Tokens past the block's end repeat its last. */
INLINE uint block_token(private const ProductArguments *a, Block block, uint i) {
    uint index = block.first + least(i, block.count - 1);
    return a->lists ? AT(uint, a->lists)[index] : index;
}

INLINE global uchar *token_input(private const ProductArguments *a, Block block, uint i) {
    return input_row(a->in, block_token(a, block, i) / a->tokens_per_input, a->columns);
}

/* Rows past the end get the last tile. */
INLINE global const uchar *tile_of_row(Weights weights, uint expert, uint row) {
    uint tiles = (weights.rows + TILE_ROWS - 1) / TILE_ROWS;
    return AT(uchar, weights.tiles) +
           (size_t)(expert * tiles + least(row / TILE_ROWS, tiles - 1)) * weights.tile_bytes;
}

INLINE float4 gated(private const ProductArguments *a, uint token, float4 gate, float4 up) {
    float factor = a->row_gate ? sigmoid(AT(float, a->row_gate)[token]) : 1;
    float4 argument = a->with_gelu ? gate * (GELU_LINEAR + GELU_CUBIC * gate * gate) : gate;
    return gate * sigmoid4(argument) * up * factor;
}

/* Stores or adds the sums of `count` rows, 1 or 4, from `row` on. */
INLINE void store_sums(Part part, bool add, uint token, uint row, float4 sums, uint count) {
    global float *out = AT(float, part.out) + (size_t)token * part.weights.rows + row;
    if (count == 4 && part.weights.rows % 4 == 0) {
        if (row < part.weights.rows)
            *(global float4 *)out = add ? *(global float4 *)out + sums : sums;
        return;
    }
    UNROLL
    for (uint i = 0; i < count; i++) {
        if (row + i < part.weights.rows)
            out[i] = add ? out[i] + sums[i] : sums[i];
    }
}
