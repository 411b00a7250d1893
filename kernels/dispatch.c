/* Chooses the kernels that this CPU can run. */
#include "kernels/dispatch.h"

#include <string.h>

#include "base/os/machine.h"
#include "kernels/arm/arm.h"
#include "kernels/x86/x86.h"

static bool always(void) {
    return true;
}

static const struct {
    const CpuKernels *kernels;
    bool (*supported)(void);
} TABLES[] = {
    {&reference_kernels, always},
#ifdef __x86_64__
    {&avx2_kernels, x86_has_avx2},     {&avx_vnni_kernels, x86_has_avx_vnni},
    {&avx512_kernels, x86_has_avx512}, {&avx512_vnni_kernels, x86_has_avx512_vnni},
    {&amx_kernels, x86_has_amx},
#elif defined(__aarch64__)
    {&dotprod_kernels, machine_has_dotprod},
    {&i8mm_kernels, machine_has_i8mm},
#endif
};

const CpuKernels *cpu_kernels_at(size_t index) {
    return index < sizeof TABLES / sizeof *TABLES ? TABLES[index].kernels : NULL;
}

const CpuKernels *cpu_kernels(const char *name) {
    const CpuKernels *chosen = NULL;
    for (size_t i = 0; i < sizeof TABLES / sizeof *TABLES; i++)
        if (TABLES[i].supported() && (!name || strcmp(name, TABLES[i].kernels->name) == 0))
            chosen = TABLES[i].kernels;
    return chosen;
}
