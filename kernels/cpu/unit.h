/* What the files that work on a matrix unit share. */
#ifndef KERNELS_CPU_UNIT_H
#define KERNELS_CPU_UNIT_H

#include "kernels/cpu/matrix_unit.h"
#include "kernels/cpu/ops.h"

/* A thread's own memory. */
static inline void *unit_scratch(const Cpu *cpu, size_t thread) {
    return (uint8_t *)cpu->unit_scratch + thread * cpu->unit_thread_bytes;
}

/* What each needs of a thread's scratch. */
size_t unit_products_bytes(void);
size_t unit_attention_bytes(void);

#endif
