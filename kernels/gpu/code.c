/* Embeds the files that rules.mk compiles. */
#include "kernels/gpu/code.h"

#include "base/os/embed.h"

#define CODE(name) ((GpuCode){name, (uintptr_t)name##_end - (uintptr_t)(name)})

EMBED(uint8_t, embedded_ptx, "kernels.ptx");
EMBED(uint8_t, embedded_spirv8, "kernels-8.spv");
EMBED(uint8_t, embedded_spirv16, "kernels-16.spv");

GpuCode gpu_ptx(void) {
    return CODE(embedded_ptx);
}

GpuCode gpu_spirv(unsigned width) {
    return width == 8 ? CODE(embedded_spirv8) : CODE(embedded_spirv16);
}
