/* The CPU's counters are not read on Windows. */
#include "base/os/energy.h"

size_t cpu_energy_counters(EnergyCounter *counters, size_t capacity, Error *problem) {
    (void)counters, (void)capacity;
    error_set(problem, "its counters are read only under Linux");
    return 0;
}
