/* AMX's instructions. In assembly, because GCC 12's intrinsics do not tell it that they touch
 * memory. */
#ifndef KERNELS_X86_AMX_TILE_H
#define KERNELS_X86_AMX_TILE_H

#define TILE_CONFIGURE(config) __asm__ volatile("ldtilecfg %0" : : "m"(config))
#define TILE_RELEASE() __asm__ volatile("tilerelease" : :)
#define TILE_ZERO(t) __asm__ volatile("tilezero %%tmm" #t : :)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a template must be a bare string. */
#define TILE_MOVE(code, at, step) __asm__ volatile(code : : "r"(at), "r"((size_t)(step)) : "memory")
#define TILE_LOAD(t, from, stride) TILE_MOVE("tileloadd (%0,%1), %%tmm" #t, from, stride)
/* For what is read once, and should not displace other data from the L1 cache. */
#define TILE_STREAM(t, from, stride) TILE_MOVE("tileloaddt1 (%0,%1), %%tmm" #t, from, stride)
#define TILE_STORE(t, to, stride) TILE_MOVE("tilestored %%tmm" #t ", (%0,%1)", to, stride)
/* Signed bytes times unsigned ones. */
#define TILE_DOT(sums, in, codes)                                                                  \
    __asm__ volatile("tdpbsud %%tmm" #codes ", %%tmm" #in ", %%tmm" #sums : :)
#define TILE_DOT_BFLOATS(sums, in, weights)                                                        \
    __asm__ volatile("tdpbf16ps %%tmm" #weights ", %%tmm" #in ", %%tmm" #sums : :)

#endif
