/* Template: the product of prompt rows and weights of 4 to 6 bits, for targets without VNNI.
 *
 * There the quickest step multiplies pairs of bytes and adds them to 16 bits. A chain of such steps
 * takes a whole group of weights, and one more multiplication both widens its sum and scales it, by
 * a 16-bit factor. Floats are needed only once in 256 columns. A slab of activations has one of
 * eight scales, which costs no step: it chooses among eight copies of the factor.
 *
 * With 4 bits a chain fits as it is. Wider weights are signed around their middle code, and meet
 * activations raised by 128. Those sums wrap around, until what the raise added is taken off. */
#include "kernels/x86/slab_tmpl.h"

enum { HALF_SLABS = 2 * BLOCK_SLABS, GRADES = 8 };

/* value = scale * grade / GRADES * code. The sums are of grade * code. */
typedef struct {
    alignas(64) int8_t codes[MAX_BLOCK];
    int16_t slab_sums[BLOCK_SLABS], half_sums[HALF_SLABS];
    uint8_t grades[BLOCK_SLABS]; /* from 1 to GRADES */
    float scale;
} ChainBlock;

INLINE void quantize_chain_block(ChainBlock *out, const float *in, size_t slabs, int8_t raise) {
    float sizes[BLOCK_SLABS] = {0}, largest = 0;
    for (size_t s = 0; s < slabs; s++) {
        sizes[s] = largest_size(in + s * SLAB, SLAB);
        largest = float_bits(sizes[s]) > float_bits(largest) ? sizes[s] : largest; /* keeps a NaN */
    }
    out->scale = largest / 127;
    memset(out->slab_sums, 0, sizeof out->slab_sums);
    for (size_t s = 0; s < slabs; s++) {
        float share = __builtin_ceilf(sizes[s] / largest * GRADES);
        int grade = share > 1 && share <= GRADES ? (int)share : 1;
        int8_t codes[SLAB];
        __m256i sums = round_slab(codes, in + s * SLAB, largest / GRADES * (float)grade);
        __m256i raised = _mm256_loadu_si256((const void *)codes) ^ _mm256_set1_epi8(raise);
        memcpy(out->codes + s * SLAB, &raised, SLAB);
        out->grades[s] = (uint8_t)grade;
        out->half_sums[2 * s] = (int16_t)((sums[0] + sums[1] - 128LL * 16) * grade);
        out->half_sums[2 * s + 1] = (int16_t)((sums[2] + sums[3] - 128LL * 16) * grade);
        out->slab_sums[s] = (int16_t)(out->half_sums[2 * s] + out->half_sums[2 * s + 1]);
    }
}

OUTLINE void quantize_chains(ChainBlock *out, size_t stride, const float *in, size_t n,
                             int8_t raise) {
    for (size_t c = 0; c < n; c += MAX_BLOCK, out += stride)
        quantize_chain_block(out, in + c, n - c < MAX_BLOCK ? (n - c) / SLAB : BLOCK_SLABS, raise);
}

KERNEL void quantize_signed(void *out, size_t stride, const float *in, size_t n) {
    quantize_chains(out, stride, in, n, 0);
}

KERNEL void quantize_raised(void *out, size_t stride, const float *in, size_t n) {
    quantize_chains(out, stride, in, n, INT8_MIN);
}

/* How a format's codes lie. A chain has 16 products in a slab, or with 6 bits 8 in half of one:
 * 16 * 16 * 127 is below 2^15. Four codes less the middle also add up within a byte. */
typedef struct {
    int middle, reach; /* no code is further from the middle */
} Levels;

INLINE Levels levels_of(const TileFormat *format) {
    int half = 1 << (format->bits - 1);
    return format->bits == 4 ? (Levels){0, 15} : (Levels){half, half};
}

/* What selects the code. Always constants. */
typedef struct {
    size_t groups;
    bool is_raised;
} Chains;

/* weight * grade / GRADES = unit * (factor * code + offset * grade), with the codes in `slabs`. */
typedef struct {
    Slab slabs[BLOCK_SLABS];
    Ints factors[HALF_SLABS][GRADES][STRIP_VECTORS];
    Ints offsets[HALF_SLABS / 2][STRIP_VECTORS]; /* of two groups */
    Ints raises[HALF_SLABS][STRIP_VECTORS];      /* what the raise adds to a chain */
    Floats units[STRIP_VECTORS];
    size_t slab_count, offset_count;
    Prefetch prefetch;
} ChainPanel;

