/* What the files that work on a matrix unit share. */
#ifndef KERNELS_CPU_UNIT_H
#define KERNELS_CPU_UNIT_H

#include "kernels/cpu/matrix_unit.h"
#include "kernels/cpu/ops.h"

/* A thread's own memory. */
static inline void *unit_scratch(const Cpu *cpu, size_t thread) {
    return (uint8_t *)cpu->unit_scratch + thread * cpu->unit_thread_bytes;
}

/* As parallel_for, with the unit acquired. */
typedef void UnitTask(const void *context, size_t index, void *scratch);
void parallel_on_unit(const Cpu *cpu, size_t count, UnitTask *task, const void *context);

/* What each needs of a thread's scratch. */
size_t unit_products_bytes(const Limits *limits);
size_t unit_attention_bytes(void);

#endif
