/* Reads an Intel GPU's energy from Level Zero's system management. */
#include "kernels/gpu/ze/devices.h"
#include "kernels/gpu/ze/ze.h"

/* The specification calls the counter monotonic, but for Battlemage the driver hands on a 32-bit
 * register with 14 bits of fraction. */
static const uint64_t RANGE = ((uint64_t)1 << 18) * 1000000;

static ze_result_t read_counter(zes_pwr_handle_t domain, uint64_t *microjoules) {
    zes_power_energy_counter_t now = {0};
    ze_result_t status = zes.PowerGetEnergyCounter(domain, &now);
    *microjoules = now.energy;
    return status;
}

static bool read_energy(const EnergyCounter *counter, uint64_t *microjoules) {
    return ze_ok(read_counter(counter->handle, microjoules));
}

/* Domains nest: the card holds the package, which holds the tiles. Those of the cores or the memory
 * alone do not stand for the GPU. An old driver has one domain, the package, and does not say so.
 */
typedef enum { PART, PACKAGE, CARD } Extent;

static Extent extent_of(zes_pwr_handle_t domain) {
    zes_power_ext_properties_t more = {.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
    zes_power_properties_t is = {.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
    if (!ze_ok(zes.PowerGetProperties(domain, &is)) || is.onSubdevice)
        return PART;
    if (more.domain == ZES_POWER_DOMAIN_CARD)
        return CARD;
    return more.domain == ZES_POWER_DOMAIN_PACKAGE || more.domain == ZES_POWER_DOMAIN_UNKNOWN
               ? PACKAGE
               : PART;
}

bool ze_energy_counter(uint32_t index, EnergyCounter *counter, Error *problem) {
    ZeDevice device;
    zes_device_handle_t managed = ze_find(index, &device) ? ze_find_managed(device.handle) : NULL;
    if (!managed)
        return fail(problem, "Level Zero's system management does not list it; update " BY_SYSTEM(
                                 "libze1 and libze-intel-gpu1", ZE_DRIVER_PACKAGE));
    zes_pwr_handle_t domains[MAX_LISTED];
    uint32_t count;
    if (!ENUMERATE(count, zes.DeviceEnumPowerDomains(managed, &count, domains)))
        count = 0;
    /* Alchemist's telemetry counts whole joules. */
    *counter = (EnergyCounter){.read = read_energy, .range = RANGE, .min_seconds = 0.25};
    Extent widest = PART;
    ze_result_t refusal = ZE_RESULT_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        Extent extent = extent_of(domains[i]);
        if (extent <= widest)
            continue;
        ze_result_t status = read_counter(domains[i], &(uint64_t){0});
        if (ze_ok(status)) {
            widest = extent;
            counter->handle = domains[i];
            counter->domain = extent == CARD ? "card" : "package";
        } else {
            refusal = status;
        }
    }
    if (widest != PART)
        return true;
    if (ze_ok(refusal))
        return fail(problem, "its driver has no energy counter for it; update " BY_SYSTEM(
                                 "Linux and libze-intel-gpu1", ZE_DRIVER_PACKAGE));
    return fail(problem,
                "its driver refuses to read the energy counter (status 0x%x); " BY_SYSTEM(
                    "the card's telemetry may need root", "try as an administrator"),
                (unsigned)refusal);
}
