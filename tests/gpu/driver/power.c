/* Power domains. A device has those for which the working folder has a file such as "ze0-card",
 * which holds microjoules. A file without a number cannot be read. */
#include <stdio.h>
#include <unistd.h>

#include "tests/gpu/driver/driver.h"

enum { DOMAIN_GPU = 5 }; /* of a later API */

typedef struct {
    const char *name;
    int domain;
    bool is_on_tile;
} Kind;

/* The widest comes last, so that the first is the wrong guess. */
static const Kind KINDS[] = {
    {"tile", .domain = ZES_POWER_DOMAIN_PACKAGE, .is_on_tile = true},
    {"cores", .domain = DOMAIN_GPU},
    {"unnamed", .domain = ZES_POWER_DOMAIN_UNKNOWN},
    {"package", .domain = ZES_POWER_DOMAIN_PACKAGE},
    {"card", .domain = ZES_POWER_DOMAIN_CARD},
};
enum { KIND_COUNT = sizeof KINDS / sizeof *KINDS };

static struct _zes_pwr_handle_t {
    const Kind *kind;
    char file[32];
} domains[MAX_DEVICES][KIND_COUNT];

ze_result_t power_domains(zes_device_handle_t device, uint32_t *count, zes_pwr_handle_t *out) {
    zes_pwr_handle_t own = domains[device->index];
    uint32_t available = 0;
    for (const Kind *kind = KINDS; kind < KINDS + KIND_COUNT; kind++) {
        own[available].kind = kind;
        snprintf(own[available].file, sizeof own->file, "ze%u-%s", device->index, kind->name);
        available += access(own[available].file, F_OK) == 0;
    }
    for (uint32_t i = wanted(count, available, out); i-- > 0;)
        out[i] = &own[i];
    return OK;
}

static ze_result_t power_properties(zes_pwr_handle_t domain, zes_power_properties_t *out) {
    out->onSubdevice = domain->kind->is_on_tile;
    zes_power_ext_properties_t *more = out->pNext;
    if (more && more->stype == ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES)
        more->domain = (zes_power_domain_t)domain->kind->domain;
    return OK;
}

static ze_result_t energy_counter(zes_pwr_handle_t domain, zes_power_energy_counter_t *out) {
    char text[32] = "";
    FILE *file = must(fopen(domain->file, "re"));
    char *end = fgets(text, sizeof text, file);
    fclose(file);
    out->energy = strtoull(text, &end, 10);
    return end > text ? OK : ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
}

TABLE(zes, Power, power, .pfnGetProperties = power_properties,
      .pfnGetEnergyCounter = energy_counter)
