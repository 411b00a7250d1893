/* Matrix products over blocks of rows, for dense layers and experts alike. */
#ifndef KERNELS_CPU_MATMUL_H
#define KERNELS_CPU_MATMUL_H

#include "kernels/cpu/ops.h"

/* How a matrix unit rounds both sides. Bytes are those of QuantBlocks and Panels. */
typedef enum { CODING_BYTES, CODING_BFLOATS } Coding;

typedef struct {
    const float *in;
    const QuantSlab *in_slabs; /* [rows][slabs]: `in`, quantised already; may be NULL */
    const uint32_t *in_rows,
        *out_rows;      /* which row of each the blocks' rows are; NULL for the same */
    size_t block_count; /* in Cpu.blocks */
    size_t unit_rows;   /* the first rows, which are in no block: the matrix unit takes them */
    Coding unit_coding;

    Projection projections[MAX_PROJECTIONS];
    size_t projection_count;
    const Matrix *gate; /* if set, the one projection is multiplied by its activation */
    Activation activation;
    const BlockProduct *by_blocks; /* for the blocks that widen */
    bool refine;                   /* also multiply the residual of the input's quantisation */
    bool narrows;                  /* it goes through quantize_narrow and multiply_narrow */
    bool add;                      /* to what `out` holds */
} Product;

static inline size_t row_at(const uint32_t *rows, size_t index) {
    return rows ? rows[index] : index;
}

/* Cuts the rows into blocks, after the `count` in Cpu.blocks, and returns the total. */
size_t add_row_blocks(Cpu *cpu, size_t count, RowBlock rows);

void run_product(Cpu *cpu, const Product *product);

/* unit_products.c */
void run_unit_product(Cpu *cpu, const Product *product);

#endif
