/* Template: the product of prompt rows and rotated panels, for targets with VNNI_DOT. Between
 * scales it runs 64 dot products where the exact product runs 8.
 *
 * Under one scale, a single large activation would coarsen all 256. So both sides first go through
 * a Hadamard transform across their eight slabs, which keeps their product and spreads such a
 * value. */
#include "kernels/x86/panel_tmpl.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `add` and `subtract` are names. */
#define HADAMARD(x, add, subtract)                                                                 \
    UNROLL                                                                                         \
    for (size_t step = 0; step < 3 * BLOCK_SLABS / 2; step++) {                                    \
        size_t apart = (size_t)1 << step / 4, i = step % 4 / apart * 2 * apart + step % 4 % apart; \
        __auto_type sum = add((x)[i], (x)[i + apart]);                                             \
        (x)[i + apart] = subtract((x)[i], (x)[i + apart]);                                         \
        (x)[i] = sum;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

KERNEL void quantize_rotated(void *blocks, size_t stride, const float *in, size_t n) {
    QuantBlock *out = blocks;
    for (size_t c = 0; c < n; c += MAX_BLOCK, out += stride) {
        alignas(64) float rotated[MAX_BLOCK];
        const float *from = in + c;
        UNROLL
        for (size_t at = 0; at < sizeof rotated; at += CACHE_LINE) /* reads will not be in order */
            _mm_prefetch((const char *)(from + MAX_BLOCK) + at, _MM_HINT_T0);
        if (n - c < MAX_BLOCK)
            from = memcpy(memset(rotated, 0, sizeof rotated), from, (n - c) * sizeof *from);
        for (size_t at = 0; at < SLAB; at += LANES) {
            Floats values[BLOCK_SLABS];
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++)
                values[s] = load(from + s * SLAB + at);
            HADAMARD(values, OP(add_ps), OP(sub_ps))
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++)
                store(rotated + s * SLAB + at, values[s]);
        }
        quantize_blocks(out, 1, rotated, MAX_BLOCK);
    }
}

/* A vector of rows in 16 bits: the even and the odd columns of each quad. */
typedef struct {
    Ints words[SLAB_QUADS][2][BLOCK_SLABS];
} Rotated;

/* An eighth of each weight goes in, so that the sums fit. Returns the largest sizes, in each half.
 */
INLINE Ints rotate_rows(Rotated *out, const Slab *slabs, size_t v, Stretch stretches[][2]) {
    Ints sizes = OP(set1_epi16)(128); /* no factor may reach 1 */
    for (size_t q = 0; q < SLAB_QUADS; q++) {
        UNROLL
        for (size_t odd = 0; odd < 2; odd++) {
            Ints words[BLOCK_SLABS];
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++) {
                Ints codes = slabs[s].codes[q][v];
                codes = odd ? (Ints)OP(srli_epi16)(codes, 8) : codes & OP(set1_epi16)(0xFF);
                words[s] = OP(srai_epi16)(stretch_words(codes, stretches[s][q / 4]), 3);
            }
            HADAMARD(words, OP(add_epi16), OP(sub_epi16))
            Ints largest = OP(abs_epi16)(words[0]);
            UNROLL
            for (size_t s = 0; s < BLOCK_SLABS; s++) {
                out->words[q][odd][s] = words[s];
                largest = OP(max_epi16)(largest, OP(abs_epi16)(words[s]));
            }
            sizes = OP(max_epi16)(sizes, largest);
        }
    }
    return sizes;
}

INLINE void widen_rotated(Panel *panel, const Slab *slabs, const TileFormat *format, size_t v) {
    Stretch stretches[BLOCK_SLABS][2];
    Floats unit = plan_stretches(stretches, slabs, format, v) / splat(256);
    Rotated rotated;
    Ints sizes = rotate_rows(&rotated, slabs, v, stretches);
    sizes = OP(srli_epi32)(OP(max_epi16)(sizes, OP(slli_epi32)(sizes, 16)), 16);
    Ints factor = OP(cvttps_epi32)(splat(127 << 15) / OP(cvtepi32_ps)(sizes));
    store(panel->scales + v * LANES, unit * splat(1 << 15) / OP(cvtepi32_ps)(factor));
    factor = both_halves(factor);
    for (size_t q = 0; q < SLAB_QUADS; q++) {
        UNROLL
        for (size_t s = 0; s < BLOCK_SLABS; s++) {
            Ints even = OP(mulhrs_epi16)(rotated.words[q][0][s], factor);
            Ints odd = OP(mulhrs_epi16)(rotated.words[q][1][s], factor);
            Ints codes =
                ((even & OP(set1_epi16)(0xFF)) | OP(slli_epi16)(odd, 8)) ^ OP(set1_epi8)(INT8_MIN);
            memcpy(panel->codes[s * SLAB_QUADS + q][v * LANES], &codes, sizeof codes);
        }
    }
}

