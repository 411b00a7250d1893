/* The x86 kernel tables, and the tests of whether CPU and operating system can run them. */
#ifndef KERNELS_X86_X86_H
#define KERNELS_X86_X86_H
#ifdef __x86_64__

#include <cpuid.h>

#include "base/os/machine.h"
#include "kernels/cpu/kernels.h"

extern const CpuKernels avx2_kernels, avx_vnni_kernels, avx512_kernels, avx512_vnni_kernels,
    amx_kernels;
extern const struct MatrixUnit amx_unit;
double spin_amx(size_t rounds);

void expand_lattice_avx2(uint8_t *out, const TileFormat *format, const uint8_t *in);
void multiply_lattice_row_avx2(float *out, const Matrix *matrix, size_t tile, const QuantSlab *in);
#define AVX2_LATTICE_KERNELS                                                                       \
    .expand_lattice = expand_lattice_avx2, .multiply_lattice_row = multiply_lattice_row_avx2
void expand_lattice_avx512(uint8_t *out, const TileFormat *format, const uint8_t *in);

/* Every CPU with AVX2 and FMA has F16C too. */
static inline bool x86_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static inline bool x86_has_avx_vnni(void) {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return x86_has_avx2() && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & bit_AVXVNNI;
}

static inline bool x86_has_avx512(void) {
    return x86_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
}

static inline bool x86_has_avx512_vnni(void) {
    return x86_has_avx512() && __builtin_cpu_supports("avx512vnni");
}

static inline bool x86_has_amx(void) {
    enum { BFLOAT_BIT = 22, INT8_BIT = 25 };
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return x86_has_avx512_vnni() && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
           edx >> BFLOAT_BIT & edx >> INT8_BIT & 1 && machine_enable_amx();
}

#endif
#endif
