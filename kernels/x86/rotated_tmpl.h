/* Template: the product of prompt rows and panels, for targets with VNNI_DOT. Between scales it
 * runs 64 dot products where the exact product runs 8. */
#include "kernels/x86/panel_tmpl.h"

KERNEL void quantize_rotated(void *blocks, size_t stride, const float *in, size_t n) {
    QuantBlock *out = blocks;
    for (size_t c = 0; c < n; c += MAX_BLOCK, out += stride) {
        alignas(64) float rotated[MAX_BLOCK];
        rotate_columns(rotated, in + c, n - c);
        float largest = largest_size(rotated, MAX_BLOCK);
        __m256i sums = _mm256_setzero_si256();
        for (size_t i = 0; i < MAX_BLOCK; i += SLAB)
            sums += round_slab(out->codes + i, rotated + i, largest);
        out->scale = largest / 127;
        out->start = -128 * ((int32_t)(sums[0] + sums[1] + sums[2] + sums[3]) - 128 * MAX_BLOCK);
    }
}

KERNEL void widen(Panel *panel, const Matrix *block) {
    Slab slabs[BLOCK_SLABS];
    unpack_block(slabs, block);
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        Rotated rotated;
        rotate_rows(&rotated, slabs, &block->format, v);
        round_rows(panel, &rotated, v, splat(127 << 15) / rotated.largest, 128);
    }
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
