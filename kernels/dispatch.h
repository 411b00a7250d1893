/* Chooses the CPU kernels of an instruction set at run time. */
#ifndef KERNELS_DISPATCH_H
#define KERNELS_DISPATCH_H

#include "kernels/cpu/kernels.h"

/* Every table of this build, fastest last; past the end, NULL. */
const CpuKernels *cpu_kernels_at(size_t index);
/* The named table, or with NULL the fastest. NULL if this CPU cannot run it or there is none. */
const CpuKernels *cpu_kernels(const char *name);

#endif
