/* Expands lattice blocks with AVX2. */
#include "kernels/x86/x86.h"

#ifdef __x86_64__
#include <immintrin.h>

#define EXPAND_LATTICE __attribute__((target("avx2"))) void expand_lattice_avx2
#define INLINE static inline __attribute__((target("avx2"), always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef uint32_t Words __attribute__((vector_size(32)));

INLINE Words widen_bytes(const uint8_t *bytes) {
    return (Words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
}

#include "kernels/cpu/lattice_tmpl.h"
#endif
