/* The kernels for AVX2. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c"
#define VECTOR_BITS 256
#include "kernels/x86/block_tmpl.h"
#include "kernels/x86/matmul_tmpl.h"
#include "kernels/x86/narrow_tmpl.h"

#include "kernels/cpu/float_tmpl.h"

#include "kernels/x86/attention_tmpl.h"

const CpuKernels avx2_kernels = {"avx2",
                                 COMMON_KERNELS,
                                 NARROW_KERNELS,
                                 .block_product = block_product,
                                 .words = &WORD_KERNELS,
                                 .exact_rates = {230e9, 110e9},
                                 AVX2_LATTICE_KERNELS};
#endif
