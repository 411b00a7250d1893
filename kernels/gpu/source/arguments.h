/* What the host passes to the kernels. Both compile this, so no structure has hidden padding. */
#ifndef KERNELS_GPU_SOURCE_ARGUMENTS_H
#define KERNELS_GPU_SOURCE_ARGUMENTS_H

#ifndef __OPENCL_C_VERSION__
#include "kernels/backend.h"
#endif

typedef uint64_t Address; /* on the device; 0 for none */

typedef struct {
    Address page, slot; /* the page is that of its position */
    uint32_t token, position;
    uint32_t before, after; /* rows of its run */
    uint32_t drafts;        /* of its run */
    uint32_t output;        /* Step.outputs[row] */
} StepRow;

/* A run, or a piece of one. */
typedef struct {
    Address pages, slot;
    uint32_t first_row, rows, position, drafts, accepted;
    uint32_t is_level; /* all rows of the piece see as far as `position` */
    uint32_t before;   /* the run's earlier rows in the step */
    uint32_t first_chunk;
} StepRun;

#define FORMAT(bits, groups, zero, has_min, has_levels)                                            \
    ((bits) | (groups) << 8 | (zero) << 16 | (has_min) << 24 | (has_levels) << 25)
/* Added to it for a lattice format. */
#define LATTICE(index_bits, shares_sub_scales)                                                     \
    (1U << 26 | ((index_bits)-8U) << 27 | (shares_sub_scales) << 30)
/* Added to it for zero points, in blocks of 2^shift slabs. */
#define ZERO_POINTS(shift) (1U << 12 | (shift) << 13)

typedef struct {
    Address tiles;
    uint32_t rows, tile_bytes, format;
    float factor; /* tile_scale_factor() */
    uint32_t levels[4];
} Weights;

typedef struct {
    Address out, in;
} ReadArguments;

typedef struct {
    Address out, step_rows;
    Weights weights;
    uint32_t columns;
    float scale;
} EmbedArguments;

/* The norm of a kernel's result, made a slab at a time; see input.h. None if `out` is 0. */
typedef struct {
    Address out, weight;
    float epsilon;
    uint32_t unused;
} SlabNorm;

/* The outputs of each row's experts. `block_count` is 0 before sort_pairs, and again after these
 * are added. */
typedef struct {
    Address pair_out, routes, block_count;
    uint32_t used;
    uint16_t replaces, in_halves;
} Mixture;

typedef struct {
    Address out, in, weight;
    uint32_t width, with_codes;
    float epsilon;
    uint32_t as_floats; /* instead of as a product's input */
    Mixture mixture;    /* if there is one, it is first added to `in` */
} NormArguments;

typedef struct {
    Address sum, in, weight;
    uint32_t width, unused;
    float epsilon, scale;
} NormAddArguments;

typedef struct {
    Address out, in, gate;
    uint32_t width, with_codes;
} InputArguments;

typedef struct {
    Address logits;
    uint32_t vocabulary;
    float cap;
} CapArguments;

typedef struct {
    Address out, in, weight, bias;
    uint32_t width, parts, with_codes;
    float epsilon;
} LayerNormArguments;

typedef struct {
    Address out, in, bias;
    uint32_t width, with_codes, is_exact, unused;
} GeluArguments;

typedef struct {
    Address sum, in;
    uint32_t width, stride;
} AddArguments;

typedef struct {
    Address x, step_rows;
    uint32_t width, outputs;
} KeepArguments;

typedef struct {
    Weights weights;
    Address out;
    uint32_t first_row;   /* among the rows of all parts, each padded to whole tiles */
    uint16_t first_group; /* among their groups of rows */
    uint16_t top_level;
} Part;

/* Tokens that meet the same weights. A pair is a row's choice of an expert: row * used + i. */
typedef struct {
    uint32_t expert, first, count; /* `first` counts in the lists of pairs, if there are any */
} Block;

/* With PRODUCT_GATED, part 0 is the gate and part 1 what it scales. PRODUCT_HALVES stores sums as
 * input.h has halves; it is for experts in wide_matrix and slim_matrix. */
enum { PRODUCT_STORE, PRODUCT_ADD, PRODUCT_GATED, PRODUCT_HALVES };

