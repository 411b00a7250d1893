/* Stands in for NVIDIA's driver and for NVML, as far as listing cards and reading their energy.
 * NVML knows the two cards only by PCI address. A card's millijoules are in the file "nvml-BUS" of
 * the working folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/gpu/cuda/library.h"

enum { CARDS = 2, AMPERE = 8, ATTRIBUTE_CAPABILITY = 75, NOT_SUPPORTED = 3, NOT_FOUND = 6 };

static const char *const BUS_IDS[CARDS] = {"0000:C1:00.0", "0000:41:00.0"};

int cuDeviceGetCount(int *count) {
    *count = CARDS;
    return 0;
}

int cuDeviceGet(int *device, int index) {
    *device = index;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == ATTRIBUTE_CAPABILITY ? AMPERE : 0;
    return 0;
}

int cuDeviceGetPCIBusId(char *bus_id, int capacity, int device) {
    snprintf(bus_id, (size_t)capacity, "%s", BUS_IDS[device]);
    return 0;
}

/* All other functions do nothing. */
#define cuDeviceGetCount unused_count
#define cuDeviceGet unused_get
#define cuDeviceGetAttribute unused_attribute
#define cuDeviceGetPCIBusId unused_bus_id
#define SUCCEED(name, suffix, ...)                                                                 \
    int cu##name##suffix(void) {                                                                   \
        return 0;                                                                                  \
    }
CUDA_FUNCTIONS(SUCCEED)

int nvmlInit_v2(void) {
    return 0;
}

const char *nvmlErrorString(int status) {
    return "an error";
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, const char **device) {
    *device = BUS_IDS[strcmp(bus_id, BUS_IDS[0]) != 0];
    return strcmp(bus_id, *device) == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(const char *device, unsigned long long *millijoules) {
    char text[32];
    snprintf(text, sizeof text, "nvml-%.2s", strchr(device, ':') + 1);
    FILE *file = fopen(text, "re");
    if (!file)
        return NOT_SUPPORTED;
    *millijoules = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return 0;
}
