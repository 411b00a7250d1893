/* Finds the GPUs that a name such as "auto", "cpu", "ze:0,ze:1" or "ze:0+ze:1" stands for. */
#ifndef ENGINE_DEVICE_CHOICE_H
#define ENGINE_DEVICE_CHOICE_H

#include "base/error.h"
#include "base/os/energy.h"
#include "engine/public.h"
#include "kernels/gpu/driver.h"

enum { VENDORS = 2, MAX_GPUS = 32, MAX_DEVICE_NAME = 16 };

typedef struct {
    const char *prefix; /* of its devices' names */
    const GpuApi *api;
    bool (*has_hardware)(void); /* with or without a driver */
    bool (*energy_counter)(uint32_t index, EnergyCounter *counter, Error *problem);
} Vendor;

extern const Vendor GPU_VENDORS[VENDORS];

typedef struct {
    char name[MAX_DEVICE_NAME]; /* "ze:0" */
    GpuDevice info;             /* an integrated one's memory is no more than the system has free */
} Gpu;

/* No GPUs means the CPU. */
typedef struct {
    bool is_automatic; /* then they are candidates, best first; otherwise all are wanted */
    bool is_split;     /* they are joined by '+': the model is split even if it fits one */
    Gpu gpus[MAX_GPUS];
    size_t count;
    Error passed_over; /* why "auto" cannot take a GPU that the machine has; or empty */
} DeviceChoice;

/* Writes up to MAX_GPUS, usable or not. If any is missing, `problem` says why. */
size_t vendor_list(const Vendor *vendor, Gpu *gpus, char problem[MAX_GPU_TEXT]);

/* NULL stands for EXTRACT_DEVICE, and then for "auto". A device that is named must be usable. */
bool device_choose(const char *name, DeviceChoice *choice, Error *error);

/* Whether "auto" leaves it alone, as it is unlikely to beat the CPU beside it. */
bool gpu_is_too_small(const Gpu *gpu);
/* Tells the caller's `activity`, if there is one. */
void gpu_announce(const Gpu *gpu, const char *doing, const ExtractModelOptions *options);

/* Loads the kernels, by way of the cache folder unless that is NULL. */
Driver *gpu_open(const Gpu *gpu, const char *cache_dir, Error *error);

#endif
