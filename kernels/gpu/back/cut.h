/* Cuts a product into work-groups, and launches it. */
#ifndef KERNELS_GPU_BACK_CUT_H
#define KERNELS_GPU_BACK_CUT_H

#include "kernels/gpu/back/ops.h"

/* A work-group multiplies `rows` rows of weights by `tokens` tokens. */
typedef struct {
    KernelId kernel;
    uint32_t threads, rows, tokens;
} Cut;

/* For so many blocks of tokens. Without blocks or parts, nothing is launched. */
void launch_product(Gpu *gpu, ProductArguments *a, Cut cut, uint32_t blocks);

#endif
