/* Benchmark kernels. Each stores only on a condition that the compiler cannot decide. */
#define UNLIKELY_WORD 0x12345678

KERNEL(THREADS) read_memory(ReadArguments a) {
    global const uint4 *in = AT(uint4, a.in + (size_t)group_x() * READ_BYTES) + thread_id();
    uint4 mix = 0;
    UNROLL
    for (uint i = 0; i < READ_BYTES / sizeof(uint4); i += THREADS)
        mix ^= in[i];
    if ((mix.x ^ mix.y ^ mix.z ^ mix.w) == UNLIKELY_WORD)
        *AT(uint, a.out) = UNLIKELY_WORD;
}

KERNEL(THREADS) spin_dot(ReadArguments a) {
    uint codes = AT(uint, a.in)[thread_id()];
    int sums[SPIN_CHAINS], all = 0;
    UNROLL
    for (uint i = 0; i < SPIN_CHAINS; i++)
        sums[i] = (int)i;
    for (uint round = 0; round < SPIN_ROUNDS; round++) {
        UNROLL
        for (uint i = 0; i < SPIN_CHAINS; i++)
            sums[i] = dot_bytes(codes, (uint)sums[i], sums[i]);
    }
    UNROLL
    for (uint i = 0; i < SPIN_CHAINS; i++)
        all ^= sums[i];
    if (all == UNLIKELY_WORD)
        *AT(uint, a.out) = UNLIKELY_WORD;
}

KERNEL(THREADS) spin_matrix(ReadArguments a) {
    local uint4 panel[THREADS];
    uint4 chunk = panel[thread_id()] = AT(uint4, a.in)[thread_id()];
    group_barrier();
    Strip strip = {{chunk, chunk + 1, chunk + 2, chunk + 3}};
    Tokens tokens = load_tokens(panel);
    int8 sums[SPIN_CHAINS], all = 0;
    UNROLL
    for (uint i = 0; i < SPIN_CHAINS; i++)
        sums[i] = (int)i;
    for (uint round = 0; round < SPIN_ROUNDS; round++) {
        UNROLL
        for (uint i = 0; i < SPIN_CHAINS; i++)
            sums[i] = multiply_bytes(strip, tokens, sums[i]);
    }
    UNROLL
    for (uint i = 0; i < SPIN_CHAINS; i++)
        all ^= sums[i];
    int4 mix = all.lo ^ all.hi;
    if ((mix.x ^ mix.y ^ mix.z ^ mix.w) == UNLIKELY_WORD)
        *AT(uint, a.out) = UNLIKELY_WORD;
}
