/* Stands in for ze_loader.dll and for dxgi.dll, with one Arc card of 16 GiB. It can be listed, and
 * runs nothing. TEST_BUDGET_MIB is its budget, of which 512 MiB are in use. */
#include "base/os/win32/api.h"

#define CONST_VTABLE
#include <dxgi1_4.h>
#include <level_zero/ze_api.h>

enum { INTEL = 0x8086, ARC = 0xE20B, UHD = 0x4680 };

static const uint64_t MIB = 1 << 20;

ze_result_t zeInit(ze_init_flags_t flags) {
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *is) {
    *is = (ze_device_properties_t){
        .type = ZE_DEVICE_TYPE_GPU, .vendorId = INTEL, .deviceId = ARC, .name = "Arc"};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                        ze_device_memory_properties_t *memory) {
    *count = 1;
    memory->totalSize = 16384 * MIB;
    return ZE_RESULT_SUCCESS;
}

/* Every other function of the loader. */
ze_result_t succeed(void) {
    return ZE_RESULT_SUCCESS;
}

static HRESULT WINAPI query_interface(IDXGIAdapter3 *adapter, REFIID id, void **found) {
    *found = adapter;
    return IsEqualIID(id, &IID_IDXGIAdapter3) ? S_OK : E_NOINTERFACE;
}

static ULONG WINAPI release_adapter(IDXGIAdapter3 *adapter) {
    return 1;
}

/* The first is an integrated GPU without a budget, which Level Zero does not list. */
static IDXGIAdapter3 adapters[2];

static HRESULT WINAPI describe(IDXGIAdapter3 *adapter, DXGI_ADAPTER_DESC1 *is) {
    *is = (DXGI_ADAPTER_DESC1){.VendorId = INTEL, .DeviceId = adapter == adapters ? UHD : ARC};
    return S_OK;
}

static HRESULT WINAPI query_memory(IDXGIAdapter3 *adapter, UINT node,
                                   DXGI_MEMORY_SEGMENT_GROUP group,
                                   DXGI_QUERY_VIDEO_MEMORY_INFO *memory) {
    char budget[16] = "";
    if (adapter != adapters && group == DXGI_MEMORY_SEGMENT_GROUP_LOCAL)
        GetEnvironmentVariableA("TEST_BUDGET_MIB", budget, sizeof budget);
    *memory = (DXGI_QUERY_VIDEO_MEMORY_INFO){.Budget = strtoul(budget, NULL, 10) * MIB,
                                             .CurrentUsage = 512 * MIB};
    return S_OK;
}

static HRESULT WINAPI list_adapters(IDXGIFactory1 *factory, UINT index, IDXGIAdapter1 **adapter) {
    static const IDXGIAdapter3Vtbl CALLS = {.QueryInterface = query_interface,
                                            .Release = release_adapter,
                                            .GetDesc1 = describe,
                                            .QueryVideoMemoryInfo = query_memory};
    if (index >= ARRAYSIZE(adapters))
        return DXGI_ERROR_NOT_FOUND;
    adapters[index].lpVtbl = &CALLS;
    *adapter = (IDXGIAdapter1 *)&adapters[index];
    return S_OK;
}

static ULONG WINAPI release_factory(IDXGIFactory1 *factory) {
    return 1;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID id, void **found) {
    static const IDXGIFactory1Vtbl CALLS = {.Release = release_factory,
                                            .EnumAdapters1 = list_adapters};
    static IDXGIFactory1 factory = {&CALLS};
    *found = &factory;
    return S_OK;
}
