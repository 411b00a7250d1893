/* The kernels for AVX-512 VNNI, without AMX and with it. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#define TARGET "avx2,fma,f16c,avx512f,avx512bw,avx512vl,avx512vnni"
#define VECTOR_BITS 512
#define VNNI_DOT "vpdpbusd"
#define VNNI_WORDS "vpdpwssd"
#include "kernels/x86/matmul_tmpl.h"
#include "kernels/x86/rotated_tmpl.h"

#include "kernels/cpu/float_tmpl.h"

#include "kernels/x86/attention_tmpl.h"

const CpuKernels avx512_vnni_kernels = {"avx512vnni",
                                        COMMON_KERNELS,
                                        PANEL_KERNELS,
                                        .block_product = block_product,
                                        .words = &WORD_KERNELS,
                                        .exact_rates = {450e9, 450e9},
                                        .expand_lattice = expand_lattice_avx512};

const CpuKernels amx_kernels = {
    "amx",
    ROW_KERNELS,
    .multiply_tile = multiply_tile,
    .spin_int8 = spin_amx,
    .words = &WORD_KERNELS,
    .exact_rates = {450e9, 450e9},
    .expand_lattice = expand_lattice_avx512,
    PANEL_KERNELS,
    .matrix_unit = &amx_unit,
};
#endif
