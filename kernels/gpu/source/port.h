/* All that differs between vendors. The other files use plain OpenCL C without its library, which
 * does not exist for PTX, and the names defined here.
 *
 * The matrix primitive: a sub-group multiplies a strip, SG rows by one slab of halves, by a group
 * of eight tokens. The strip is in registers: a lane holds LANE_ROWS rows from lane_row() on, and
 * of each row LANE_CHUNKS chunks of eight columns from lane_chunk() on. The tokens are in a panel
 * in local memory, whose 32 chunks panel_slot() places. Of the sums, a lane holds its own rows for
 * the LANE_TOKENS tokens that lane_token() names.
 *
 * With bytes in place of halves, a strip and a panel have twice the columns, and sums are integers.
 *
 * A square is 32 rows by one slab of halves in memory, whose pairs square_word() places so that
 * load_strip() is quick. Sub-groups take the strips of a square in turn. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define INLINE static inline __attribute__((always_inline))
#define NO_UNROLL _Pragma("unroll 1")
#define KERNEL(threads)                                                                            \
    kernel __attribute__((reqd_work_group_size(threads, 1, 1))) SG_ATTRIBUTE void

typedef struct {
    uint4 chunks[4]; /* [LANE_ROWS][LANE_CHUNKS] */
} Strip;

typedef float8 Sums; /* [LANE_TOKENS][LANE_ROWS] */

#ifdef __NVPTX__
/* NVIDIA, from sm_80 on. */
#define SG 32
#define UNROLL _Pragma("clang loop unroll(full)")
#define SG_ATTRIBUTE
#define SPECIALIZE_WIDELY 1
#define LATTICE_SPACE global /* lanes would take turns to read `constant` memory */
#define COPIES_OVERLAP 1     /* start_copy takes no registers, and does not wait */
#define DOT_BATCH 2          /* slabs of weights whose loads a thread has under way */
#define UNROLL_LONG(i, count, ...)                                                                 \
    UNROLL                                                                                         \
    for (uint i = 0; i < (count); i++)                                                             \
    __VA_ARGS__

#define thread_id() ((uint)__nvvm_read_ptx_sreg_tid_x())
#define sub_group() (thread_id() / SG)
#define lane() (thread_id() % SG)
#define group_x() ((uint)__nvvm_read_ptx_sreg_ctaid_x())
#define group_y() ((uint)__nvvm_read_ptx_sreg_ctaid_y())
#define group_barrier() __syncthreads()
#define global_barrier() __syncthreads() /* also for what the work-group wrote to global memory */

#define larger __builtin_fmaxf
#define smaller __builtin_fminf
#define magnitude __builtin_fabsf
#define power_of_two __nvvm_ex2_approx_ftz_f
#define binary_log __nvvm_lg2_approx_ftz_f
#define inverse_root __nvvm_rsqrt_approx_ftz_f
#define nearest_int __nvvm_f2i_rn

/* From sm_90 on, a kernel starts once the one before it has called this, and must call it too
 * before it touches anything of that one's. cuda/host.c takes the instructions out of comments. */
INLINE void release_next(void) {
    __asm__ volatile("//sm_90 griddepcontrol.launch_dependents;");
}

INLINE void await_inputs(void) {
    __asm__ volatile("//sm_90 griddepcontrol.wait;" ::: "memory");
    release_next();
}

INLINE float reciprocal(float x) {
    __asm__("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* Stays where it is written: the compiler would move it far ahead, and hold its operands. */
INLINE float multiply_add(float a, float b, float sum) {
    __asm__ volatile("fma.rn.f32 %0, %1, %2, %0;" : "+f"(sum) : "f"(a), "f"(b));
    return sum;
}

/* The instructions are accurate only near zero, so whole turns go first, in two parts. */
INLINE float2 cosine_and_sine(float angle) {
    float turns = __builtin_rintf(angle * 0.15915494f);
    angle = __builtin_fmaf(turns, 1.7484555e-7f, __builtin_fmaf(turns, -6.2831855f, angle));
    return (float2)(__nvvm_cos_approx_f(angle), __nvvm_sin_approx_f(angle));
}

INLINE float from_lane_xor(float value, uint mask) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(mask));
    return value;
}

