/* The best tokens of each row: first of each part of it, then of the parts' picks. */

/* Candidates are logits from token `first` on, or else the tokens of picks. */
typedef struct {
    global const float *logits;
    global const Pick *picks;
    uint first, count;
} Candidates;

INLINE Choice candidate(Candidates all, bool from_picks, uint i) {
    if (!from_picks)
        return (Choice){all.logits[all.first + i], (int)(all.first + i)};
    global const Pick *pick = all.picks + i / PICK_TOKENS;
    return (Choice){pick->logits[i % PICK_TOKENS], pick->tokens[i % PICK_TOKENS]};
}

#define PICK_BATCH 4 /* loads that a thread has under way */

INLINE Choice own_best_after(Candidates all, bool from_picks, Choice last) {
    Choice best = NO_CHOICE;
    for (uint first = thread_id(); first < all.count; first += PICK_BATCH * THREADS) {
        UNROLL
        for (uint i = 0; i < PICK_BATCH; i++) {
            uint index = first + i * THREADS < all.count ? first + i * THREADS : first;
            best = best_after(last, best, candidate(all, from_picks, index));
        }
    }
    return best;
}

/* shared: [2][THREADS / SG]. Returns the best logit. */
INLINE float choose(Candidates all, bool from_picks, global Pick *pick, local Choice *shared) {
    Choice own = own_best_after(all, from_picks, BEFORE_ALL_CHOICES);
    float top = 0;
    NO_UNROLL for (uint rank = 0; rank < PICK_TOKENS; rank++) {
        local Choice *bests = shared + rank % 2 * (THREADS / SG);
        Choice best = lanes_best(own);
        if (lane() == 0)
            bests[sub_group()] = best;
        group_barrier();
        UNROLL
        for (uint i = 0; i < THREADS / SG; i++)
            best = precedes(bests[i], best) ? bests[i] : best;
        top = rank == 0 ? best.logit : top;
        if (thread_id() == 0) {
            pick->tokens[rank] = best.id;
            pick->logits[rank] = best.logit;
        }
        if (own.id == best.id && best.id >= 0)
            own = own_best_after(all, from_picks, best);
    }
    return top;
}

/* group_x() is the part and group_y() the row. */
KERNEL(THREADS) pick_parts(PickArguments a) {
    local Choice bests[2 * THREADS / SG];
    local float sums[THREADS / SG];
    uint size = (a.vocabulary + a.parts - 1) / a.parts,
         first = least(group_x() * size, a.vocabulary);
    Candidates all = {AT(float, a.logits) + (size_t)group_y() * a.vocabulary, 0, first,
                      least(size, a.vocabulary - first)};
    global Pick *pick = AT(Pick, a.part_picks) + group_y() * a.parts + group_x();
    float top = larger(choose(all, false, pick, bests), -FLT_MAX), sum = 0;
    for (uint i = thread_id(); i < all.count; i += THREADS)
        sum += exponential(all.logits[first + i] - top);
    sum = group_sum(sum, sums);
    if (thread_id() == 0)
        pick->log_sum_exp = top + logarithm(sum);
}

KERNEL(THREADS) pick_merge(PickArguments a) {
    local Choice bests[2 * THREADS / SG];
    local float sums[THREADS / SG];
    Candidates all = {0, AT(Pick, a.part_picks) + group_x() * a.parts, 0, a.parts * PICK_TOKENS};
    global Pick *pick = AT(Pick, a.picks) + group_x();
    float top = choose(all, true, pick, bests);
    float sum = group_sum(
        thread_id() < a.parts ? exponential(all.picks[thread_id()].log_sum_exp - top) : 0, sums);
    if (thread_id() == 0)
        pick->log_sum_exp = top + logarithm(sum);
}

KERNEL(THREADS) gather(GatherArguments a) {
    global const GatherList *list = AT(GatherList, a.list);
    uint i = group_x() * THREADS + thread_id();
    if (i < list->count)
        AT(float, a.out)[i] = AT(float, list->floats)[AT(int, a.list + sizeof(GatherList))[i]];
}
