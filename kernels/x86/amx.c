/* The products and the attention of prompts on AMX.
 *
 * Registers 0 to 3 hold the sums of two groups of rows with the two halves of a tile, 4 and 5 the
 * groups' activations, and 6 and 7 the weights. Sums of bfloats stay there for a whole chunk. Sums
 * of bytes leave after each panel, and the vector units scale them while the next ones are made. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c,avx512f,avx512bw,avx512vl"
#define VECTOR_BITS 512
#include "kernels/cpu/matrix_unit.h"
#include "kernels/x86/amx_tile.h"
#include "kernels/x86/vector_tmpl.h"

#include "kernels/cpu/unpack_tmpl.h"

enum { GROUP_SUMS = GROUP_ROWS * TILE_ROWS, BLOCK_SLABS = MAX_BLOCK / SLAB };

static void acquire(void) {
    static const struct {
        alignas(64) uint8_t palette;
        uint8_t reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } config = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    TILE_CONFIGURE(config);
}

static void release(void) {
    TILE_RELEASE();
}

/* To the nearest bfloat. */
INLINE Floats rounded(Floats values) {
    return (Floats)(OP(add_epi32)((Ints)values, OP(set1_epi32)(0x8000)) & OP(set1_epi32)(~0xFFFF));
}

/* Stores the upper halves of both vectors' lanes. */
INLINE void store_bfloats(uint8_t *out, Floats first, Floats second) {
    const Ints odd_words =
        OP(set_epi16)(63, 61, 59, 57, 55, 53, 51, 49, 47, 45, 43, 41, 39, 37, 35, 33, 31, 29, 27,
                      25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1);
    OP(store_si512)(out, OP(permutex2var_epi16)((Ints)first, odd_words, (Ints)second));
}

KERNEL void round_row(RowStep *out, size_t row, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB)
        store_bfloats(out[s].rows[row], rounded(load(in)), rounded(load(in + LANES)));
}

KERNEL void split_row(SplitStep *out, size_t row, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB) {
        Floats first = rounded(load(in)), second = rounded(load(in + LANES));
        store_bfloats(out[s].high.rows[row], first, second);
        store_bfloats(out[s].low.rows[row], load(in) - first, load(in + LANES) - second);
    }
}

/* 2^15 + that byte of each lane. */
INLINE Floats raised_byte(Ints codes, int byte) {
    const Ints raised = OP(set1_epi32)(0x47000000);
    if (byte == 1)
        return (Floats)((codes & OP(set1_epi32)(0xFF00)) | raised);
    Ints from = OP(add_epi8)(OP(set4_epi32)(0xC00, 0x800, 0x400, 0), OP(set1_epi8)((char)byte));
    return (Floats)OP(mask_shuffle_epi8)(raised, 0x2222222222222222, codes, from);
}

/* Cuts both to their upper halves, and interleaves those. */
INLINE void store_pairs(uint8_t *out, Floats even, Floats odd) {
    const Ints from = OP(set4_epi32)(0x0F0E, 0x0B0A, 0x0706, 0x0302);
    OP(store_si512)(out, OP(mask_shuffle_epi8)((Ints)odd, 0x3333333333333333, (Ints)even, from));
}

KERNEL void split_strips(SplitSquare *out, const Half *strips, size_t depth) {
    const Ints upper = OP(set1_epi32)(~0xFFFF);
    for (size_t k = 0; k < STRIP; k += 2) {
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            const Half *at = strips + k * STRIP + half * LANES;
            Floats even = k < depth ? load_halves(at) : splat(0);
            Floats odd = k + 1 < depth ? load_halves(at + STRIP) : splat(0);
            store_pairs(out->high.halves[half][k / 2], even, odd);
            store_pairs(out->low.halves[half][k / 2], even - (Floats)((Ints)even & upper),
                        odd - (Floats)((Ints)odd & upper));
        }
    }
}

/* Cutting loses this share of a value on average. Adding it beforehand is nearly as good as
 * rounding, and costs nothing. */
