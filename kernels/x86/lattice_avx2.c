/* Lattice formats with AVX2: the expansion of blocks, and a product for one row that needs none.
 *
 * That product looks points up into registers, and takes little longer than the look-ups alone. It
 * counts on the levels of the IQ types: opposite in pairs, or in IQ1 two apart, and small. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c"
#define VECTOR_BITS 256
#include "kernels/x86/vector_tmpl.h"

#define EXPAND_LATTICE __attribute__((target(TARGET))) void expand_lattice_avx2

typedef uint32_t Words __attribute__((vector_size(32)));

INLINE Words widen_bytes(const uint8_t *bytes) {
    return (Words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
}

#include "kernels/cpu/lattice_tmpl.h"

/* The points for the low and the high half of each lane. */
INLINE void look_up_halves(Words found[2], const Words *pairs, Points points) {
    typedef uint32_t Word __attribute__((may_alias));
    const Word *pair = (const Word *)pairs;
    Ints low = OP(set1_epi32)((int)points[*pair & 0xFFFF]);
    Ints high = OP(set1_epi32)((int)points[*pair >> 16]);
/* The empty statement keeps the compiler from loading all points first, and spilling them. */
#define TAKE_LANE(lane)                                                                            \
    low = OP(blend_epi32)(low, OP(set1_epi32)((int)points[pair[lane] & 0xFFFF]), 1 << (lane));     \
    high = OP(blend_epi32)(high, OP(set1_epi32)((int)points[pair[lane] >> 16]), 1 << (lane));      \
    __asm__ volatile("" : "+x"(low), "+x"(high))
    TAKE_LANE(1);
    TAKE_LANE(2);
    TAKE_LANE(3);
    TAKE_LANE(4);
    TAKE_LANE(5);
    TAKE_LANE(6);
    TAKE_LANE(7);
    found[0] = (Words)low;
    found[1] = (Words)high;
}

enum { SLABS = MAX_BLOCK / SLAB };

/* What selects the code of the product. Always a constant. */
typedef enum { IQ1, IQ2, IQ3 } Family;

typedef struct {
    TileFormat format;
    LatticeLayout layout;
    Points points;
    /* By a point's byte, for its first and its second quad: the sizes of the weights in units of
     * `factor`, or in IQ1 their levels with a positive offset. */
    Ints sizes[2];
    float factor;
} Lattice;

