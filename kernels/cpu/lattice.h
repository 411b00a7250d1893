/* Expands the blocks of lattice formats for the products, one at a time, in the L1 cache. */
#ifndef KERNELS_CPU_LATTICE_H
#define KERNELS_CPU_LATTICE_H

#include "kernels/cpu/kernels.h"

typedef struct {
    alignas(64) uint8_t
        bytes[TILE_ROWS * sizeof(Half) + (size_t)MAX_BLOCK / SLAB * (TILE_ROWS + 4 * PLANE_BYTES)];
} ExpandedBlock;

/* The 256 columns of a tile that start at `packed`, as a matrix that any product can read. A
 * lattice format is expanded into `room`; others stay where they are. */
Matrix plain_block(const CpuKernels *kernels, const TileFormat *format, const uint8_t *packed,
                   ExpandedBlock *room);

/* As CpuKernels.multiply_tile, for a lattice format. */
void multiply_lattice_tile(const CpuKernels *kernels, float *out, const Matrix *matrix, size_t tile,
                           const QuantSlab *in, size_t rows);

#endif
