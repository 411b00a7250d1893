/* Mixture of experts: the routes, sorting their pairs by expert, fetching experts from the host,
 * and adding up the results. */
#define ROUTE_HELD 256 /* logits that a sub-group keeps in registers */

/* With an exact division: scores lie close together. */
INLINE float sigmoid_score(float logit) {
    return 1 / (1 + exponential(-logit));
}

/* Integers above 0, in the order of the floats. NaN counts as the lowest, so that a row's experts
 * are distinct whatever has gone wrong. */
INLINE uint rank_of(float x) {
    uint bits = as_uint(larger(x, -FLT_MAX) + 0);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

INLINE float ranked_float(uint rank) {
    return as_float(rank >> 31 ? rank & ~(1u << 31) : ~rank);
}

INLINE uint biased_rank(private const RouteArguments *a, float logit, uint expert) {
    return rank_of(sigmoid_score(logit) + AT(float, a->choice_bias)[expert]);
}

/* Of both, the higher is chosen first. */
typedef struct {
    uint rank, complement; /* of the expert's number */
} Ranked;

/* The best after `last`. It leaves `held`. The unrolled loops do without lane(), since an
 * expert's number for each held rank would not fit the registers of a sub-group of 8. */
INLINE Ranked next_expert(private const RouteArguments *a, global const float *logits,
                          private uint *held, Ranked last) {
    Ranked best = {0, 0};
    UNROLL
    for (uint i = 0; i < ROUTE_HELD / SG; i++) {
        best.complement = held[i] > best.rank ? ~(i * SG) : best.complement;
        best.rank = held[i] > best.rank ? held[i] : best.rank;
    }
    best.complement -= lane();
    NO_UNROLL for (uint expert = ROUTE_HELD + lane(); expert < a->experts; expert += SG) {
        uint rank =
            a->choice_bias ? biased_rank(a, logits[expert], expert) : rank_of(logits[expert]);
        bool is_later = rank < last.rank || (rank == last.rank && ~expert < last.complement);
        if (is_later && rank > best.rank)
            best = (Ranked){rank, ~expert};
    }
    last.rank = highest_of_lanes(best.rank);
    last.complement = highest_of_lanes(best.rank == last.rank ? best.complement : 0);
    uint first = ~last.complement - lane();
    UNROLL
    for (uint i = 0; i < ROUTE_HELD / SG; i++)
        held[i] = first == i * SG ? 0 : held[i];
    return last;
}

INLINE void hold_ranks(private const RouteArguments *a, global const float *logits,
                       private uint *held) {
    UNROLL
    for (uint i = 0; i < ROUTE_HELD / SG; i++)
        held[i] = rank_of(logits[least(i * SG + lane(), a->experts - 1)]);
    if (a->choice_bias) {
        UNROLL
        for (uint i = 0; i < ROUTE_HELD / SG; i++)
            held[i] = biased_rank(a, ranked_float(held[i]), least(i * SG + lane(), a->experts - 1));
    }
    int left = (int)a->experts - (int)lane();
    UNROLL
    for (int i = 0; i < ROUTE_HELD / SG; i++)
        held[i] = i * SG < left ? held[i] : 0;
}

/* A sub-group for each row. A softmax over all experts, renormalised over the chosen, is a
 * softmax over the chosen. The next launch starts early: see can_run_beside in back/fusion.c. */
KERNEL(THREADS) route(RouteArguments a) {
    release_next();
    await_inputs();
    uint row = group_x() * (THREADS / SG) + sub_group();
    if (row >= a.rows)
        return;
    global const float *logits = AT(float, a.logits) + row * a.experts;
    global Route *routes = AT(Route, a.routes) + row * a.used;
    uint held[ROUTE_HELD / SG];
    hold_ranks(&a, logits, held);
    Ranked last = {UINT_MAX, UINT_MAX};
    Route own = {0, 0}; /* the last of this lane's */
    float top = 0, total = a.choice_bias ? LEAST_SIGMOID_SUM : 0;
    NO_UNROLL for (uint slot = 0; slot < a.used; slot++) {
        last = next_expert(&a, logits, held, last);
        Route chosen = {~last.complement};
        float logit = ranked_float(last.rank);
        if (a.choice_bias || logit == -FLT_MAX) /* the rank does not tell it */
            logit = logits[chosen.expert];
        top = slot == 0 ? logit : top;
        chosen.weight = a.choice_bias ? sigmoid_score(logit) : exponential(logit - top);
        total += chosen.weight;
        if (slot % SG == lane())
            routes[slot] = own = chosen;
    }
    NO_UNROLL for (uint slot = lane(); slot < a.used; slot += SG) {
        Route chosen = slot + SG < a.used ? routes[slot] : own;
        float scale = a.scales ? AT(float, a.scales)[chosen.expert] : 1;
        routes[slot].weight = chosen.weight * (a.choice_bias ? a.total_weight : 1) / total * scale;
    }
}

#define SORT_BATCH 8 /* loads that a thread has under way */

/* The order of pairs and blocks varies, and changes no result. */
INLINE void sort_expert(SortArguments a, local uint *found) {
    uint expert = group_x(), pairs = a.rows * a.used;
    if (thread_id() == 0)
        *found = 0;
    group_barrier();
    for (uint first = thread_id(); first < pairs; first += SORT_BATCH * THREADS) {
        uint chosen[SORT_BATCH];
        UNROLL
        for (uint i = 0; i < SORT_BATCH; i++)
            chosen[i] = AT(Route, a.routes)[least(first + i * THREADS, pairs - 1)].expert;
        UNROLL
        for (uint i = 0; i < SORT_BATCH; i++) {
            if (chosen[i] == expert && first + i * THREADS < pairs)
                AT(uint, a.lists)[expert * a.rows + add_local(found, 1)] = first + i * THREADS;
        }
    }
    group_barrier();
    uint count = *found, blocks = (count + a.block_tokens - 1) / a.block_tokens;
    if (thread_id() > 0 || count == 0)
        return;
    global Block *block = AT(Block, a.blocks) + add_global(AT(uint, a.block_count), blocks);
    for (uint first = 0; first < count; first += a.block_tokens)
        *block++ = (Block){expert, expert * a.rows + first, least(a.block_tokens, count - first)};
}

/* A work-group for each expert. */
KERNEL(THREADS) sort_pairs(SortArguments a) {
    local uint found;
    start_beside(a.is_beside);
    await_unless(a.is_beside);
    sort_expert(a, &found);
    end_after_last();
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
    await_inputs();
    if (index < quads)
        sums[quad] = sum = mixed(a.mixture, sums, group_y(), quads, quad);
    if (a.norm.out)
        store_normed(a.norm, group_y(), a.width, quad * 4, sum, weight, index < quads);
}
