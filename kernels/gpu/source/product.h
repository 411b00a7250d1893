/* What all products share: which tokens and weights a work-group takes, and where sums go. */
typedef struct {
    Block block; /* no tokens: nothing to do */
    uint index;  /* of the block */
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

INLINE Block find_block(private const ProductArguments *a, uint index, uint block_tokens) {
    Block block = {0, 0, 0};
    if (a->blocks) {
        uint listed = index / a->block_cuts, skipped = index % a->block_cuts * block_tokens;
        Block whole = AT(Block, a->blocks)[listed]; /* stale past the count; both load at once */
        uint end =
            listed < *AT(uint, a->block_count) ? least(whole.count, skipped + block_tokens) : 0;
        block = (Block){whole.expert, whole.first + skipped, end - least(end, skipped)};
    } else if (index * block_tokens < a->tokens) {
        block.expert = a->routes ? AT(Route, a->routes)[index].expert : 0;
        block.first = index * block_tokens;
        block.count = least(block_tokens, a->tokens - block.first);
    }
    return block;
}

INLINE Task product_task(private const ProductArguments *a, uint band, uint block_tokens) {
    uint group = group_x() / a->band; /* among those of all parts */
    Task task = {.index = band * a->band + group_x() % a->band, .group = group};
    UNROLL
    for (uint i = 1; i < MAX_PROJECTIONS; i++) {
        if (i < a->part_count && group >= a->parts[i].first_group) {
            task.part = i;
            task.group = group - a->parts[i].first_group;
        }
    }
    if (a->routes && !a->knows_routes)
        await_inputs();
    task.block = find_block(a, task.index, block_tokens);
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

typedef struct {
    uint number;
    float factor; /* of its gated product */
} Token;

INLINE Token find_token(private const ProductArguments *a, Block block, uint i) {
    uint number = block_token(a, block, i);
    return (Token){number, a->row_gate ? sigmoid(AT(float, a->row_gate)[number]) : 1};
}

INLINE float4 gated(private const ProductArguments *a, Token token, float4 gate, float4 up) {
    float4 argument = a->with_gelu ? gate * (GELU_LINEAR + GELU_CUBIC * gate * gate) : gate;
    return gate * sigmoid4(argument) * up * token.factor;
}

/* Stores or adds the sums of four rows. Returns the result, if the part's rows are whole quads. */
INLINE float4 store_sums(Part part, bool add, uint token, uint row, float4 sums) {
    global float *out = AT(float, part.out) + (size_t)token * part.weights.rows + row;
    if (part.weights.rows % 4 == 0) {
        if (row < part.weights.rows)
            *(global float4 *)out = sums = add ? *(global float4 *)out + sums : sums;
        return sums;
    }
    UNROLL
    for (uint i = 0; i < 4; i++) {
        if (row + i < part.weights.rows)
            out[i] = add ? out[i] + sums[i] : sums[i];
    }
    return sums;
}