INLINE uint highest_of_lanes(uint value) {
    __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(value));
    return value;
}

INLINE uint add_local(local uint *counter, uint amount) {
    return __sync_fetch_and_add(counter, amount);
}

INLINE uint add_global(global uint *counter, uint amount) {
    return __sync_fetch_and_add(counter, amount);
}

/* Four unsigned codes times four signed ones. */
INLINE int dot_bytes(uint codes, uint signed_codes, int sum) {
    __asm__("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(codes), "r"(signed_codes));
    return sum;
}

/* Bytes 2 * pair and the next, each plus 1024: as a half, that is 0x64nn. */
INLINE half2 raised_bytes(uint bytes, uint pair) {
    return as_half2(__nvvm_prmt(bytes, 0x64, 0x4140 + 0x202 * pair));
}

/* The high bytes of the 16-bit halves of both, interleaved. */
INLINE uint high_bytes(uint even, uint odd) {
    return __nvvm_prmt(even, odd, 0x7351);
}

INLINE uint pair_of_halves(float low, float high) {
    uint pair;
    __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

/* Each byte of `codes`, which has up to 4 `bits`, selects a byte of the table. */
INLINE uint look_up(uint4 table, uint codes, uint bits) {
    uint nibbles = __nvvm_prmt(codes | codes >> 4, 0, 0x4420);
    if (bits < 4)
        return __nvvm_prmt(table.x, table.y, nibbles);
    uint low = __nvvm_prmt(table.x, table.y, nibbles & 0x7777);
    uint high = __nvvm_prmt(table.z, table.w, nibbles & 0x7777);
    return __nvvm_prmt(low, high, 0x3210 | (nibbles & 0x8888) >> 1);
}

/* The compiler would split the load wherever the words are used one by one. It stays behind
 * await_inputs. */
INLINE uint4 load_chunk(global const uint4 *from) {
    uint x, y, z, w;
    __asm__ volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(from));
    return (uint4)(x, y, z, w);
}

INLINE void fetch_early(global const void *line) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

/* The copy is complete after finish_copies(), and visible to others after the next barrier. */
INLINE void start_copy(local uint4 *to, global const uint4 *from) {
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)to), "l"(from)
                     : "memory");
}

/* Without a branch. */
INLINE void start_copy_if(bool wanted, local uint4 *to, global const uint4 *from) {
    __asm__ volatile(
        "{.reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(
            (uint)(size_t)to),
        "l"(from), "r"((uint)wanted)
        : "memory");
}

INLINE void finish_copies(void) {
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
}

#define LANE_ROWS 4
#define LANE_CHUNKS 1
#define lane_row() (lane() / 4 * 4)
#define lane_chunk() (lane() % 4)
#define lane_token(i) (lane() % 4 * 2 + (i))
#define panel_slot(token, chunk) ((token)*4 + (chunk))

/* A chunk of a square is an operand of one instruction. */
INLINE uint square_word(uint row, uint word) {
    return ((row & 2) + word % 4 / 2) * 128 + (row / 4 * 4 + word / 4) * 4 + word % 2 * 2 + row % 2;
}

INLINE Strip load_strip(global const uint4 *square) {
    Strip strip;
    UNROLL
    for (uint r = 0; r < 4; r += 2) {
        uint4 first = square[r * SG + lane()], second = square[(r + 1) * SG + lane()];
        strip.chunks[r] = (uint4)(first.even, second.even);
        strip.chunks[r + 1] = (uint4)(first.odd, second.odd);
    }
    return strip;
}

typedef uint4 Tokens;

INLINE Tokens load_tokens(local const uint4 *panel) {
    return panel[lane()];
}

