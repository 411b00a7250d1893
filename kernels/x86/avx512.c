/* The kernels for AVX-512 without VNNI. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c,avx512f,avx512bw,avx512vl"
#define VECTOR_BITS 512
#include "kernels/x86/block_tmpl.h"
#include "kernels/x86/matmul_tmpl.h"
#include "kernels/x86/narrow_tmpl.h"

#include "kernels/cpu/float_tmpl.h"

#include "kernels/x86/attention_tmpl.h"

const CpuKernels avx512_kernels = {"avx512",
                                   COMMON_KERNELS,
                                   NARROW_KERNELS,
                                   .block_product = block_product,
                                   .words = &WORD_KERNELS,
                                   .exact_rates = {400e9, 200e9},
                                   .expand_lattice = expand_lattice_avx512};
#endif
