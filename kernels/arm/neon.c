/* The kernels for 64-bit Arm: NEON with dot products, without and with I8MM's matrix products.
 *
 * In the integer product, eight rows of a slab of weights are unpacked into registers, and all rows
 * of activations stream past them. Both instructions give the same sums, and so the same bits. */
#include "kernels/arm/arm.h"

#ifdef __aarch64__
#include "kernels/arm/vector.h"

#include "kernels/cpu/float_tmpl.h"
#include "kernels/cpu/unpack_tmpl.h"

/* In assembly, because Clang 15 has the intrinsics only where the whole file may use them. */
#define DOT_QUAD(sum, codes, quads, lane)                                                          \
    __asm__("sdot %0.4s, %1.16b, %2.4b[" #lane "]" : "+w"(sum) : "w"(codes), "w"(quads))

/* Both have two rows of eight bytes. Lane 2 i + j gets row i of `left` times row j of `right`. */
INLINE Ints dot_pairs(Ints sums, Ints left, Ints right) {
    __asm__("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(left), "w"(right));
    return sums;
}

/* Rounds eight values times the factor. */
INLINE int16x8_t round_words(const float *in, float factor) {
    return vmovn_high_s32(vmovn_s32(vcvtnq_s32_f32(load(in) * factor)),
                          vcvtnq_s32_f32(load(in + LANES) * factor));
}

KERNEL void quantize(QuantSlab *out, size_t stride, const float *in, size_t n) {
    for (size_t s = 0; s < n / SLAB; s++, in += SLAB, out += stride) {
        Floats sizes = splat(0);
        UNROLL
        for (size_t i = 0; i < SLAB; i += LANES)
            sizes = vmaxq_f32(sizes, vabsq_f32(load(in + i)));
        float largest = max_lanes(sizes), inverse = largest > MIN_SLAB_SIZE ? 127 / largest : 0;
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            int8x16_t codes = vmovn_high_s16(vmovn_s16(round_words(in + 16 * half, inverse)),
                                             round_words(in + 16 * half + 8, inverse));
            vst1q_s8(out->codes + 16 * half, codes);
            out->half_sums[half] = vaddlvq_s8(codes);
        }
        out->scale = largest / 127;
        out->sum = out->half_sums[0] + out->half_sums[1];
        out->start = FLOAT_OF_ZERO - 128 * (int32_t)out->sum;
    }
}

enum { HELD = 2 }; /* vectors of a slab's rows: half of the registers */

/* One slab of LANES rows, with signed codes. */
typedef struct {
    Ints codes[SLAB_QUADS];
    Scaling groups[2];
} Slab;

/* Codes of 8 bits have their zero at 128. Made signed, they need no offset. */
INLINE void unpack_slab(Variant variant, const TileFormat *format, Packed packed, size_t row,
                        Slab *slab) {
    UNROLL
    for (size_t g = 0; g < variant.groups; g++)
        slab->groups[g] = unpack_scaling(variant, format, packed, row, g);
    UNROLL
    for (int q = 0; q < SLAB_QUADS; q++)
        slab->codes[q] = unpack_quad(variant, format, packed.planes + 4 * row, q) ^
                         OP(set1_epi8)(level_bits(variant) == 8 ? 128 : 0);
}

INLINE void add_group(Variant variant, float *restrict out, const Slab *slab, Ints dot,
                      const QuantSlab *in, size_t group) {
    Scaling scaling = slab->groups[group];
    Floats sum = vcvtq_f32_s32(dot) * scaling.scale;
    if (level_bits(variant) < 8)
        sum = mul_add(scaling.offset, splat(variant.groups == 1 ? in->sum : in->half_sums[group]),
                      sum);
    store(out, mul_add(sum, splat(in->scale), load(out)));
}

INLINE void multiply_row(Variant variant, float *restrict out, const Slab *slab,
                         const QuantSlab *in) {
    Ints dot = {0};
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        Ints quads = load_ints(in->codes + 16 * half);
        DOT_QUAD(dot, slab->codes[4 * half], quads, 0);
        DOT_QUAD(dot, slab->codes[4 * half + 1], quads, 1);
        DOT_QUAD(dot, slab->codes[4 * half + 2], quads, 2);
        DOT_QUAD(dot, slab->codes[4 * half + 3], quads, 3);
        if (variant.groups == 2 || half == 1) {
            add_group(variant, out, slab, dot, in, half % variant.groups);
            dot = (Ints){0};
        }
    }
}

/* Of every two quads, the first gets eight codes of rows 0 and 1, and the second of rows 2 and 3.
 */
