/* The kernels for AVX2 with AVX-VNNI. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c,avxvnni"
#define VECTOR_BITS 256
#define VNNI_DOT "%{vex%} vpdpbusd"
#define VNNI_WORDS "%{vex%} vpdpwssd"
#include "kernels/x86/matmul_tmpl.h"
#include "kernels/x86/rotated_tmpl.h"

#include "kernels/cpu/float_tmpl.h"

#include "kernels/x86/attention_tmpl.h"

const CpuKernels avx_vnni_kernels = {"avxvnni",
                                     COMMON_KERNELS,
                                     .block_product = block_product,
                                     .words = &WORD_KERNELS,
                                     .exact_rates = {300e9, 300e9},
                                     AVX2_LATTICE_KERNELS};
#endif
