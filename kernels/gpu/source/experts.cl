/* Mixture of experts: the routes, sorting their pairs by expert, fetching experts from the host,
 * and adding up the results. */
#define ROUTE_HELD 256 /* logits that a sub-group keeps in registers */

/* With an exact division: scores lie close together. */
INLINE float sigmoid_score(float logit) {
    return 1 / (1 + exponential(-logit));
}

/* Any logit can be chosen, so that a row's experts are distinct whatever has gone wrong. */
INLINE Choice expert_choice(private const RouteArguments *a, global const float *logits,
                            uint expert) {
    if (expert >= a->experts)
        return NO_CHOICE;
    float rank = logits[expert];
    if (a->choice_bias)
        rank = sigmoid_score(rank) + AT(float, a->choice_bias)[expert];
    return (Choice){larger(rank, -FLT_MAX), (int)expert};
}

/* A sub-group for each row. A softmax over all experts, renormalised over the chosen, is a
 * softmax over the chosen. */
KERNEL(THREADS) route(RouteArguments a) {
    uint row = group_x() * (THREADS / SG) + sub_group();
    if (row >= a.rows)
        return;
    global const float *logits = AT(float, a.logits) + row * a.experts;
    global Route *routes = AT(Route, a.routes) + row * a.used;
    float held[ROUTE_HELD / SG];
    UNROLL
    for (uint i = 0; i < ROUTE_HELD / SG; i++)
        held[i] = expert_choice(&a, logits, i * SG + lane()).logit;
    Choice last = BEFORE_ALL_CHOICES;
    float top = 0, total = a.choice_bias ? LEAST_SIGMOID_SUM : 0;
    for (uint slot = 0; slot < a.used; slot++) {
        Choice best = NO_CHOICE;
        UNROLL
        for (uint i = 0; i < ROUTE_HELD / SG; i++)
            best = best_after(last, best, (Choice){held[i], (int)(i * SG + lane())});
        for (uint expert = ROUTE_HELD + lane(); expert < a.experts; expert += SG)
            best = best_after(last, best, expert_choice(&a, logits, expert));
        last = lanes_best(best, SG);
        top = slot == 0 ? last.logit : top;
        total += a.choice_bias ? sigmoid_score(logits[last.id]) : exponential(last.logit - top);
        if (slot % SG == lane())
            routes[slot].expert = (uint)last.id;
    }
    for (uint slot = lane(); slot < a.used; slot += SG) {
        uint expert = routes[slot].expert;
        float scale = a.scales ? AT(float, a.scales)[expert] : 1;
        float score = a.choice_bias ? sigmoid_score(logits[expert]) * a.total_weight
                                    : exponential(logits[expert] - top);
        routes[slot].weight = score / total * scale;
    }
}

#define SORT_BATCH 8 /* loads that a thread has under way */

/* A work-group for each expert. The order of pairs and blocks varies, and changes no result. */
KERNEL(THREADS) sort_pairs(SortArguments a) {
    local uint found;
    uint expert = group_x(), pairs = a.rows * a.used;
    if (thread_id() == 0)
        found = 0;
    group_barrier();
    for (uint first = thread_id(); first < pairs; first += SORT_BATCH * THREADS) {
        uint chosen[SORT_BATCH];
        UNROLL
        for (uint i = 0; i < SORT_BATCH; i++)
            chosen[i] = AT(Route, a.routes)[least(first + i * THREADS, pairs - 1)].expert;
        UNROLL
        for (uint i = 0; i < SORT_BATCH; i++) {
            if (chosen[i] == expert && first + i * THREADS < pairs)
                AT(uint, a.lists)[expert * a.rows + add_local(&found, 1)] = first + i * THREADS;
        }
    }
    group_barrier();
    if (thread_id() > 0 || found == 0)
        return;
    uint blocks = (found + a.block_tokens - 1) / a.block_tokens;
    global Block *block = AT(Block, a.blocks) + add_global(AT(uint, a.block_count), blocks);
    for (uint first = 0; first < found; first += a.block_tokens)
        *block++ = (Block){expert, expert * a.rows + first, least(a.block_tokens, found - first)};
}

#define FETCH_BATCH 4

/* Copies the expert of block group_x(), if that is its first. group_y() is the part. */
KERNEL(THREADS) fetch_experts(FetchArguments a) {
    if (group_x() >= *AT(uint, a.block_count))
        return;
    Block block = AT(Block, a.blocks)[group_x()];
    if (block.first != block.expert * a.rows)
        return;
    UNROLL
    for (uint m = 0; m < EXPERT_MATRICES; m++) {
        size_t offset = a.offsets[m] + (size_t)block.expert * a.bytes[m];
        uint chunks = a.bytes[m] / sizeof(uint4);
        for (uint first = group_y() * FETCH_BATCH * THREADS + thread_id(); first < chunks;
             first += FETCH_PARTS * FETCH_BATCH * THREADS) {
            uint4 held[FETCH_BATCH];
            UNROLL
            for (uint i = 0; i < FETCH_BATCH; i++)
                held[i] = AT(uint4, a.from + offset)[least(first + i * THREADS, chunks - 1)];
            UNROLL
            for (uint i = 0; i < FETCH_BATCH; i++) {
                if (first + i * THREADS < chunks)
                    AT(uint4, a.to + offset)[first + i * THREADS] = held[i];
            }
        }
    }
}

/* A thread for four columns; group_y() is the row. */
KERNEL(THREADS) mix_experts(MixArguments a) {
    uint index = group_x() * THREADS + thread_id(), quads = a.width / 4,
         quad = least(index, quads - 1);
    global float4 *sums = AT(float4, a.sum) + (size_t)group_y() * quads;
    float4 weight = a.norm.out ? AT(float4, a.norm.weight)[quad] : 0, sum = 0;
    if (index < quads)
        sums[quad] = sum = mixed(a.mixture, sums, group_y(), quads, quad);
    if (a.norm.out)
        store_normed(a.norm, group_y(), a.width, quad * 4, sum, weight, index < quads);
}
