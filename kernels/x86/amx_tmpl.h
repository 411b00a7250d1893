/* Template: the exact integer product on AMX, for answers. The tile registers take over the dot
 * products alone, and the scaling stays that of the VNNI kernels, so the bits are theirs. */
#include "kernels/x86/amx_tile.h"
#include "kernels/x86/matmul_tmpl.h"

enum {
    AMX_ROWS = 16,
    AMX_ROW_BYTES = 64,
    MIN_AMX_ROWS = 5, /* for fewer, VNNI is faster */
};

/* Rows go through in equal groups, of which the last may overlap the one before. */
typedef struct {
    size_t rows, size;
} Groups;

/* Registers 0 to 3 hold two pairs of sums, 4 and 5 activations, and 6 and 7 a tile's two halves. */
INLINE Groups configure_tiles(size_t rows, size_t depth) {
    size_t count = (rows + AMX_ROWS - 1) / AMX_ROWS;
    Groups groups = {rows, (rows + count - 1) / count};
    struct {
        alignas(64) uint8_t palette;
        uint8_t reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } config = {.palette = 1};
    for (size_t t = 0; t < 8; t++) {
        config.row_bytes[t] = (uint16_t)(t / 2 == 2 ? depth : AMX_ROW_BYTES);
        config.rows[t] = (uint8_t)(t < 6 ? groups.size : depth / 4);
    }
    TILE_CONFIGURE(config);
    return groups;
}

INLINE size_t group_start(Groups groups, size_t first) {
    return first + groups.size <= groups.rows ? first : groups.rows - groups.size;
}

typedef struct {
    alignas(64) int32_t sums[AMX_ROWS][TILE_ROWS];
} Dots;

INLINE void load_codes(const uint8_t *quads) {
    TILE_LOAD(6, quads, PLANE_BYTES);
    TILE_LOAD(7, quads + AMX_ROW_BYTES, PLANE_BYTES);
}

/* Without `quads`, takes one step with the codes that are loaded. */
#define GROUP_DOTS(left, right, activations, dots, in, stride, quads, steps)                       \
    do {                                                                                           \
        TILE_ZERO(left);                                                                           \
        TILE_ZERO(right);                                                                          \
        UNROLL                                                                                     \
        for (size_t step = 0; step < (steps); step++) {                                            \
            if (quads)                                                                             \
                load_codes((quads) + step * AMX_ROWS * PLANE_BYTES);                               \
            TILE_LOAD(activations, (in) + step * AMX_ROW_BYTES, stride);                           \
            TILE_DOT(left, activations, 6);                                                        \
            TILE_DOT(right, activations, 7);                                                       \
        }                                                                                          \
        TILE_STORE(left, (dots)->sums[0], sizeof *(dots)->sums);                                   \
        TILE_STORE(right, (dots)->sums[0] + LANES, sizeof *(dots)->sums);                          \
    } while (0)

/* Tile registers are not renamed, so groups take turns in two sets of them. */
INLINE void group_dots(Dots dots[2], size_t turn, const int8_t *in, size_t stride,
                       const uint8_t *quads, size_t steps) {
    if (turn % 2)
        GROUP_DOTS(2, 3, 5, &dots[1], in, stride, quads, steps);
    else
        GROUP_DOTS(0, 1, 4, &dots[0], in, stride, quads, steps);
}

/* Dot products that wait for their scaling, which runs while the next ones are made. */
typedef struct {
    const int32_t (*sums)[TILE_ROWS];
    size_t first, rows;
} Waiting;

INLINE Waiting waiting_rows(const Dots *dots, Groups groups, size_t first) {
    size_t done = first - group_start(groups, first);
    return (Waiting){dots->sums + done, first, groups.size - done};
}

INLINE void scale_slabs(Variant variant, float *out, Waiting waiting, const Scaling *scalings,
                        const QuantSlab *in) {
    for (size_t r = waiting.first; r < waiting.first + waiting.rows; r++, waiting.sums++) {
        UNROLL
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            Ints dot =
                OP(add_epi32)(load_ints(*waiting.sums + v * LANES), first_dot(variant, &in[r]));
            add_group(variant, out + r * TILE_ROWS + v * LANES, scalings[v], dot, &in[r], 0);
        }
    }
}

/* A slab's codes as bytes: [SLAB_QUADS][PLANE_BYTES]. */
INLINE const uint8_t *slab_quads(Variant variant, const TileFormat *format, Packed packed,
                                 uint8_t *room) {
    if (variant.bits == 8)
        return packed.planes;
    UNROLL
    for (int i = 0; i < SLAB_QUADS * STRIP_VECTORS; i++) {
        Ints codes = unpack_quad(variant, format, packed.planes + i % STRIP_VECTORS * sizeof codes,
                                 i / STRIP_VECTORS);
        memcpy(room + i * sizeof codes, &codes, sizeof codes);
    }
    return room;
}

INLINE void multiply_amx_variant(Variant variant, float *out, const Matrix *matrix, size_t tile,
                                 const QuantSlab *in, size_t rows) {
    if (variant.groups > 1) { /* with a scale for every 16 columns, the scaling is all the work */
        multiply_tile(out, matrix, tile, in, rows);
        return;
    }
    const TileFormat format = matrix->format;
    const uint8_t *at = matrix->tiles + tile * tile_bytes(matrix);
    Groups groups = configure_tiles(rows, SLAB);
    alignas(64) uint8_t room[2][SLAB_QUADS * PLANE_BYTES];
    Dots dots[2];
    Packed packed = {0};
    Waiting waiting = {0};
    Scaling scalings[STRIP_VECTORS] = {0}; /* of the waiting rows, as is `waiting_in` */
    const QuantSlab *waiting_in = in;
    for (size_t s = 0, turn = 0; s < matrix->columns / SLAB; s++, in += rows) {
        next_slab(variant, &format, s, &at, &packed);
        load_codes(slab_quads(variant, &format, packed, room[s % 2]));
        for (size_t first = 0; first < rows; first += groups.size, turn++) {
            group_dots(dots, turn, in[group_start(groups, first)].codes, sizeof *in, NULL, 1);
            scale_slabs(variant, out, waiting, scalings, waiting_in);
            waiting = waiting_rows(&dots[turn % 2], groups, first);
            waiting_in = in;
            UNROLL
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                if (first == 0)
                    scalings[v] = slab_scaling(variant, &format, packed, v * LANES, 0);
        }
    }
    scale_slabs(variant, out, waiting, scalings, waiting_in);
}

KERNEL void multiply_tile_amx(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in,
                              size_t rows) {
    if (rows < MIN_AMX_ROWS)
        multiply_tile(out, matrix, tile, in, rows);
    else
        WITH_VARIANT(&matrix->format, multiply_amx_variant, out, matrix, tile, in, rows);
}

KERNEL double spin_amx(size_t rounds) {
    configure_tiles(AMX_ROWS, AMX_ROW_BYTES);
    for (size_t i = 0; i < rounds; i++) {
        TILE_DOT(0, 4, 6);
        TILE_DOT(1, 4, 7);
        TILE_DOT(2, 5, 6);
        TILE_DOT(3, 5, 7);
    }
    return (double)rounds * 4 * AMX_ROWS * LANES * AMX_ROW_BYTES;
}
