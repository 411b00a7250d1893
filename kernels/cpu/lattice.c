/* Expands lattice blocks, with the vectors that every CPU of its kind has if a table names no
 * other. */
#include "kernels/cpu/lattice.h"

#define EXPAND_LATTICE static void expand_lattice
#define INLINE static inline
#define UNROLL

typedef uint32_t Words __attribute__((vector_size(16)));

INLINE Words widen_bytes(const uint8_t *bytes) {
    return (Words){bytes[0], bytes[1], bytes[2], bytes[3]};
}

#include "kernels/cpu/lattice_tmpl.h"

Matrix plain_block(const CpuKernels *kernels, const TileFormat *format, const uint8_t *packed,
                   ExpandedBlock *room) {
    Matrix block = {packed, TILE_ROWS, MAX_BLOCK, *format};
    if (format->index_bits) {
        (kernels->expand_lattice ? kernels->expand_lattice : expand_lattice)(room->bytes, format,
                                                                             packed);
        block.tiles = room->bytes;
        block.format.index_bits = 0;
        block.format.shares_sub_scales = false;
    }
    return block;
}

void multiply_lattice_tile(const CpuKernels *kernels, float *out, const Matrix *matrix, size_t tile,
                           const QuantSlab *in, size_t rows) {
    if (rows == 1 && kernels->multiply_lattice_row) {
        kernels->multiply_lattice_row(out, matrix, tile, in);
        return;
    }
    size_t blocks = matrix->columns / MAX_BLOCK, bytes = tile_block_bytes(&matrix->format);
    for (size_t i = 0; i < blocks; i++, in += MAX_BLOCK / SLAB * rows) {
        ExpandedBlock room;
        Matrix block = plain_block(kernels, &matrix->format,
                                   matrix->tiles + (tile * blocks + i) * bytes, &room);
        kernels->multiply_tile(out, &block, 0, in, rows);
    }
}
