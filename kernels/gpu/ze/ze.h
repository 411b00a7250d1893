/* Intel GPUs, through the oneAPI Level Zero loader, which is opened at run time. */
#ifndef KERNELS_GPU_ZE_ZE_H
#define KERNELS_GPU_ZE_ZE_H

#include "base/os/energy.h"
#include "kernels/gpu/driver.h"

extern const GpuApi ze_api;

/* Whether the machine has an Intel GPU at all, with or without a driver. Opens no library. */
bool ze_has_hardware(void);
/* The widest counter of a device that was listed. False with the cause and its remedy. */
bool ze_energy_counter(uint32_t index, EnergyCounter *counter, Error *problem);
/* Starts the drivers of NPUs too, and writes the name of the first NPU. False if there is none. */
bool ze_find_npu(char name[MAX_GPU_NAME]);

#endif