/* Factor times code, and offset times grade, each fit 16 bits, so that 256 products with bytes fit
 * 32. */
INLINE void scale_chains(ChainPanel *panel, size_t v, size_t groups, Levels levels) {
    const size_t count = panel->slab_count * groups;
    Scaling scalings[HALF_SLABS];
    Floats largest = splat(MIN_SLAB_SIZE);
    for (size_t i = 0; i < count; i++) {
        Scaling s = panel->slabs[i >> (groups - 1)].groups[i & (groups - 1)][v];
        s.offset = mul_add(s.scale, splat((float)levels.middle), s.offset);
        Floats sizes = OP(max_ps)(size_of(s.scale) * splat((float)levels.reach), size_of(s.offset));
        largest = OP(max_ps)(largest, sizes);
        scalings[i] = s;
    }
    const float top = INT16_MAX - 32; /* leaves room for the rounding */
    panel->units[v] = largest * splat(1 / top);
    Floats inverse = splat(top) / largest;
    for (size_t i = 0; i < count; i++) {
        Ints factor = both_halves(OP(cvtps_epi32)(scalings[i].scale * inverse));
        panel->factors[i][GRADES - 1][v] = factor;
        UNROLL
        for (int grade = 1; grade < GRADES; grade++)
            panel->factors[i][grade - 1][v] =
                OP(mulhrs_epi16)(factor, OP(set1_epi16)((short)(grade * (1 << 15) / GRADES)));
    }
    inverse *= splat(1.0F / GRADES);
    for (size_t i = 0; i < 2 * panel->offset_count; i += 2) {
        Floats second = i + 1 < count ? scalings[i + 1].offset : splat(0);
        panel->offsets[i / 2][v] = join_halves(OP(cvtps_epi32)(scalings[i].offset * inverse),
                                               OP(cvtps_epi32)(second * inverse));
    }
}

INLINE void center_chains(ChainPanel *panel, size_t v, size_t groups, Levels levels) {
    const Ints middle = OP(set1_epi8)((char)levels.middle), raise = OP(set1_epi8)(INT8_MIN);
    for (size_t s = 0; s < panel->slab_count; s++) {
        Ints totals[2] = {0};
        UNROLL
        for (size_t q = 0; q < SLAB_QUADS; q++) {
            Ints *codes = &panel->slabs[s].codes[q][v];
            *codes = OP(sub_epi8)(*codes, middle);
            totals[q / 4] = OP(add_epi8)(totals[q / 4], *codes);
        }
        Ints first = OP(maddubs_epi16)(raise, totals[0]);
        Ints second = OP(maddubs_epi16)(raise, totals[1]);
        panel->raises[s * groups][v] = groups == 2 ? first : (Ints)OP(add_epi16)(first, second);
        if (groups == 2)
            panel->raises[2 * s + 1][v] = second;
    }
}

enum { CHAIN_ROWS = 6 }; /* their sums with two vectors, and the operands, fill 16 registers */

/* dots[r] += one group of row r, times its factor. */
INLINE void add_chains(Chains chains, Ints dots[][2], const ChainPanel *panel, size_t first,
                       size_t slab, size_t half, const ChainBlock *in, size_t rows) {
    const size_t quads = SLAB_QUADS / chains.groups, group = slab * chains.groups + half;
    const Ints(*codes)[STRIP_VECTORS] = panel->slabs[slab].codes + half * quads;
    Ints sums[CHAIN_ROWS][2];
    UNROLL
    for (size_t q = 0; q < quads; q++) {
        Ints pair[2] = {codes[q][first], codes[q][first + 1]};
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            Ints quad = splat_quad(in[r].codes + 4 * (group * quads + q));
            UNROLL
            for (size_t v = 0; v < 2; v++) {
                Ints left = chains.is_raised ? quad : pair[v];
                Ints right = chains.is_raised ? pair[v] : quad;
                sums[r][v] = q ? add_pairs(sums[r][v], left, right) : first_pairs(left, right);
            }
        }
    }
    const Ints raises[2] = {panel->raises[group][first], panel->raises[group][first + 1]};
    const Ints *lowest = &panel->factors[group][0][first];
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        const Ints *factors = lowest + (in[r].grades[slab] - (size_t)1) * STRIP_VECTORS;
        UNROLL
        for (size_t v = 0; v < 2; v++) {
            Ints sum = chains.is_raised ? (Ints)OP(sub_epi16)(sums[r][v], raises[v]) : sums[r][v];
            dots[r][v] = OP(add_epi32)(dots[r][v], OP(madd_epi16)(sum, factors[v]));
        }
    }
}

