/* Opens the Level Zero loader, and explains why that fails. */
#include "kernels/gpu/ze/loader.h"

#include <stdio.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/os/path.h"
#include "base/os/shared_library.h"
#include "base/os/thread.h"
#include "kernels/gpu/ze/ze.h"

ZeFunctions ze;
ZesFunctions zes;
static char start_problem[MAX_GPU_TEXT];

#define explain(...) snprintf(start_problem, sizeof start_problem, __VA_ARGS__)

static bool is_intel_render_node(const char *node) {
    char path[MAX_GPU_TEXT];
    snprintf(path, sizeof path, "%s/sys/class/drm/%s/device/vendor", machine_system_root(), node);
    int file = wildcard_matches("renderD*", node, false) ? file_open(path, OPEN_READ) : -1;
    char vendor[16] = "";
    bool is_read = file >= 0 && file_read_at(file, vendor, sizeof vendor - 1, 0) > 0;
    file_close(file);
    return is_read && strcmp(vendor, "0x8086\n") == 0;
}

/* Counts Intel's render nodes, and names one that the user may not open. */
static size_t find_render_nodes(char denied[MAX_GPU_NAME]) {
    const char *root = machine_system_root();
    char path[MAX_GPU_TEXT];
    snprintf(path, sizeof path, "%s/sys/class/drm", root);
    Arena arena = {0};
    FolderList nodes;
    folder_list(&arena, path, &nodes);
    size_t count = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        if (!is_intel_render_node(nodes.names[i]))
            continue;
        snprintf(path, sizeof path, "%s/dev/dri/%s", root, nodes.names[i]);
        if (!path_is_read_writable(path))
            snprintf(denied, MAX_GPU_NAME, "%.200s", path + strlen(root));
        count++;
    }
    arena_free(&arena);
    return count;
}

bool ze_has_hardware(void) {
    char denied[MAX_GPU_NAME];
    return find_render_nodes(denied) > 0;
}

size_t ze_open_render_nodes(void) {
    char denied[MAX_GPU_NAME] = "";
    size_t nodes = find_render_nodes(denied);
    return *denied ? 0 : nodes;
}

static void explain_refusal(ze_result_t status) {
    char denied[MAX_GPU_NAME] = "";
    size_t nodes = find_render_nodes(denied);
    if (*denied || status == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
        explain("no permission to open %s; join its group (usually 'sudo usermod -aG render "
                "$USER') and log in again, or give a container '--device /dev/dri'",
                *denied ? denied : "the render node in /dev/dri");
    else if (nodes > 0)
        explain("there is an Intel GPU, but no Level Zero driver for it (status 0x%x); "
                "install " ZE_DRIVER_PACKAGE ", in a release that knows the chip",
                (unsigned)status);
    else
        explain("no Intel GPU was found; if there is one, it needs the kernel's xe or i915 driver");
}

static void start(void) {
    void *library = shared_library_open("libze_loader.so.1");
    if (!library) {
        explain("there is no Level Zero loader (%s); for an Intel GPU, install libze1 "
                "and " ZE_DRIVER_PACKAGE,
                shared_library_problem());
        return;
    }
    bool whole = true;
#define RESOLVE(name) whole = whole && shared_library_find(library, "ze" #name, &ze.name);
    ZE_FUNCTIONS(RESOLVE)
    if (!whole) {
        explain("the Level Zero loader is too old (%s); update libze1", shared_library_problem());
        return;
    }
    ze_result_t status = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
    if (status != ZE_RESULT_SUCCESS)
        explain_refusal(status);
#define HAS(name) shared_library_find(library, "zes" #name, &zes.name)
    if (!(HAS(Init) && HAS(DriverGet) && HAS(DeviceGet) && HAS(DeviceGetProperties) &&
          HAS(DeviceEnumMemoryModules) && HAS(MemoryGetState)))
        zes.Init = NULL;
}

bool ze_start(char problem[MAX_GPU_TEXT]) {
    static Once once = ONCE_INIT;
    run_once(&once, start);
    memcpy(problem, start_problem, MAX_GPU_TEXT);
    return !*problem;
}
