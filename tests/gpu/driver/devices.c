/* The devices that ZE_TEST_DEVICES lists, their properties, and contexts. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernels/gpu/ze/extensions.h"
#include "tests/gpu/driver/driver.h"

static const size_t TOTAL_BYTES = (size_t)16 << 30;

static const Chip CHIPS[] = {
    {"bmg", 0xe211, 16, 20, .has_xmx = true},
    {"dg2", 0x56a0, 8, 32, .has_xmx = true},
    {"lnl", 0x64a0, 16, 8, .has_xmx = true, .is_integrated = true},
    {"mtl", 0x7d55, 8, 8, .is_integrated = true},
    {"uhd", 0x4680, 8, 2, .is_integrated = true},
    {"npu", 0x643e, 8, 1, .is_integrated = true, .is_npu = true},
};

static struct _ze_driver_handle_t { char unused; } the_driver;
static struct _ze_device_handle_t devices[MAX_DEVICES];
static uint32_t device_count;

/* The last number of ZE_TEST_MEMORY holds for all further devices. */
size_t free_bytes(ze_device_handle_t device) {
    const char *list = getenv("ZE_TEST_MEMORY");
    for (unsigned i = 0; list && i < device->index && strchr(list, ','); i++)
        list = strchr(list, ',') + 1;
    return (list && *list ? strtoull(list, NULL, 10) : (size_t)12 << 30) - device->used;
}

static size_t reported_free(ze_device_handle_t device) {
    return setting("ZE_TEST_REPORTED", free_bytes(device));
}

size_t largest_allocation(void) {
    return setting("ZE_TEST_LARGEST", ((size_t)4 << 30) - 4096);
}

/* An NPU has a driver of its own: a copy of this library under the name of Intel's. */
static bool is_npu_driver(void) {
    Dl_info own;
    return dladdr(CHIPS, &own) && strstr(own.dli_fname, "libze_intel_npu");
}

static ze_result_t init(ze_init_flags_t flags) {
    if (flags && !(flags & (is_npu_driver() ? ZE_INIT_FLAG_VPU_ONLY : ZE_INIT_FLAG_GPU_ONLY)))
        return ZE_RESULT_ERROR_UNINITIALIZED;
    const char *names = getenv("ZE_TEST_DEVICES");
    device_count = 0;
    for (const char *at = names ? names : "bmg"; at && device_count < MAX_DEVICES;) {
        for (const Chip *chip = CHIPS; chip < CHIPS + sizeof CHIPS / sizeof *CHIPS; chip++)
            if (strncmp(at, chip->name, strlen(chip->name)) == 0 &&
                chip->is_npu == is_npu_driver()) {
                devices[device_count].chip = chip;
                devices[device_count].index = device_count;
                device_count++;
            }
        at = strchr(at, ',');
        at = at ? at + 1 : NULL;
    }
    return device_count > 0 ? OK : ZE_RESULT_ERROR_UNINITIALIZED;
}

/* A real driver waits for its GPU as it is unloaded. */
__attribute__((destructor)) static void unload(void) {
    for (uint32_t i = 0; i < device_count; i++)
        if (devices[i].is_hung) {
            sleep(60);
            complain("the program waited for a hung device as it ended");
        }
}

uint32_t wanted(uint32_t *count, uint32_t available, const void *out) {
    bool asks_count = *count == 0 || !out;
    *count = asks_count || *count > available ? available : *count;
    return asks_count ? 0 : *count;
}

static ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *out) {
    if (wanted(count, 1, out))
        *out = &the_driver;
    return OK;
}

static ze_result_t init_drivers(uint32_t *count, ze_driver_handle_t *out,
                                const DriverTypes *types) {
    require(types->type == DRIVER_TYPES, "zeInitDrivers got another structure");
    ze_result_t status = init(types->flags);
    return status == OK ? driver_get(count, out) : status;
}

static ze_result_t api_version(ze_driver_handle_t driver, ze_api_version_t *out) {
    *out = ZE_API_VERSION_1_4;
    return OK;
}

static ze_result_t driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *out) {
    out->driverVersion = driver_version();
    return OK;
}

static ze_result_t driver_extensions(ze_driver_handle_t driver, uint32_t *count,
                                     ze_driver_extension_properties_t *out) {
    *count = 0;
    return OK;
}

/* Before 24.31, Intel's driver leaves a count that is too high. */
static ze_result_t device_get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
    require(*count <= device_count || !getenv("ZE_TEST_OLD"), "an old driver got too high a count");
    for (uint32_t i = wanted(count, device_count, out); i-- > 0;)
        out[i] = &devices[i];
    return OK;
}

static ze_result_t device_properties(ze_device_handle_t device, ze_device_properties_t *out) {
    const Chip *chip = device->chip;
    *out = (ze_device_properties_t){
        .stype = out->stype,
        .pNext = out->pNext,
        .type = chip->is_npu ? ZE_DEVICE_TYPE_VPU : ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = chip->id,
        .flags = chip->is_integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
        .maxMemAllocSize = largest_allocation(),
        .numSlices = 2,
        .numSubslicesPerSlice = chip->cores / 2,
        .uuid = {{1, (uint8_t)device->index}},
    };
    snprintf(out->name, sizeof out->name, "test driver as %s", chip->name);
    UsableMemory *usable = out->pNext;
    if (usable && usable->type == USABLE_MEMORY_QUERY && !getenv("ZE_TEST_OLD"))
        usable->bytes = reported_free(device);
    return OK;
}

