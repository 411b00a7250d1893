/* The lattices whose points the blocks of a lattice format index (kernels/tile.h). Both the host
 * and the GPU kernels compile this.
 *
 * A point is codes without their top bit, as they lie in the low nibbles of a plane: with 4 bits a
 * quad, a code in each byte; with 3 bits two quads, the first in the lowest bit pairs. */
#ifndef KERNELS_LATTICE_H
#define KERNELS_LATTICE_H

#ifndef __OPENCL_C_VERSION__
#include <stdint.h>
#define LATTICE_SPACE
#endif

enum {
    FIRST_QUAD_POINT = 256 + 512 + 1024 + 2048,
    LATTICE_POINT_COUNT = FIRST_QUAD_POINT + 256 + 512,
    SIGNED_INDEX_BITS = 12, /* the last of them is not part of the index, but the codes' top bit */
};

extern LATTICE_SPACE const uint32_t LATTICE_POINTS[LATTICE_POINT_COUNT];

static inline uint32_t lattice_size(uint32_t index_bits) {
    return 1U << (index_bits - (index_bits == SIGNED_INDEX_BITS));
}

/* Where a lattice starts in LATTICE_POINTS. There is one of each size, for codes of 3 or 4 bits. */
static inline uint32_t lattice_start(uint32_t bits, uint32_t index_bits) {
    return (bits == 4 ? FIRST_QUAD_POINT : 0) + lattice_size(index_bits) - 256;
}

#endif
