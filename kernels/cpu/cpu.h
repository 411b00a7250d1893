/* The CPU back end. Its device memory is the host's, so mapped weights are used in place. */
#ifndef KERNELS_CPU_CPU_H
#define KERNELS_CPU_CPU_H

#include "kernels/backend.h"
#include "kernels/cpu/kernels.h"

typedef struct {
    const CpuKernels *kernels;
    int threads, prompt_threads;
} CpuOptions;

/* The memory that it takes itself. */
size_t cpu_backend_bytes(const Limits *limits);
/* NULL without memory. */
Backend *cpu_backend_open(const CpuOptions *options, const Limits *limits);
/* An estimate of the operations that an answer's rows do with such weights, in the time that a byte
 * takes to read; 0 if the kernels give no rate. */
double cpu_operations_per_byte(const Backend *b, const TileFormat *format);

#endif
