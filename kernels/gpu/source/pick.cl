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
    uint rank = (i + i / PICK_TOKENS) % PICK_TOKENS; /* so that all octets see the best of some */
    return (Choice){pick->logits[rank], pick->tokens[rank]};
}

#define OWN_CANDIDATES (PICK_CANDIDATES / THREADS)
#define OCTETS (THREADS / OCTET)

typedef struct {
    Choice bests[OCTETS], bar;
    Choice finalists[PICK_TOKENS * OCTET * OWN_CANDIDATES];
    uint count;
    float top, sums[THREADS / SG];
} PickRoom;

INLINE uint rank_among(local const Choice *choices, uint count, Choice own) {
    uint rank = 0;
    for (uint i = 0; i < count; i++)
        rank += precedes(choices[i], own);
    return rank;
}

/* The 16th of the octets' best candidates sets a bar, which only 16 octets can reach. The few
 * candidates that do are ranked among themselves. Each thread gets its own candidates in `own`. */
INLINE void choose(Candidates all, bool from_picks, private Choice *own, global Pick *pick,
                   local PickRoom *room) {
    Choice best = NO_CHOICE;
    UNROLL
    for (uint i = 0; i < OWN_CANDIDATES; i++) {
        uint index = i * THREADS + thread_id();
        own[i] = candidate(all, from_picks, least(index, all.count - 1));
        own[i] = index < all.count ? own[i] : NO_CHOICE;
        best = precedes(own[i], best) ? own[i] : best;
    }
    best = lanes_best(best, OCTET);
    if (thread_id() % OCTET == 0)
        room->bests[thread_id() / OCTET] = best;
    if (thread_id() == 0)
        room->bar = NO_CHOICE, room->count = 0, room->top = -FLT_MAX;
    group_barrier();
    if (thread_id() < OCTETS) {
        best = room->bests[thread_id()];
        uint rank = rank_among(room->bests, OCTETS, best);
        if (best.id >= 0 && rank == 0)
            room->top = best.logit;
        if (best.id >= 0 && rank == PICK_TOKENS - 1)
            room->bar = best;
    }
    group_barrier();
    Choice bar = room->bar;
    UNROLL
    for (uint i = 0; i < OWN_CANDIDATES; i++) {
        if (own[i].logit > -INFINITY && !precedes(bar, own[i]))
            room->finalists[add_local(&room->count, 1)] = own[i];
    }
    group_barrier();
    uint count = room->count;
    for (uint i = thread_id(); i < count || i < PICK_TOKENS; i += THREADS) {
        Choice choice = i < count ? room->finalists[i] : NO_CHOICE;
        uint rank = i < count ? rank_among(room->finalists, count, choice) : i;
        if (rank < PICK_TOKENS) {
            pick->tokens[rank] = choice.id;
            pick->logits[rank] = choice.logit;
        }
    }
}

INLINE void store_log_sum(global Pick *pick, float sum, local PickRoom *room) {
    sum = group_sum(sum, room->sums);
    if (thread_id() == 0)
        pick->log_sum_exp = room->top + logarithm(sum);
}

/* group_x() is the part and group_y() the row. */
KERNEL(THREADS) pick_parts(PickArguments a) {
    local PickRoom room;
    uint first = group_x() * PICK_CANDIDATES;
    Candidates all = {AT(float, a.logits) + (size_t)group_y() * a.vocabulary, 0, first,
                      least(PICK_CANDIDATES, a.vocabulary - first)};
    global Pick *pick = AT(Pick, a.part_picks) + group_y() * a.parts + group_x();
    Choice own[OWN_CANDIDATES];
    choose(all, false, own, pick, &room);
    float sum = 0;
    UNROLL
    for (uint i = 0; i < OWN_CANDIDATES; i++)
        sum += exponential(own[i].logit - room.top);
    store_log_sum(pick, sum, &room);
}

KERNEL(THREADS) pick_merge(PickArguments a) {
    local PickRoom room;
    Candidates all = {0, AT(Pick, a.part_picks) + group_x() * a.parts, 0, a.parts * PICK_TOKENS};
    global Pick *pick = AT(Pick, a.picks) + group_x();
    float log_sum = thread_id() < a.parts ? all.picks[thread_id()].log_sum_exp : -INFINITY;
    Choice own[OWN_CANDIDATES];
    choose(all, true, own, pick, &room);
    store_log_sum(pick, exponential(log_sum - room.top), &room);
}

KERNEL(THREADS) gather(GatherArguments a) {
    global const GatherList *list = AT(GatherList, a.list);
    uint i = group_x() * THREADS + thread_id();
    if (i < list->count)
        AT(float, a.out)[i] = AT(float, list->floats)[AT(int, a.list + sizeof(GatherList))[i]];
}
