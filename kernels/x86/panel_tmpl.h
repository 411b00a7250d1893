/* Template: the product of prompt rows and a widened panel, for targets with VNNI_DOT. Between
 * scales it runs 64 dot products where the exact product runs 8. */
#include "kernels/x86/slab_tmpl.h"

KERNEL void quantize_blocks(QuantBlock *out, size_t stride, const float *in, size_t n) {
    for (size_t b = 0; b < n / MAX_BLOCK; b++, in += MAX_BLOCK, out += stride) {
        float largest = largest_size(in, MAX_BLOCK);
        __m256i sums = _mm256_setzero_si256();
        for (size_t i = 0; i < MAX_BLOCK; i += SLAB)
            sums += round_slab(out->codes + i, in + i, largest);
        out->scale = largest / 127;
        out->start = -128 * ((int32_t)(sums[0] + sums[1] + sums[2] + sums[3]) - 128 * MAX_BLOCK);
    }
}

/* New codes are the high bytes of code * factor + addend, in 16 bits. */
typedef struct {
    Ints factor, addend;
} Stretch;

/* The addend makes up for the factor's rounding at the middle code. */
INLINE Stretch stretch_of(Scaling scaling, Floats inverse, float middle) {
    Ints factor = OP(cvtps_epi32)(scaling.scale * inverse);
    Floats at_middle = mul_add(mul_add(scaling.scale, splat(middle), scaling.offset), inverse,
                               splat(128.5F * 256));
    Floats addend = mul_add(OP(cvtepi32_ps)(factor), splat(-middle), at_middle);
    return (Stretch){both_halves(factor), both_halves(OP(cvtps_epi32)(addend))};
}

INLINE Ints stretch_codes(Ints codes, Stretch stretch) {
    const Ints low_bytes = OP(set1_epi16)(0xFF);
    Ints even = OP(add_epi16)(OP(mullo_epi16)(codes & low_bytes, stretch.factor), stretch.addend);
    Ints odd =
        OP(add_epi16)(OP(mullo_epi16)(OP(srli_epi16)(codes, 8), stretch.factor), stretch.addend);
    return OP(srli_epi16)(even, 8) | (odd & ~low_bytes);
}

INLINE void widen_rows(Panel *panel, const Slab *slabs, size_t groups, float top, size_t v) {
    Floats largest = splat(MIN_SLAB_SIZE);
    for (size_t s = 0; s < BLOCK_SLABS; s++) {
        for (size_t g = 0; g < groups; g++) {
            Scaling at = slabs[s].groups[g][v];
            Floats ends =
                OP(max_ps)(size_of(at.offset), size_of(mul_add(at.scale, splat(top), at.offset)));
            largest = OP(max_ps)(largest, ends);
        }
    }
    store(panel->scales + v * LANES, largest / splat(127));
    Floats inverse = splat(127 * 256) / largest;
    for (size_t s = 0; s < BLOCK_SLABS; s++) {
        Stretch first = stretch_of(slabs[s].groups[0][v], inverse, top / 2);
        Stretch second = groups == 2 ? stretch_of(slabs[s].groups[1][v], inverse, top / 2) : first;
        UNROLL
        for (size_t q = 0; q < SLAB_QUADS; q++) {
            Ints codes = stretch_codes(slabs[s].codes[q][v], q < SLAB_QUADS / 2 ? first : second);
            memcpy(panel->codes[s * SLAB_QUADS + q][v * LANES], &codes, sizeof codes);
        }
    }
}

KERNEL void widen(Panel *panel, const TileFormat *format, const uint8_t *packed) {
    Slab slabs[BLOCK_SLABS];
    unpack_slabs(slabs, format, packed, BLOCK_SLABS);
    const float top = (float)WITH_VARIANT(format, top_level, format);
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        widen_rows(panel, slabs, slab_groups(format), top, v);
}

INLINE void add_block(float *restrict out, const float *scales, Ints dot, const QuantBlock *in) {
    store(out, mul_add(sum_to_floats(dot), load(scales) * splat(in->scale), load(out)));
}

enum { PATCH_ROWS = REGISTERS == 16 ? 6 : 8 };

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
    enum { QUADS = REGISTERS == 16 ? 4 : 1, STEPS = MAX_BLOCK / 4 / QUADS };
    const size_t share = PATCH_ROWS * sizeof *in * 2 / STRIP_VECTORS;
    const char *next = (const char *)(in + rows) + first / LANES / 2 * share;
    for (size_t step = 0; step < STEPS; step++) {
        _mm_prefetch(next + step * (share / STEPS), _MM_HINT_T0);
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
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++) {
        size_t column = first + i % 2 * LANES;
        add_block(out + i / 2 * TILE_ROWS + column, panel->scales + column, dots[i / 2][i % 2],
                  &in[i / 2]);
    }
}

KERNEL void multiply_panel(float *out, const Panel *panel, const QuantBlock *in, size_t rows) {
    for (size_t r = 0; r < rows;) {
        size_t taken = r + PATCH_ROWS <= rows ? PATCH_ROWS : r + 2 <= rows ? 2 : 1;
        for (size_t first = 0; first < TILE_ROWS; first += (size_t)2 * LANES) {
            if (taken == PATCH_ROWS)
                multiply_panel_patch(out + r * TILE_ROWS, panel, first, in + r, PATCH_ROWS);
            else if (taken == 2)
                multiply_panel_patch(out + r * TILE_ROWS, panel, first, in + r, 2);
            else
                multiply_panel_patch(out + r * TILE_ROWS, panel, first, in + r, 1);
        }
        r += taken;
    }
}
