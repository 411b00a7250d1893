/* Has the driver compile the kernels, and keeps the result for the next start. */
#ifndef KERNELS_GPU_ZE_MODULE_H
#define KERNELS_GPU_ZE_MODULE_H

#include "kernels/gpu/ze/devices.h"

/* `folder` may be NULL. A kept file that is damaged, or that the driver refuses, is replaced. On
 * failure, fails `d` and returns NULL. */
ze_module_handle_t ze_module_load(Driver *d, ze_context_handle_t context, const ZeDevice *device,
                                  const char *folder);
/* All zeros if the driver does not say. */
ze_kernel_properties_t ze_kernel_properties(ze_module_handle_t module, KernelId id);

#endif