static ze_result_t compute_properties(ze_device_handle_t device,
                                      ze_device_compute_properties_t *out) {
    *out = (ze_device_compute_properties_t){.stype = out->stype,
                                            .pNext = out->pNext,
                                            .maxTotalGroupSize = 1024,
                                            .maxSharedLocalMemory = 65536};
    for (uint32_t width = 32; width >= device->chip->width; width /= 2)
        out->subGroupSizes[out->numSubGroupSizes++] = width;
    return OK;
}

static ze_result_t module_properties(ze_device_handle_t device,
                                     ze_device_module_properties_t *out) {
    out->flags = ZE_DEVICE_MODULE_FLAG_FP16;
    DotProducts *dots = out->pNext;
    if (dots && dots->type == DOT_PRODUCT_QUERY && !getenv("ZE_TEST_OLD"))
        dots->flags = device->chip->has_xmx ? HAS_DPAS | 1 : 1;
    return OK;
}

static ze_result_t memory_properties(ze_device_handle_t device, uint32_t *count,
                                     ze_device_memory_properties_t *out) {
    if (wanted(count, 1, out))
        out->totalSize = TOTAL_BYTES;
    return OK;
}

/* The copy engine comes first, so that group 0 is the wrong guess. */
static ze_result_t queue_groups(ze_device_handle_t device, uint32_t *count,
                                ze_command_queue_group_properties_t *out) {
    for (uint32_t i = wanted(count, 2, out); i-- > 0;) {
        out[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                       (i == 1 ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
        out[i].numQueues = 1;
    }
    return OK;
}

static ze_result_t context_create(ze_driver_handle_t driver, const ze_context_desc_t *description,
                                  ze_context_handle_t *out) {
    NEW(*out);
    return OK;
}

void adopt(ze_context_handle_t context, ze_device_handle_t device) {
    require(!context->device || context->device == device, "a context serves one device here");
    context->device = device;
    context->objects++;
}

static ze_result_t context_destroy(ze_context_handle_t context) {
    require(context->objects == 0, "a context was destroyed before all that was made in it");
    free(context);
    return OK;
}

static ze_result_t make_resident(ze_context_handle_t context, ze_device_handle_t device,
                                 void *memory, size_t size) {
    require(is_allocated(device, memory, size), "unknown memory was made resident");
    return fault("resident", device) ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : OK;
}

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *table) {
    table->pfnInit = init;
    if (version >= ZE_MAKE_VERSION(1, 10))
        ((void (**)(void))table)[1] = (void (*)(void))init_drivers;
    return OK;
}

TABLE(ze, Driver, driver, .pfnGet = driver_get, .pfnGetApiVersion = api_version,
      .pfnGetProperties = driver_properties, .pfnGetExtensionProperties = driver_extensions)
TABLE(ze, Device, device, .pfnGet = device_get, .pfnGetProperties = device_properties,
      .pfnGetComputeProperties = compute_properties, .pfnGetModuleProperties = module_properties,
      .pfnGetMemoryProperties = memory_properties,
      .pfnGetCommandQueueGroupProperties = queue_groups)
TABLE(ze, Context, context, .pfnCreate = context_create, .pfnDestroy = context_destroy,
      .pfnMakeMemoryResident = make_resident)

/* System management, whose handles are the same here. */

static ze_result_t sysman_init(uint32_t flags) {
    return setting_is("ZE_TEST_OLD", "no-sysman") ? ZE_RESULT_ERROR_UNINITIALIZED : OK;
}

static ze_result_t sysman_properties(zes_device_handle_t device, zes_device_properties_t *out) {
    out->core.pNext = NULL;
    return device_properties(device, &out->core);
}

static ze_result_t memory_modules(zes_device_handle_t device, uint32_t *count,
                                  zes_mem_handle_t *out) {
    if (wanted(count, 1, out))
        *out = (zes_mem_handle_t)device;
    return OK;
}

static ze_result_t memory_state(zes_mem_handle_t memory, zes_mem_state_t *out) {
    out->size = TOTAL_BYTES;
    out->free = reported_free((ze_device_handle_t)memory);
    return OK;
}

/* API 1.5 added three functions to tables that our headers may know only in their shorter form. */
#define SLOT(index, function)                                                                      \
    if (version >= ZE_MAKE_VERSION(1, 5))                                                          \
    ((void (**)(void))table)[index] = (void (*)(void))(function)

ze_result_t sysman_global(ze_api_version_t version,
                          void *table) __asm__("zesGetGlobalProcAddrTable");
ze_result_t sysman_global(ze_api_version_t version, void *table) {
    SLOT(0, sysman_init);
    return OK;
}

ze_result_t zesGetDriverProcAddrTable(ze_api_version_t version, zes_driver_dditable_t *table) {
    SLOT(2, driver_get);
    return OK;
}

ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t version, zes_device_dditable_t *table) {
    table->pfnGetProperties = sysman_properties;
    table->pfnEnumMemoryModules = memory_modules;
    table->pfnEnumPowerDomains = power_domains;
    SLOT(29, device_get);
    return OK;
}

TABLE(zes, Memory, memory, .pfnGetState = memory_state)
