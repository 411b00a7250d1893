/* An NVIDIA card's energy counter. */
#ifndef KERNELS_GPU_CUDA_ENERGY_H
#define KERNELS_GPU_CUDA_ENERGY_H

#include "base/os/energy.h"

/* Of a device that was listed. False with the cause and its remedy. */
bool cuda_energy_counter(uint32_t index, EnergyCounter *counter, Error *problem);

#endif