/* Two vectors of the panel's rows, from vector `first`. */
INLINE void multiply_chain_patch(Chains chains, float *restrict out, const ChainPanel *panel,
                                 size_t first, const ChainBlock *in, size_t rows) {
    Ints dots[CHAIN_ROWS][2];
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++)
        dots[i / 2][i % 2] = (Ints){0};
    UNROLL
    for (size_t r = 0; r < rows; r++)
        prefetch_sums(out + r * TILE_ROWS + first * LANES);
    for (size_t o = 0; o < panel->offset_count; o++) {
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            const int16_t *sums = chains.groups == 2 ? in[r].half_sums : in[r].slab_sums;
            Ints pair = splat_quad((const int8_t *)(sums + 2 * o));
            dots[r][0] = dot_words(dots[r][0], panel->offsets[o][first], pair);
            dots[r][1] = dot_words(dots[r][1], panel->offsets[o][first + 1], pair);
        }
    }
    Ints kept[CHAIN_ROWS][2], (*at)[2] = kept;
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++)
        kept[i / 2][i % 2] = dots[i / 2][i % 2];
    /* The next patch's rows, in the order in which they lie. */
    const size_t lines = 8 / STRIP_VECTORS;
    const char *next = (const char *)(in + rows) + first / 2 * BLOCK_SLABS * lines * CACHE_LINE;
    for (size_t s = 0, end = panel->slab_count; s < end; s++) {
        UNROLL
        for (size_t i = 0; i < lines; i++, next += CACHE_LINE)
            _mm_prefetch(next, _MM_HINT_T0);
#pragma GCC unroll 1
        for (size_t half = 0; half < chains.groups; half++) {
            __asm__ volatile("" : "+r"(at) : : "memory"); /* they stay in memory */
            add_chains(chains, at, panel, first, s, half, in, rows);
        }
    }
    __asm__ volatile("" : "+r"(at) : : "memory");
    UNROLL
    for (size_t i = 0; i < 2 * rows; i++) {
        size_t r = i / 2, v = first + i % 2;
        float *sum = out + r * TILE_ROWS + v * LANES;
        store(sum, mul_add(OP(cvtepi32_ps)(at[r][i % 2]), panel->units[v] * splat(in[r].scale),
                           load(sum)));
    }
}

INLINE void multiply_chain_rows(Chains chains, float *out, ChainPanel *panel, Levels levels,
                                const ChainBlock *in, size_t rows) {
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        scale_chains(panel, v, chains.groups, levels);
        if (chains.is_raised)
            center_chains(panel, v, chains.groups, levels);
    }
    for (size_t r = 0, taken; r < rows; r += taken, out += taken * TILE_ROWS) {
        taken = r + CHAIN_ROWS <= rows ? CHAIN_ROWS : 1;
        if (r % CHAIN_ROWS == 0)
            prefetch_more(&panel->prefetch);
        for (size_t first = 0; first < STRIP_VECTORS; first += 2) {
            if (taken == CHAIN_ROWS)
                multiply_chain_patch(chains, out, panel, first, in + r, CHAIN_ROWS);
            else
                multiply_chain_patch(chains, out, panel, first, in + r, 1);
        }
    }
}

KERNEL void multiply_chains(float *out, const Matrix *block, const void *in, size_t rows,
                            const uint8_t *next) {
    const TileFormat *format = &block->format;
    const Levels levels = levels_of(format);
    const size_t slabs = block->columns / SLAB, groups = slab_groups(format);
    ChainPanel panel;
    panel.slab_count = slabs;
    bool has_offsets = format->has_min || format->zero != levels.middle;
    panel.offset_count = has_offsets ? (slabs * groups + 1) / 2 : 0;
    panel.prefetch = plan_prefetch(next, block, rows, CHAIN_ROWS);
    unpack_slabs(panel.slabs, format, block->tiles, slabs);
    if (groups == 2)
        multiply_chain_rows((Chains){2, true}, out, &panel, levels, in, rows);
    else if (format->bits == 5)
        multiply_chain_rows((Chains){1, true}, out, &panel, levels, in, rows);
    else
        multiply_chain_rows((Chains){1, false}, out, &panel, levels, in, rows);
}
