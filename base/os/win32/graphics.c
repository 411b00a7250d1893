/* Asks DXGI for the GPUs, and for the share of their memory that Windows grants this process. */
#include "base/os/graphics.h"

#include "base/os/shared_library.h"
#include "base/os/win32/api.h"

#define COBJMACROS
#include <dxgi1_4.h>

static uint64_t budget_left(IDXGIAdapter1 *adapter) {
    IDXGIAdapter3 *newer;
    if (FAILED(IDXGIAdapter1_QueryInterface(adapter, &IID_IDXGIAdapter3, (void **)&newer)))
        return UINT64_MAX;
    /* An integrated GPU's local memory is its share of the system's. */
    DXGI_QUERY_VIDEO_MEMORY_INFO memory;
    HRESULT result =
        IDXGIAdapter3_QueryVideoMemoryInfo(newer, 0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &memory);
    IDXGIAdapter3_Release(newer);
    if (FAILED(result))
        return UINT64_MAX;
    return memory.Budget > memory.CurrentUsage ? memory.Budget - memory.CurrentUsage : 0;
}

/* Counts the vendor's adapters, and lowers `budget`, if given, to that of each with the id. */
static size_t survey(PciVendor vendor, uint32_t device_id, uint64_t *budget) {
    void *library = shared_library_open("dxgi.dll");
    __typeof__(&CreateDXGIFactory1) create;
    IDXGIFactory1 *factory;
    if (!library || !shared_library_find(library, "CreateDXGIFactory1", (void *)&create) ||
        FAILED(create(&IID_IDXGIFactory1, (void **)&factory)))
        return 0;
    size_t count = 0;
    IDXGIAdapter1 *adapter;
    for (UINT i = 0; SUCCEEDED(IDXGIFactory1_EnumAdapters1(factory, i, &adapter)); i++) {
        DXGI_ADAPTER_DESC1 is;
        if (SUCCEEDED(IDXGIAdapter1_GetDesc1(adapter, &is)) && is.VendorId == (UINT)vendor) {
            count++;
            uint64_t left = budget && is.DeviceId == device_id ? budget_left(adapter) : UINT64_MAX;
            if (budget && left < *budget)
                *budget = left;
        }
        IDXGIAdapter1_Release(adapter);
    }
    IDXGIFactory1_Release(factory);
    return count;
}

GraphicsAdapters graphics_adapters(PciVendor vendor) {
    return (GraphicsAdapters){.count = survey(vendor, 0, NULL)};
}

uint64_t graphics_budget(PciVendor vendor, uint32_t device_id) {
    uint64_t budget = UINT64_MAX;
    survey(vendor, device_id, &budget);
    return budget;
}

/* DXGI does not list NPUs. */
bool graphics_find_npu(char *name, size_t capacity) {
    if (capacity > 0)
        *name = '\0';
    return false;
}
