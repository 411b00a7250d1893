/* Hardware counters of energy, and those of the CPU. */
#ifndef BASE_OS_ENERGY_H
#define BASE_OS_ENERGY_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct EnergyCounter {
    /* Microjoules since some time in the past. Any thread may call it, one at a time. */
    bool (*read)(const struct EnergyCounter *counter, uint64_t *microjoules);
    void *handle;       /* for `read`, from a driver */
    uint16_t zone[2];   /* for `read`, of the CPU */
    const char *domain; /* what it covers: "card", "package" or "dram" */
    uint64_t range;     /* at which it starts again from 0; or 0 if it never does */
    double min_seconds; /* of a measurement, so that the counter's steps are under a tenth of it */
} EnergyCounter;

/* The CPU's packages, with their integrated GPUs, and their memory where that has a counter. None
 * overlaps another. Returns how many it wrote; with 0, `problem` has cause and remedy. */
size_t cpu_energy_counters(EnergyCounter *counters, size_t capacity, Error *problem);

#endif
