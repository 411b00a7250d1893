/* Opens the Level Zero loader, and explains why that fails. */
#include "kernels/gpu/ze/loader.h"

#include <stdio.h>
#include <string.h>

#include "base/os/graphics.h"
#include "base/os/shared_library.h"
#include "base/os/thread.h"
#include "kernels/gpu/ze/ze.h"

ZeFunctions ze;
ZesFunctions zes;
static char start_problem[MAX_GPU_TEXT];

#define explain(...) snprintf(start_problem, sizeof start_problem, __VA_ARGS__)

bool ze_has_hardware(void) {
    return graphics_adapters(PCI_INTEL).count > 0;
}

size_t ze_open_render_nodes(void) {
    GraphicsAdapters intel = graphics_adapters(PCI_INTEL);
    return *intel.denied ? 0 : intel.count;
}

static void explain_refusal(ze_result_t status) {
    GraphicsAdapters intel = graphics_adapters(PCI_INTEL);
    if (*intel.denied || BY_SYSTEM(status == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, false))
        explain("no permission to open %.200s; join its group (usually 'sudo usermod -aG render "
                "$USER') and log in again, or give a container '--device /dev/dri'",
                *intel.denied ? intel.denied : "the render node in /dev/dri");
    else if (intel.count > 0)
        explain("there is an Intel GPU, but no Level Zero driver for it (status 0x%x); "
                "install " ZE_DRIVER_PACKAGE ", in a release that knows the chip",
                (unsigned)status);
    else
        explain("no Intel GPU was found; if there is one, it needs " BY_SYSTEM(
            "the kernel's xe or i915 driver", ZE_DRIVER_PACKAGE));
}

static void start(void) {
    void *library = shared_library_open(BY_SYSTEM("libze_loader.so.1", "ze_loader.dll"));
    if (!library) {
        explain("there is no Level Zero loader (%s); for an Intel GPU, install " BY_SYSTEM(
                    "libze1 and ", "") ZE_DRIVER_PACKAGE,
                shared_library_problem());
        return;
    }
    bool whole = true;
#define RESOLVE(name) whole = whole && shared_library_find(library, "ze" #name, &ze.name);
    ZE_FUNCTIONS(RESOLVE)
    if (!whole) {
        explain(
            "the Level Zero loader is too old (%s); update " BY_SYSTEM("libze1", ZE_DRIVER_PACKAGE),
            shared_library_problem());
        return;
    }
    shared_library_find(library, "zeInitDrivers", &ze.InitDrivers);
    ze_result_t status = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
    if (status != ZE_RESULT_SUCCESS)
        explain_refusal(status);
#define HAS(name) shared_library_find(library, "zes" #name, &zes.name)
    if (!(HAS(Init) && HAS(DriverGet) && HAS(DeviceGet) && HAS(DeviceGetProperties) &&
          HAS(DeviceEnumMemoryModules) && HAS(MemoryGetState) && HAS(DeviceEnumPowerDomains) &&
          HAS(PowerGetProperties) && HAS(PowerGetEnergyCounter)))
        zes.Init = NULL;
}

bool ze_start(char problem[MAX_GPU_TEXT]) {
    static Once once = ONCE_INIT;
    run_once(&once, start);
    memcpy(problem, start_problem, MAX_GPU_TEXT);
    return !*problem;
}