KERNEL void widen(Panel *panel, const Matrix *block) {
    const size_t count = block->columns / SLAB;
    Slab slabs[BLOCK_SLABS];
    unpack_slabs(slabs, &block->format, block->tiles, count);
    memset(slabs + count, 0, (BLOCK_SLABS - count) * sizeof *slabs);
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        widen_rotated(panel, slabs, &block->format, v);
}

enum { PATCH_ROWS = REGISTERS == 16 ? 6 : 8, FEW_ROWS = REGISTERS / 8 };

/* Two vectors of the panel's rows, from `first`, with all the sums in registers. */
INLINE void multiply_panel_patch(float *out, const Panel *panel, size_t first, const QuantBlock *in,
                                 size_t rows) {
    Ints dots[PATCH_ROWS][2];
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        dots[r][0] = dots[r][1] = OP(set1_epi32)(in[r].start);
        prefetch_sums(out + r * TILE_ROWS + first);
    }
    /* The next patch's rows, in the order in which they lie. */
    enum { QUADS = 4, STEPS = MAX_BLOCK / 4 / QUADS };
    const size_t share = PATCH_ROWS * sizeof *in * 2 / STRIP_VECTORS;
    const char *next = (const char *)(in + rows) + first / LANES / 2 * share;
    for (size_t step = 0; step < STEPS; step++) {
        UNROLL
        for (size_t at = 0; at < share / STEPS; at += CACHE_LINE)
            _mm_prefetch(next + step * (share / STEPS) + at, _MM_HINT_T0);
        UNROLL
        for (size_t i = 0; i < QUADS; i++) {
            size_t q = step * QUADS + i;
            Ints left = load_ints(panel->codes[q][first]);
            Ints right = load_ints(panel->codes[q][first + LANES]);
            UNROLL
            for (size_t r = 0; r < rows; r++) {
                Ints quad = splat_quad(in[r].codes + 4 * q);
                dots[r][0] = dot_bytes(dots[r][0], left, quad);
                dots[r][1] = dot_bytes(dots[r][1], right, quad);
            }
        }
    }
    const Floats scales[2] = {load(panel->scales + first), load(panel->scales + first + LANES)};
    out += first;
    __asm__("" : "+r"(out), "+r"(in)); /* or GCC keeps each address through the loop */
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++) {
        float *sum = out + i / 2 * TILE_ROWS + i % 2 * LANES;
        store(sum, mul_add(sum_to_floats(dots[i / 2][i % 2]),
                           scales[i % 2] * splat(in[i / 2].scale), load(sum)));
    }
}

KERNEL void multiply_rotated(float *out, const Matrix *block, const void *blocks, size_t rows,
                             const uint8_t *next) {
    const QuantBlock *in = blocks;
    Panel panel;
    widen(&panel, block);
    Prefetch prefetch = plan_prefetch(next, block, rows, PATCH_ROWS);
    for (size_t r = 0, taken; r < rows; r += taken, out += taken * TILE_ROWS) {
        taken = r + PATCH_ROWS <= rows ? PATCH_ROWS : r + FEW_ROWS <= rows ? FEW_ROWS : 1;
        if (r % PATCH_ROWS == 0)
            prefetch_more(&prefetch);
        for (size_t first = 0; first < TILE_ROWS; first += (size_t)2 * LANES) {
            if (taken == PATCH_ROWS)
                multiply_panel_patch(out, &panel, first, in + r, PATCH_ROWS);
            else if (taken == FEW_ROWS)
                multiply_panel_patch(out, &panel, first, in + r, FEW_ROWS);
            else
                multiply_panel_patch(out, &panel, first, in + r, 1);
        }
    }
}

/* Beside weights of 8 bits, the panel's rounding would show. */
static const BlockProduct *block_product(const TileFormat *format) {
    static const BlockProduct ROTATED = {sizeof(QuantBlock), quantize_rotated, multiply_rotated};
    return format->bits < 8 ? &ROTATED : NULL;
}