INLINE void pair_rows(Slab *slab) {
    UNROLL
    for (size_t q = 0; q < SLAB_QUADS; q += 2) {
        int32x4x2_t pairs = vzipq_s32(slab->codes[q], slab->codes[q + 1]);
        slab->codes[q] = pairs.val[0];
        slab->codes[q + 1] = pairs.val[1];
    }
}

/* The first or second half of both. */
INLINE Ints join(Ints left, Ints right, size_t half) {
    return (Ints)(half ? vzip2q_s64((int64x2_t)left, (int64x2_t)right)
                       : vzip1q_s64((int64x2_t)left, (int64x2_t)right));
}

/* The slab's rows are paired. `rows` is 2, or 1 for the last. */
INLINE void multiply_pair(Variant variant, float *restrict out, const Slab *slab,
                          const QuantSlab *in, size_t rows) {
    Ints dots[2] = {0};
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        Ints first = load_ints(in[0].codes + 16 * half),
             second = load_ints(in[rows - 1].codes + 16 * half);
        UNROLL
        for (size_t q = 0; q < 4; q++)
            dots[q % 2] =
                dot_pairs(dots[q % 2], join(first, second, q / 2), slab->codes[4 * half + q]);
        if (variant.groups == 2 || half == 1) {
            UNROLL
            for (size_t r = 0; r < rows; r++)
                add_group(variant, out + r * TILE_ROWS, slab, join(dots[0], dots[1], r), &in[r],
                          half % variant.groups);
            dots[0] = dots[1] = (Ints){0};
        }
    }
}

INLINE void multiply_held(Variant variant, bool by_pairs, float *restrict out, const Slab *slabs,
                          const QuantSlab *in, size_t rows) {
    UNROLL
    for (size_t h = 0; h < HELD; h++) {
        if (by_pairs)
            multiply_pair(variant, out + h * LANES, &slabs[h], in, rows);
        else
            multiply_row(variant, out + h * LANES, &slabs[h], in);
    }
}

INLINE void multiply_variant(Variant variant, bool by_pairs, float *restrict out,
                             const Matrix *matrix, size_t tile, const QuantSlab *in, size_t rows) {
    const TileFormat format = matrix->format;
    const uint8_t *at = matrix->tiles + tile * tile_bytes(matrix);
    Packed packed = {0};
    for (size_t s = 0; s < matrix->columns / SLAB; s++, in += rows) {
        next_slab(variant, &format, s, &at, &packed);
        for (size_t first = 0; first < TILE_ROWS; first += (size_t)HELD * LANES) {
            Slab slabs[HELD];
            UNROLL
            for (size_t h = 0; h < HELD; h++) {
                unpack_slab(variant, &format, packed, first + h * LANES, &slabs[h]);
                if (by_pairs)
                    pair_rows(&slabs[h]);
            }
            size_t r = 0;
            for (; by_pairs && r + 2 <= rows; r += 2)
                multiply_held(variant, true, out + r * TILE_ROWS + first, slabs, in + r, 2);
            for (; r < rows; r++)
                multiply_held(variant, by_pairs, out + r * TILE_ROWS + first, slabs, in + r, 1);
        }
    }
}

KERNEL void multiply_tile(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                          size_t rows) {
    WITH_VARIANT(&matrix->format, multiply_variant, false, out, matrix, tile, in, rows);
}

KERNEL void multiply_tile_i8mm(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                               size_t rows) {
    if (rows == 1)
        multiply_tile(out, matrix, tile, in, rows);
    else
        WITH_VARIANT(&matrix->format, multiply_variant, true, out, matrix, tile, in, rows);
}

INLINE double spin(size_t rounds, bool by_pairs) {
    enum { SUMS = 16 };
    Ints sums[SUMS] = {0}, operand = OP(set1_epi8)(1);
    for (size_t i = 0; i < rounds; i++) {
        UNROLL
        for (size_t s = 0; s < SUMS; s++) {
            if (by_pairs)
                sums[s] = dot_pairs(sums[s], operand, operand);
            else
                DOT_QUAD(sums[s], operand, operand, 0);
            __asm__ volatile("" : "+w"(sums[s])); /* or the work would be shared or dropped */
        }
    }
    return (double)rounds * SUMS * sizeof(Ints) * (by_pairs ? 2 : 1);
}

KERNEL double spin_int8(size_t rounds) {
    return spin(rounds, false);
}

KERNEL double spin_i8mm(size_t rounds) {
    return spin(rounds, true);
}

const CpuKernels dotprod_kernels = {"dotprod", COMMON_KERNELS};
const CpuKernels i8mm_kernels = {"i8mm", ROW_KERNELS, .multiply_tile = multiply_tile_i8mm,
                                 .spin_int8 = spin_i8mm};
#endif