/* The instruction numbers rows and columns otherwise, which changes no sum: both operands permute
 * their columns alike. */
#define MULTIPLY_STRIP(name, Vector, type, shape, kind)                                            \
    INLINE Vector name(Strip strip, Tokens tokens, Vector sums) {                                  \
        UNROLL                                                                                     \
        for (uint i = 0; i < 4; i++) {                                                             \
            uint k = i / 2 * 2, r = i % 2 * 2;                                                     \
            type a = sums[r], b = sums[r + 4], c = sums[r + 1], d = sums[r + 5];                   \
            uint4 first = strip.chunks[r], second = strip.chunks[r + 1];                           \
            __asm__ volatile("mma.sync.aligned." shape " {%0, %1, %2, %3},"                        \
                             " {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                      \
                             : kind(a), kind(b), kind(c), kind(d)                                  \
                             : "r"(first[k]), "r"(second[k]), "r"(first[k + 1]),                   \
                               "r"(second[k + 1]), "r"(tokens[k]), "r"(tokens[k + 1]));            \
            sums[r] = a, sums[r + 4] = b, sums[r + 1] = c, sums[r + 5] = d;                        \
        }                                                                                          \
        return sums;                                                                               \
    }

MULTIPLY_STRIP(multiply_strip, Sums, float, "m16n8k16.row.col.f32.f16.f16.f32", "+f")
MULTIPLY_STRIP(multiply_bytes, int8, int, "m16n8k32.row.col.s32.s8.s8.s32", "+r")

#else
/* Intel: SG is 8 up to Alchemist, and 16 from Xe2 on. */
#define UNROLL _Pragma("unroll")
#define OVERLOADED __attribute__((overloadable, convergent))
#define SG_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(SG)))
#define SPECIALIZE_WIDELY 0 /* a lane's branches are spread over four times the codes */
#define COPIES_OVERLAP 0
#define DOT_BATCH 1
#define LATTICE_SPACE constant

/* A loop of up to four iterations with a long body. Debian 12's compiler ignores the hint on those,
 * and then keeps the arrays that they index in memory. So the preprocessor repeats the body. */
#define UNROLL_LONG(i, count, ...)                                                                 \
    ITERATION(i, 0, count, __VA_ARGS__)                                                            \
    ITERATION(i, 1, count, __VA_ARGS__)                                                            \
    ITERATION(i, 2, count, __VA_ARGS__) ITERATION(i, 3, count, __VA_ARGS__)
#define ITERATION(i, value, count, ...)                                                            \
    if ((value) < (count))                                                                         \
        do {                                                                                       \
            const uint i = value;                                                                  \
            __VA_ARGS__                                                                            \
        } while (0);

#define sub_group() get_sub_group_id()
#define lane() get_sub_group_local_id()
#define thread_id() (sub_group() * SG + lane())
#define group_x() ((uint)get_group_id(0))
#define group_y() ((uint)get_group_id(1))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define larger fmax
#define smaller fmin
#define magnitude fabs
#define power_of_two native_exp2
#define binary_log native_log2
#define inverse_root native_rsqrt
#define nearest_int convert_int_rte
#define multiply_add fma
#define reciprocal native_recip /* may have only 12 good bits */
#define from_lane_xor intel_sub_group_shuffle_xor
#define highest_of_lanes sub_group_reduce_max
#define add_local atomic_add
#define add_global atomic_add

INLINE float2 cosine_and_sine(float angle) {
    float turns = rint(angle * 0.15915494f);
    angle = fma(turns, 1.7484555e-7f, fma(turns, -6.2831855f, angle));
    return (float2)(cospi(angle * M_1_PI_F), sinpi(angle * M_1_PI_F));
}

INLINE int dot_bytes(uint codes, uint signed_codes, int sum) {
    int4 products = convert_int4(as_uchar4(codes)) * convert_int4(as_char4(signed_codes));
    return sum + products.x + products.y + products.z + products.w;
}

INLINE half2 raised_bytes(uint bytes, uint pair) {
    uchar4 all = as_uchar4(bytes);
    return as_half2(as_uint(convert_ushort2(pair ? all.hi : all.lo)) | 0x64006400);
}

INLINE uint high_bytes(uint even, uint odd) {
    return (even >> 8 & 0x00FF00FF) | (odd & 0xFF00FF00);
}

INLINE uint pair_of_halves(float low, float high) {
    return as_uint((half2)((half)low, (half)high));
}

INLINE uint look_up(uint4 table, uint codes, uint bits) {
    uint levels = 0;
    UNROLL
    for (uint shift = 0; shift < 32; shift += 8) {
        uint code = codes >> shift;
        uint2 eight = code & 8 ? table.hi : table.lo;
        levels |= ((code & 4 ? eight.y : eight.x) >> (code & 3) * 8 & 255) << shift;
    }
    return levels;
}

#define load_chunk(from) (*(from))

INLINE void release_next(void) {}

INLINE void await_inputs(void) {}

INLINE void fetch_early(global const void *line) {}

INLINE void start_copy(local uint4 *to, global const uint4 *from) {
    *to = *from;
}

INLINE void start_copy_if(bool wanted, local uint4 *to, global const uint4 *from) {
    if (wanted)
        *to = *from;
}

INLINE void finish_copies(void) {}

#define LANE_ROWS 1
#define LANE_CHUNKS 4
#define lane_row() lane()
#define lane_chunk() 0
#define lane_token(i) (i)
/* Eight tokens by 16 columns are contiguous, so that one block read fetches an operand. */
#define panel_slot(token, chunk) ((chunk) / 2 * 16 + (token)*2 + (chunk) % 2)

INLINE uint square_word(uint row, uint word) {
    return word / 4 * 128 + row * 4 + word % 4;
}

INLINE Strip load_strip(global const uint4 *square) {
    square += thread_id() % 32;
    return (Strip){{square[0], square[32], square[64], square[96]}};
}

#if SG == 8
typedef int8 Operand;
uint8 OVERLOADED intel_sub_group_block_read8(const local uint *p);
#define read_operand(p) as_int8(intel_sub_group_block_read8((const local uint *)(p)))
#else
typedef short8 Operand;
ushort8 OVERLOADED intel_sub_group_block_read_us8(const local ushort *p);
#define read_operand(p) as_short8(intel_sub_group_block_read_us8((const local ushort *)(p)))
#endif
float8 OVERLOADED intel_sub_group_f16_f16_matrix_mad_k16(Operand a, int8 b, float8 c);
int8 OVERLOADED intel_sub_group_i8_i8_matrix_mad_k32(Operand a, int8 b, int8 c);

typedef struct {
    Operand first, second;
} Tokens;

INLINE Tokens load_tokens(local const uint4 *panel) {
    return (Tokens){read_operand(panel), read_operand(panel + 16)};
}

#define MULTIPLY_STRIP(name, Vector, instruction)                                                  \
    INLINE Vector name(Strip strip, Tokens tokens, Vector sums) {                                  \
        sums =                                                                                     \
            instruction(tokens.first, as_int8((uint8)(strip.chunks[0], strip.chunks[1])), sums);   \
        return instruction(tokens.second, as_int8((uint8)(strip.chunks[2], strip.chunks[3])),      \
                           sums);                                                                  \
    }

MULTIPLY_STRIP(multiply_strip, Sums, intel_sub_group_f16_f16_matrix_mad_k16)
MULTIPLY_STRIP(multiply_bytes, int8, intel_sub_group_i8_i8_matrix_mad_k32)
#endif

#define LANE_TOKENS (8 / LANE_ROWS)
#define ROW_LANES (4 / LANE_CHUNKS) /* neighbours that share their rows */
#define PANEL 32                    /* chunks */