#define CUT_SHARE 0.00271F

/* Where a chunk's unpacking has got to. */
typedef struct {
    const uint8_t *at;
    Packed packed;
} Cursor;

INLINE void unpack_variant(Variant variant, BfloatSquare *restrict out, const TileFormat *format,
                           size_t slab, Cursor *cursor) {
    locate_slab(variant, format, slab, &cursor->at, &cursor->packed);
    const Packed packed = cursor->packed;
    for (size_t half = 0; half < 2; half++) {
        Scaling scalings[2];
        UNROLL
        for (size_t g = 0; g < variant.groups; g++) {
            Scaling exact = unpack_scaling(variant, format, packed, half * LANES, g);
            scalings[g].scale = exact.scale * splat(1 + CUT_SHARE);
            scalings[g].offset =
                mul_add(scalings[g].scale, splat(-0x1p15F), exact.offset * splat(1 + CUT_SHARE));
        }
        UNROLL
        for (int q = 0; q < SLAB_QUADS; q++) {
            Scaling scaling = scalings[q * variant.groups / SLAB_QUADS];
            Ints codes = unpack_quad(variant, format, packed.planes + half * sizeof codes, q);
            UNROLL
            for (int pair = 0; pair < 2; pair++)
                store_pairs(
                    out->halves[half][2 * q + pair],
                    mul_add(raised_byte(codes, 2 * pair), scaling.scale, scaling.offset),
                    mul_add(raised_byte(codes, 2 * pair + 1), scaling.scale, scaling.offset));
        }
    }
}

INLINE void unpack_square(BfloatSquare *out, const Matrix *blocks, size_t slab, Cursor *cursor) {
    const Matrix *block = &blocks[slab / BLOCK_SLABS];
    if (slab % BLOCK_SLABS == 0)
        cursor->at = block->tiles;
    WITH_VARIANT(&block->format, unpack_variant, out, &block->format, slab, cursor);
}

/* A product's prefetch, in equal parts for each of its steps. */
typedef struct {
    const uint8_t *at, *end;
    size_t part;
    bool is_near; /* so few rows pass through the L1 cache that it may go there */
} Prefetch;

INLINE Prefetch start_prefetch(const ChunkProduct *p, size_t steps) {
    return (Prefetch){p->ahead, p->ahead + p->ahead_bytes,
                      p->ahead_bytes / (steps * ((p->groups + 1) / 2)) / CACHE_LINE + 1,
                      p->groups <= 2};
}

INLINE void prefetch_part(Prefetch *prefetch) {
    for (size_t i = 0; i < prefetch->part && prefetch->at < prefetch->end; i++) {
        if (prefetch->is_near)
            _mm_prefetch((const char *)prefetch->at, _MM_HINT_T0);
        else
            _mm_prefetch((const char *)prefetch->at, _MM_HINT_T1);
        prefetch->at += CACHE_LINE;
    }
}

INLINE void zero_sums(void) {
    TILE_ZERO(0);
    TILE_ZERO(1);
    TILE_ZERO(2);
    TILE_ZERO(3);
}

