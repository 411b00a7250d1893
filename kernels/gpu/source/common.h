/* Arithmetic and reductions that many kernels use. Whole sub-groups must reach every reduction. */
#define AT(type, address) ((global type *)(address))
#define LOG2_E 1.44269504f
#define LINE_BYTES 128
#define HEAD_SLABS (MAX_HEAD_SIZE / SLAB)

INLINE uint least(uint a, uint b) {
    return a < b ? a : b;
}

/* A kernel that runs beside the last launch waits for nothing of it, but still ends after it, for
 * the sake of the next. */
INLINE void start_beside(bool is_beside) {
    if (is_beside)
        release_next();
}

INLINE void await_unless(bool is_beside) {
    if (!is_beside)
        await_inputs();
}

INLINE void end_after_last(void) {
    if (group_x() == 0 && group_y() == 0)
        await_inputs();
}

INLINE float exponential(float x) {
    return power_of_two(x * LOG2_E);
}

INLINE float logarithm(float x) {
    return binary_log(x) * (1 / LOG2_E);
}

INLINE float sigmoid(float x) {
    return reciprocal(1 + exponential(-x));
}

INLINE float4 sigmoid4(float4 x) {
    return (float4)(sigmoid(x.x), sigmoid(x.y), sigmoid(x.z), sigmoid(x.w));
}

INLINE float4 gelu4(float4 x) {
    return x * sigmoid4(x * (GELU_LINEAR + GELU_CUBIC * x * x));
}

INLINE float sum4(float4 x) {
    return (x.x + x.y) + (x.z + x.w);
}

INLINE uint2 to_halves(float4 x) {
    return as_uint2(__builtin_convertvector(x, half4));
}

INLINE float4 from_halves(uint2 bits) {
    return __builtin_convertvector(as_half4(bits), float4);
}

/* Over the lanes whose numbers differ only in the bits from `first` up to, not including, `end`. */
INLINE float lanes_sum(float value, uint first, uint end) {
    UNROLL
    for (uint mask = first; mask < end; mask *= 2)
        value += from_lane_xor(value, mask);
    return value;
}

INLINE float lanes_max(float value, uint first, uint end) {
    UNROLL
    for (uint mask = first; mask < end; mask *= 2)
        value = larger(value, from_lane_xor(value, mask));
    return value;
}

/* shared: [THREADS / SG], not to be written again before another barrier */
INLINE float group_sum(float value, local float *shared) {
    value = lanes_sum(value, 1, SG);
    if (lane() == 0)
        shared[sub_group()] = value;
    group_barrier();
    float sum = 0;
    UNROLL
    for (uint i = 0; i < THREADS / SG; i++)
        sum += shared[i];
    return sum;
}

/* One head of one row, for an octet. Octets past the end repeat the last head, and store nothing.
 */
typedef struct {
    uint row, head;
    uint column; /* this thread's first in each slab */
    bool valid;
} HeadItem;

INLINE HeadItem head_item(uint rows, uint heads) {
    uint index = group_x() * (HEAD_THREADS / OCTET) + thread_id() / OCTET;
    uint kept = least(index, rows * heads - 1);
    return (HeadItem){kept / heads, kept % heads, thread_id() % OCTET * 4, index == kept};
}

/* A token and its logit. */
typedef struct {
    float logit;
    int id;
} Choice;

#define NO_CHOICE ((Choice){-INFINITY, -1})

INLINE bool precedes(Choice a, Choice b) {
    return a.logit > b.logit || (a.logit == b.logit && a.id < b.id);
}

INLINE Choice lanes_best(Choice best, uint lanes) {
    UNROLL
    for (uint mask = 1; mask < lanes; mask *= 2) {
        Choice other = {from_lane_xor(best.logit, mask),
                        as_int(from_lane_xor(as_float(best.id), mask))};
        best = precedes(other, best) ? other : best;
    }
    return best;
}
