/* The kernel tables for 64-bit Arm. */
#ifndef KERNELS_ARM_ARM_H
#define KERNELS_ARM_ARM_H

#include "kernels/cpu/kernels.h"

extern const CpuKernels dotprod_kernels, i8mm_kernels;

#endif
