/* Template: the product of prompt rows and weights of 8 bits, for targets without VNNI.
 *
 * There bytes of full range need two multiplications, as 16-bit words do. So both sides become
 * words under one scale for 256 columns, which rounds the activations less than bytes would. */
#include "kernels/x86/slab_tmpl.h"
#include "kernels/x86/words_tmpl.h"

typedef struct {
    alignas(16) int16_t words[MAX_BLOCK];
    float scale;
} WideBlock;

KERNEL void quantize_wide(void *blocks, size_t stride, const float *in, size_t n) {
    WideBlock *out = blocks;
    for (size_t c = 0; c < n; c += MAX_BLOCK, out += stride)
        out->scale = round_words(out->words, in + c, n - c < MAX_BLOCK ? n - c : MAX_BLOCK);
}

/* Weights without a minimum: weight = unit * word. */
typedef struct {
    Ints pairs[MAX_BLOCK / 2][STRIP_VECTORS];
    float units[TILE_ROWS];
} WidePanel;

INLINE void widen_to_words(WidePanel *panel, const Slab *slabs, const Matrix *block, size_t v) {
    /* Two bytes of each quad go to the high bytes of its words. */
    static const int8_t PLACES[2][16] = {
        {-1, 0, -1, 1, -1, 4, -1, 5, -1, 8, -1, 9, -1, 12, -1, 13},
        {-1, 2, -1, 3, -1, 6, -1, 7, -1, 10, -1, 11, -1, 14, -1, 15}};
    const size_t count = block->columns / SLAB;
    const Ints zero = OP(set1_epi8)((char)block->format.zero);
    Floats largest = splat(MIN_SLAB_SIZE);
    for (size_t s = 0; s < count; s++)
        largest = OP(max_ps)(largest, size_of(slabs[s].groups[0][v].scale));
    store(panel->units + v * LANES, largest * splat(128.0F / TOP_WORD));
    Floats inverse = splat(TOP_WORD) / largest;
    for (size_t s = 0; s < count; s++) {
        Ints factor = both_halves(OP(cvtps_epi32)(slabs[s].groups[0][v].scale * inverse));
        UNROLL
        for (size_t q = 0; q < SLAB_QUADS; q++) {
            Ints codes = OP(sub_epi8)(slabs[s].codes[q][v], zero);
            UNROLL
            for (size_t i = 0; i < 2; i++)
                panel->pairs[2 * (s * SLAB_QUADS + q) + i][v] =
                    OP(mulhrs_epi16)(OP(shuffle_epi8)(codes, load_table(PLACES[i])), factor);
        }
    }
}

KERNEL void multiply_wide(float *out, const Matrix *block, const void *blocks, size_t rows,
                          const uint8_t *next) {
    const WideBlock *in = blocks;
    Slab slabs[BLOCK_SLABS];
    WidePanel panel;
    Prefetch prefetch = plan_prefetch(next, block, rows, WORD_ROWS);
    unpack_slabs(slabs, &block->format, block->tiles, block->columns / SLAB);
    for (size_t v = 0; v < STRIP_VECTORS; v++)
        widen_to_words(&panel, slabs, block, v);
    for (size_t r = 0; r < rows; r += WORD_ROWS) {
        prefetch_more(&prefetch);
        float scales[WORD_ROWS];
        size_t count = rows - r < WORD_ROWS ? rows - r : WORD_ROWS;
        for (size_t i = 0; i < count; i++)
            scales[i] = in[r + i].scale;
        multiply_words(&(WordProduct){out + r * TILE_ROWS, TILE_ROWS, in[r].words,
                                      sizeof *in / sizeof(int16_t), scales, count, block->columns,
                                      .adds = true, .column_scales = panel.units},
                       (const int16_t *)panel.pairs);
    }
}
