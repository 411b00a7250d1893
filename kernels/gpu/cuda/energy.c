/* Reads NVML, which comes with NVIDIA's driver and is opened at run time. */
#include "kernels/gpu/cuda/energy.h"

#include "base/os/shared_library.h"
#include "base/os/system.h"
#include "base/os/thread.h"
#include "kernels/gpu/cuda/library.h"

#define LIBRARY BY_SYSTEM("libnvidia-ml.so.1", "nvml.dll")

enum { NVML_NOT_SUPPORTED = 3 };

static struct {
    int (*init)(void);
    const char *(*status_name)(int status);
    int (*device_at)(const char *bus_id, void **device);
    int (*energy)(void *device, unsigned long long *millijoules);
} nvml;
static Error load_problem;

static void load(void) {
    void *library = shared_library_open(LIBRARY);
#define HAS(name, member) shared_library_find(library, "nvml" name, (void *)&nvml.member)
    if (!(library && HAS("Init_v2", init) && HAS("ErrorString", status_name) &&
          HAS("DeviceGetHandleByPciBusId_v2", device_at) &&
          HAS("DeviceGetTotalEnergyConsumption", energy))) {
        error_set(&load_problem, "there is no usable " LIBRARY "; install the part of NVIDIA's "
                                 "driver that has nvidia-smi");
        return;
    }
    int status = nvml.init();
    if (status != 0)
        error_set(&load_problem, "NVML does not start (%s); see 'nvidia-smi'",
                  nvml.status_name(status));
}

static bool read_energy(const EnergyCounter *counter, uint64_t *microjoules) {
    unsigned long long millijoules = 0;
    int status = nvml.energy(counter->handle, &millijoules);
    *microjoules = millijoules * 1000;
    return status == 0;
}

/* NVML has its own order of the cards, and ignores CUDA_VISIBLE_DEVICES. The PCI address is the
 * same in both. The counter moves up to 0.1 s apart. */
bool cuda_energy_counter(uint32_t index, EnergyCounter *counter, Error *problem) {
    static Once once = ONCE_INIT;
    run_once(&once, load);
    if (*load_problem.message)
        return fail(problem, "%s", load_problem.message);
    int device = 0;
    char bus_id[32] = "";
    if (cu.DeviceGet(&device, (int)index) != 0 ||
        cu.DeviceGetPCIBusId(bus_id, sizeof bus_id, device) != 0)
        return fail(problem, "CUDA does not tell its PCI address; see 'nvidia-smi'");
    *counter = (EnergyCounter){.read = read_energy, .domain = "card", .min_seconds = 1};
    int status = nvml.device_at(bus_id, &counter->handle);
    status = status ? status : nvml.energy(counter->handle, &(unsigned long long){0});
    if (status == NVML_NOT_SUPPORTED)
        return fail(problem, "NVML has no energy counter for this card; use a meter at the wall");
    return status == 0 || fail(problem, "NVML cannot read the card at %s (%s); see 'nvidia-smi'",
                               bus_id, nvml.status_name(status));
}