/* Tokens are the step's rows, or pairs. Pairs come either singly from `routes`, or sorted. */
typedef struct {
    Part parts[MAX_PROJECTIONS];
    Address in, row_gate;
    Address routes;
    Address blocks, block_count, lists;
    Address partial; /* float[depths][tokens][all_rows] */
    Address rounded; /* for 8 bits: [blocks][stages][the block's groups of tokens] */
    SlabNorm norm;   /* *_dot with PRODUCT_ADD */
    uint32_t part_count, mode, columns, tokens;
    uint32_t tokens_per_input; /* that read the same row of `in` */
    uint32_t all_rows;         /* as Part.first_row counts them; twice those for PRODUCT_GATED */
    uint32_t block_cuts;       /* work-groups that share the tokens of a sorted block */
    uint32_t band;             /* blocks that take their turns on the same weights */
    uint16_t with_gelu;        /* PRODUCT_GATED: instead of SiLU */
    uint16_t row_lanes;        /* *_dot: a team has four times as many rows; 2, 4 or 8 */
    uint16_t team, teams;      /* *_dot: the threads of each, and how many a work-group has */
    uint8_t is_beside;         /* *_dot: as in Launch */
    uint8_t knows_routes;      /* they are from before the last launch */
    uint16_t has_codes;        /* *_dot: `in` has more than halves */
    uint16_t depths;           /* *_matrix: work-groups that share a row's slabs */
    uint16_t depth_slabs;      /* of each */
} ProductArguments;

typedef struct {
    Address angles, frequencies, step_rows;
    uint32_t rows, pairs;
    float magnitude;
    uint32_t sections[3];
    Address positions; /* RopePosition[rows], or 0 */
} AngleArguments;

typedef struct {
    uint32_t rows, heads, kv_heads, head_size;
    uint32_t q_stride; /* from head to head: twice the size, if each has its gate */
    uint32_t splits;   /* work-groups that share a query's positions */
    Address page_offset;
} AttentionShape;

typedef struct {
    AttentionShape shape;
    Address queries, q, k, v, angles, step_rows;
    Address q_bias, k_bias, v_bias, q_norm, k_norm;
    uint32_t rope_size, rope_adjacent;
    float epsilon, query_scale, growth;
    uint32_t growth_period, byte_cache, norms_values;
    uint32_t first_head, head_count; /* among those of the queries, keys and values */
} RopeArguments;

typedef struct {
    AttentionShape shape;
    Address queries, pieces;
    Address sums;       /* float[splits][rows][heads][head_size] */
    Address softmax;    /* float[splits][rows][heads][the largest score, the total weight] */
    Address out, gates; /* the latter lie as the queries did, or are 0 */
    uint32_t piece_count, groups_per_piece, window;
    uint16_t with_codes;
    uint16_t is_whole; /* no splits, and attend_finish does not follow */
} AttendArguments;

typedef struct {
    uint32_t rows, key_heads, value_heads, key_size, value_size, channels;
    uint32_t conv_width, heads_cycle;
    Address state_offset, ring_offset, drafts_offset; /* in a slot */
} DeltaShape;

/* `in` is not yet convolved. The chunked form takes runs and their chunks, both as StepRun. */
typedef struct {
    DeltaShape shape;
    Address out, in, gate, alpha, beta, conv, decay, dt_bias, norm, runs;
    Address sums;                     /* float[rows][value_heads][value_size], before the norm */
    Address key_chunks, value_chunks; /* [chunks][heads] */
    Address step_rows;
    Address turn_rows; /* uint32_t[]: the rows that are taken one by one; 0 for all */
    Address convolved; /* of those: float[rows][channels] */
    Address notes;     /* TurnNote[rows][value_heads] */
    float epsilon;
    uint16_t with_codes;
    uint16_t follows_scan; /* the last launch stored states */
} DeltaArguments;

/* For Mamba-2. `alpha` holds its steps. */
typedef struct {
    DeltaArguments delta;
    Address prepared, step_rows, conv_bias, skip;
} ScanArguments;

typedef struct {
    Address routes, logits, scales, choice_bias;
    uint32_t rows, experts, used;
    float total_weight;
} RouteArguments;

typedef struct {
    Address routes, blocks, block_count;
    Address lists; /* uint32_t[experts][rows] */
    uint32_t rows, used, block_tokens;
    uint32_t is_beside; /* as in Launch */
} SortArguments;

enum { EXPERT_MATRICES = 3 };

typedef struct {
    Address to, from, blocks, block_count;
    uint64_t offsets[EXPERT_MATRICES]; /* of expert 0, in both */
    uint32_t bytes[EXPERT_MATRICES];   /* of one expert */
    uint32_t rows;
} FetchArguments;

typedef struct {
    Address sum;
    Mixture mixture;
    SlabNorm norm;
    uint32_t width, unused;
} MixArguments;

typedef struct {
    Address picks, logits;
    Address part_picks; /* Pick[rows][parts] */
    uint32_t vocabulary, parts;
} PickArguments;

/* `count` indices into `floats` follow it. */
typedef struct {
    Address floats;
    uint32_t count, unused;
} GatherList;

typedef struct {
    Address out, list;
} GatherArguments;

#endif