INLINE void load_sums(const float *sums, size_t stride, bool two) {
    TILE_LOAD(0, sums, stride * sizeof *sums);
    TILE_LOAD(1, sums + LANES, stride * sizeof *sums);
    if (two) {
        TILE_LOAD(2, sums + GROUP_ROWS * stride, stride * sizeof *sums);
        TILE_LOAD(3, sums + GROUP_ROWS * stride + LANES, stride * sizeof *sums);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it. */
INLINE void store_sums(float *sums, size_t stride, bool two) {
    TILE_STORE(0, sums, stride * sizeof *sums);
    TILE_STORE(1, sums + LANES, stride * sizeof *sums);
    if (two) {
        TILE_STORE(2, sums + GROUP_ROWS * stride, stride * sizeof *sums);
        TILE_STORE(3, sums + GROUP_ROWS * stride + LANES, stride * sizeof *sums);
    }
}

/* Without a second group, `second` is NULL. */
INLINE void step_bfloats(const RowStep *first, const RowStep *second, const BfloatSquare *square) {
    TILE_STREAM(4, first, STEP_BYTES);
    TILE_LOAD(6, square->halves[0], STEP_BYTES);
    TILE_DOT_BFLOATS(0, 4, 6);
    TILE_LOAD(7, square->halves[1], STEP_BYTES);
    TILE_DOT_BFLOATS(1, 4, 7);
    if (second) {
        TILE_STREAM(5, second, STEP_BYTES);
        TILE_DOT_BFLOATS(2, 5, 6);
        TILE_DOT_BFLOATS(3, 5, 7);
    }
}

/* The weights are unpacked on the way of the first two groups, a square ahead of them. If there are
 * no more groups, two squares take turns. */
KERNEL void multiply_bfloats(const ChunkProduct *p, const RowStep *in, const Matrix *blocks) {
    const size_t steps = p->columns / SLAB, wrap = p->groups <= 2 ? 1 : SIZE_MAX;
    BfloatSquare squares[CHUNK_COLUMNS / SLAB];
    Cursor cursor = {0};
    Prefetch prefetch = start_prefetch(p, steps);
    for (size_t g = 0, unpacked = 0; g < p->groups; g += 2, in += 2 * steps) {
        bool two = g + 1 < p->groups;
        float *sums = p->sums + g * GROUP_SUMS;
        if (p->adds)
            load_sums(sums, TILE_ROWS, two);
        else
            zero_sums();
        for (size_t s = 0; s < steps; s++) {
            for (; unpacked < steps && unpacked <= s + 1; unpacked++)
                unpack_square(&squares[unpacked & wrap], blocks, unpacked, &cursor);
            step_bfloats(&in[s], two ? &in[steps + s] : NULL, &squares[s & wrap]);
            prefetch_part(&prefetch);
        }
        store_sums(sums, TILE_ROWS, two);
    }
}

/* High times low, high times high, and low times high. */
INLINE void step_split(const SplitStep *first, const SplitStep *second, const SplitSquare *square) {
    step_bfloats(&first->high, second ? &second->high : NULL, &square->low);
    TILE_LOAD(6, square->high.halves[0], STEP_BYTES);
    TILE_DOT_BFLOATS(0, 4, 6);
    if (second)
        TILE_DOT_BFLOATS(2, 5, 6);
    TILE_LOAD(7, square->high.halves[1], STEP_BYTES);
    TILE_DOT_BFLOATS(1, 4, 7);
    if (second)
        TILE_DOT_BFLOATS(3, 5, 7);
    TILE_STREAM(4, &first->low, STEP_BYTES);
    TILE_DOT_BFLOATS(0, 4, 6);
    TILE_DOT_BFLOATS(1, 4, 7);
    if (second) {
        TILE_STREAM(5, &second->low, STEP_BYTES);
        TILE_DOT_BFLOATS(2, 5, 6);
        TILE_DOT_BFLOATS(3, 5, 7);
    }
}

KERNEL void multiply_split(const SplitProduct *p, const SplitStep *in, const SplitSquare *squares) {
    for (size_t g = 0; g < p->groups; g += 2, in += 2 * p->steps) {
        bool two = g + 1 < p->groups;
        float *sums = p->sums + g * GROUP_ROWS * p->sum_stride;
        if (p->adds)
            load_sums(sums, p->sum_stride, two);
        else
            zero_sums();
        for (size_t s = 0; s < p->steps; s++)
            step_split(&in[s], two ? &in[p->steps + s] : NULL, &squares[s]);
        store_sums(sums, p->sum_stride, two);
    }
}

/* The dot products of up to two groups with a panel, which wait for their scaling. */
typedef struct {
    Floats scales[2];        /* the panel's */
    const GroupBlock *in[2]; /* NULL where there is no group */
    const float *dots;       /* which are integers */
    const float *before;
    float *sums;
} Waiting;

enum { PARTS = 4 * BLOCK_STEPS, PART_ROWS = 2 * GROUP_ROWS / PARTS };

INLINE void scale_part(const Waiting *waiting, size_t part) {
    const GroupBlock *in = waiting->in[part * PART_ROWS / GROUP_ROWS];
    if (!in)
        return;
    UNROLL
    for (size_t r = part * PART_ROWS; r < (part + 1) * PART_ROWS; r++) {
        Floats scale = splat(in->scales[r % GROUP_ROWS]),
               offset = splat(in->offsets[r % GROUP_ROWS]);
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            size_t at = r * TILE_ROWS + half * LANES;
            Floats dot = mul_add(OP(cvtepi32_ps)(load_ints(waiting->dots + at)), scale, offset);
            store(waiting->sums + at,
                  mul_add(dot, waiting->scales[half], load(waiting->before + at)));
        }
    }
}

/* A part of the scaling follows each product. Where two threads share a core, that is a sixth
 * faster than four parts after four products. */
INLINE void step_bytes(const GroupBlock *const in[2], const Panel *panel, size_t s,
                       const Waiting *waiting) {
    const uint8_t *codes = panel->codes[s * STEP_BYTES / 4][0];
    TILE_STREAM(4, &in[0]->steps[s], STEP_BYTES);
    TILE_LOAD(6, codes, PLANE_BYTES);
    TILE_DOT(0, 4, 6);
    scale_part(waiting, 4 * s);
    TILE_LOAD(7, codes + STEP_BYTES, PLANE_BYTES);
    TILE_DOT(1, 4, 7);
    scale_part(waiting, 4 * s + 1);
    if (in[1]) {
        TILE_STREAM(5, &in[1]->steps[s], STEP_BYTES);
        TILE_DOT(2, 5, 6);
    }
    scale_part(waiting, 4 * s + 2);
    if (in[1])
        TILE_DOT(3, 5, 7);
    scale_part(waiting, 4 * s + 3);
}

KERNEL void multiply_panels(const ChunkProduct *p, const GroupBlock *in, const Panel *panels) {
    alignas(64) static const float ZEROS[2 * GROUP_SUMS];
    alignas(64) float dots[2 * GROUP_SUMS];
    const size_t blocks = p->columns / MAX_BLOCK;
    Prefetch prefetch = start_prefetch(p, blocks * BLOCK_STEPS);
    Waiting waiting = {0};
    for (size_t g = 0; g < p->groups; g += 2, in += 2 * blocks) {
        bool two = g + 1 < p->groups;
        float *sums = p->sums + g * GROUP_SUMS;
        for (size_t b = 0; b < blocks; b++) {
            const GroupBlock *const pair[2] = {&in[b], two ? &in[blocks + b] : NULL};
            zero_sums();
            UNROLL
            for (size_t s = 0; s < BLOCK_STEPS; s++) {
                step_bytes(pair, &panels[b], s, &waiting);
                prefetch_part(&prefetch);
            }
            store_sums(dots, TILE_ROWS, two);
            waiting = (Waiting){{load(panels[b].scales), load(panels[b].scales + LANES)},
                                {pair[0], pair[1]},
                                dots,
                                p->adds || b > 0 ? sums : ZEROS,
                                sums};
        }
    }
    UNROLL
    for (size_t part = 0; part < PARTS; part++)
        scale_part(&waiting, part);
}

double spin_amx(size_t rounds) {
    rounds /= 8; /* each takes about that many times as long as one of vectors */
    acquire();
    for (size_t i = 0; i < rounds; i++) {
        TILE_DOT(0, 4, 6);
        TILE_DOT(1, 4, 7);
        TILE_DOT(2, 5, 6);
        TILE_DOT(3, 5, 7);
    }
    release();
    return (double)rounds * 4 * GROUP_ROWS * LANES * STEP_BYTES;
}

const MatrixUnit amx_unit = {acquire,      release,         round_row,        split_row,
                             split_strips, multiply_panels, multiply_bfloats, multiply_split};
#endif
