/* Template: the product of prompt rows and a widened panel, for targets with VNNI_DOT. Between
 * scales it runs 64 dot products where the exact product runs 8. */
#include "kernels/x86/codes_tmpl.h"

enum { PANEL_SLABS = MAX_BLOCK / SLAB };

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

INLINE Floats size_of(Floats value) {
    return OP(max_ps)(value, -value);
}

/* The low half of each lane in both of its halves. */
INLINE Ints both_halves(Ints lanes) {
    return OP(slli_epi32)(lanes, 16) | (lanes & OP(set1_epi32)(0xFFFF));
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

INLINE void widen_rows(Variant variant, Panel *panel, const TileFormat *format, const Packed *slabs,
                       size_t row) {
    const float top = (float)top_level(variant, format);
    Scaling scalings[2 * PANEL_SLABS];
    Floats largest = splat(MIN_SLAB_SIZE);
    for (size_t i = 0; i < PANEL_SLABS * variant.groups; i++) {
        Scaling s =
            unpack_scaling(variant, format, slabs[i / variant.groups], row, i % variant.groups);
        Floats ends =
            OP(max_ps)(size_of(s.offset), size_of(mul_add(s.scale, splat(top), s.offset)));
        largest = OP(max_ps)(largest, ends);
        scalings[i] = s;
    }
    store(panel->scales + row, largest / splat(127));
    Floats inverse = splat(127 * 256) / largest;
    for (size_t s = 0; s < PANEL_SLABS; s++) {
        Stretch stretches[2];
        UNROLL
        for (size_t g = 0; g < variant.groups; g++)
            stretches[g] = stretch_of(scalings[s * variant.groups + g], inverse, top / 2);
        UNROLL
        for (int q = 0; q < SLAB_QUADS; q++) {
            Ints codes = stretch_codes(unpack_quad(variant, format, slabs[s].planes + 4 * row, q),
                                       stretches[q * variant.groups / SLAB_QUADS]);
            memcpy(panel->codes[s * SLAB_QUADS + q][row], &codes, sizeof codes);
        }
    }
}

INLINE void widen_variant(Variant variant, Panel *panel, TileFormat format, const uint8_t *at) {
    Packed slabs[PANEL_SLABS];
    Packed packed = {0};
    for (size_t s = 0; s < PANEL_SLABS; s++) {
        next_slab(variant, &format, s, &at, &packed);
        slabs[s] = packed;
    }
    for (size_t row = 0; row < TILE_ROWS; row += LANES)
        widen_rows(variant, panel, &format, slabs, row);
}

KERNEL void widen(Panel *panel, const TileFormat *format, const uint8_t *packed) {
    WITH_VARIANT(format, widen_variant, panel, *format, packed);
}

INLINE void add_block(float *out, const float *scales, Ints dot, const QuantBlock *in) {
    store(out, mul_add(OP(cvtepi32_ps)(dot), load(scales) * splat(in->scale), load(out)));
}

enum { PATCH_ROWS = REGISTERS / 4 };

/* Two vectors of the panel's rows, from `first`, with all the sums in registers. */
INLINE void multiply_panel_patch(float *out, const Panel *panel, size_t first, const QuantBlock *in,
                                 size_t rows) {
    Ints dots[PATCH_ROWS][2];
    UNROLL
    for (size_t r = 0; r < rows; r++)
        dots[r][0] = dots[r][1] = OP(set1_epi32)(in[r].start);
    for (size_t q = 0; q < MAX_BLOCK / 4; q++) {
        Ints left = load_ints(panel->codes[q][first]);
        Ints right = load_ints(panel->codes[q][first + LANES]);
        /* The next patch's rows, in the order in which they lie. */
        _mm_prefetch((const char *)(in + rows) + q * (PATCH_ROWS * sizeof *in / 64), _MM_HINT_T0);
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Ints quad = splat_quad(in[r].codes + 4 * q);
            dots[r][0] = dot_bytes(dots[r][0], left, quad);
            dots[r][1] = dot_bytes(dots[r][1], right, quad);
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