INLINE Lattice open_lattice(Family family, const TileFormat *format) {
    const Ints bytes =
        load_table((const uint8_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    const int shift = family == IQ3 ? 2 : 0; /* those levels are multiples of 4 */
    Ints sizes = OP(sub_epi8)(load_table(format->levels),
                              OP(set1_epi8)((char)(family == IQ1 ? 0 : format->zero)));
    sizes = OP(srli_epi16)(sizes, shift);
    const Ints three = OP(set1_epi8)(3);
    return (Lattice){*format,
                     lattice_layout(format),
                     LATTICE_POINTS + lattice_start(format->bits, format->index_bits),
                     {family == IQ3 ? sizes : (Ints)OP(shuffle_epi8)(sizes, bytes & three),
                      OP(shuffle_epi8)(sizes, OP(srli_epi16)(bytes, 2) & three)},
                     tile_scale_factor(format) * (float)(1 << shift)};
}

INLINE void join_slab(Family family, Words *pairs, const Lattice *lattice, const uint8_t *block,
                      size_t slab) {
    const uint8_t *lows = block + lattice->layout.slabs + slab * lattice->layout.slab_bytes;
    const uint8_t *tops = block + lattice->layout.index_tops;
    const size_t planes = family == IQ3 ? 4 : 2;
    if (family == IQ1)
        join_indices(pairs, planes, lows, tops, slab, SIGNED_INDEX_BITS);
    else if (lattice->format.index_bits == 8)
        join_indices(pairs, planes, lows, tops, slab, 8);
    else if (family == IQ3 || lattice->format.index_bits == 9)
        join_indices(pairs, planes, lows, tops, slab, 9);
    else
        join_indices(pairs, planes, lows, tops, slab, 10);
}

/* The activations of a quad under the signs of each row's weights. The bit that is set keeps a byte
 * from being zero. */
INLINE Ints signed_quad(const QuantSlab *in, Words signs, size_t quad) {
    const uint32_t ones = 0x01010101;
    Words tops = quad == 0 ? signs << 7 | ones : (signs | ones) << (7 - quad);
    return OP(sign_epi8)(splat_quad(in->codes + 4 * quad), (Ints)tops);
}

/* The dot products of half a slab in LANES rows. `signs` is their part of the plane, or in IQ1 the
 * byte with two indices' top bits in each place of a row. */
INLINE Ints dot_half(Family family, const Lattice *lattice, const Words *pairs, Words signs,
                     const QuantSlab *in, size_t half) {
    const size_t fit = family == IQ2 ? 2 : 4; /* quads in 16 bits: 2 * fit * size * 127 < 2^15 */
    Ints dots = {0}, sums = {0};
    Words found[2];
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        const size_t quad = 4 * half + i, plane_quads = family == IQ3 ? 2 : 4;
        if (i % plane_quads == 0)
            look_up_halves(found, &pairs[quad / plane_quads * PLANE_VECTORS], lattice->points);
        Ints sizes = family == IQ3 ? OP(shuffle_epi8)(lattice->sizes[0], (Ints)found[i % 2])
                                   : OP(shuffle_epi8)(lattice->sizes[i % 2], (Ints)found[i / 2]);
        if (family == IQ1) /* a negative offset is two levels less */
            sizes = OP(sub_epi8)(sizes, (Ints)(signs >> (i / 2 * 4 + 2) & 0x02020202));
        Ints products = OP(maddubs_epi16)(sizes, family == IQ1 ? splat_quad(in->codes + 4 * quad)
                                                               : signed_quad(in, signs, quad));
        sums = i % fit ? (Ints)OP(add_epi16)(sums, products) : products;
        if (i % fit == fit - 1)
            dots = OP(add_epi32)(dots, OP(madd_epi16)(sums, OP(set1_epi16)(1)));
    }
    return dots;
}

INLINE Words load_signs(Family family, const Lattice *lattice, const uint8_t *block, size_t slab,
                        size_t half, size_t v) {
    const LatticeLayout *layout = &lattice->layout;
    if (family != IQ1)
        return load_words(block + layout->slabs + slab * layout->slab_bytes + layout->index_bytes,
                          v);
    long long tops;
    memcpy(&tops, block + layout->index_tops + (2 * slab + half) * TILE_ROWS + v * LANES,
           sizeof tops);
    return (Words)OP(shuffle_epi8)(OP(set1_epi64x)(tops),
                                   (Ints)((Words){0, 1, 2, 3, 4, 5, 6, 7} * 0x01010101));
}

/* Adds a slab's product in the LANES rows of vector `v`. It rounds where multiply_tile does. */
INLINE void add_slab(Family family, float *out, const Lattice *lattice, const Words *pairs,
                     const uint8_t *block, size_t slab, size_t v, const QuantSlab *in) {
    const Floats scale = load_halves(block + v * LANES * sizeof(Half)) * splat(lattice->factor);
    Floats sum = load(out + v * LANES);
    Ints first = {0};
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        Ints dots = dot_half(family, lattice, pairs + v,
                             load_signs(family, lattice, block, slab, half, v), in, half);
        if (family == IQ3 && half == 0) {
            first = dots;
            continue;
        }
        Floats dot = OP(cvtepi32_ps)(OP(add_epi32)(first, dots));
        if (family == IQ1)
            dot = mul_add(splat(in->half_sums[half]), splat(-(float)lattice->format.zero), dot);
        size_t nibble = family == IQ3 || lattice->format.shares_sub_scales ? slab : 2 * slab + half;
        Words bytes =
            widen_bytes(block + lattice->layout.sub_scales + nibble / 2 * TILE_ROWS + v * LANES);
        Floats subs = OP(cvtepi32_ps)(
            OP(srlv_epi32)((Ints)bytes, OP(set1_epi32)((int)nibble % 2 * 4)) & OP(set1_epi32)(15));
        sum = mul_add(dot * mul_add(subs, scale + scale, scale), splat(in->scale), sum);
    }
    store(out + v * LANES, sum);
}

INLINE void multiply_family(Family family, float *out, const Matrix *matrix, size_t tile,
                            const QuantSlab *in) {
    enum { AHEAD = 8192, LINE = 64 };
    const Lattice lattice = open_lattice(family, &matrix->format);
    const size_t bytes = tile_block_bytes(&matrix->format), count = matrix->columns / SLAB;
    const uint8_t *blocks = matrix->tiles + tile * count / SLABS * bytes, *ahead = blocks + AHEAD;
    Words pairs[2][4 * PLANE_VECTORS];
    /* The indices of each slab are made a turn early, to be out of the store buffer when read. */
    for (size_t s = 0; s <= count; s++) {
        if (s < count)
            join_slab(family, pairs[s % 2], &lattice, blocks + s / SLABS * bytes, s % SLABS);
#pragma GCC unroll 1
        for (size_t v = 0; s > 0 && v < PLANE_VECTORS; v++) {
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + LINE);
            ahead += bytes / ((size_t)SLABS * PLANE_VECTORS);
            add_slab(family, out, &lattice, pairs[(s - 1) % 2], blocks + (s - 1) / SLABS * bytes,
                     (s - 1) % SLABS, v, &in[s - 1]);
        }
    }
}

__attribute__((target(TARGET))) void multiply_lattice_row_avx2(float *out, const Matrix *matrix,
                                                               size_t tile, const QuantSlab *in) {
    if (matrix->format.bits == 4)
        multiply_family(IQ3, out, matrix, tile, in);
    else if (matrix->format.index_bits == SIGNED_INDEX_BITS)
        multiply_family(IQ1, out, matrix, tile, in);
    else
        multiply_family(IQ2, out, matrix, tile, in);
}
#endif
