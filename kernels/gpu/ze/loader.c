/* Opens the Level Zero loader, and explains why that fails. */
#include "kernels/gpu/ze/loader.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/gpu/ze/ze.h"

ZeFunctions ze;
ZesFunctions zes;
static char start_problem[GPU_TEXT];

#define explain(...) snprintf(start_problem, sizeof start_problem, __VA_ARGS__)

/* Counts Intel's render nodes, and names one that the user may not open. EXTRACT_SYSTEM_ROOT stands
 * before /sys and /dev, for tests. */
static size_t find_render_nodes(char denied[GPU_NAME]) {
    const char *root = getenv("EXTRACT_SYSTEM_ROOT");
    root = root ? root : "";
    char path[GPU_TEXT];
    snprintf(path, sizeof path, "%s/sys/class/drm/renderD*/device/vendor", root);
    glob_t found = {0};
    size_t count = 0;
    glob(path, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char vendor[16] = "";
        FILE *file = fopen(found.gl_pathv[i], "re");
        if (file && fgets(vendor, sizeof vendor, file) && strcmp(vendor, "0x8086\n") == 0) {
            const char *node = strstr(found.gl_pathv[i] + strlen(root), "renderD");
            snprintf(path, sizeof path, "%s/dev/dri/%.*s", root, (int)strcspn(node, "/"), node);
            if (access(path, R_OK | W_OK) != 0)
                snprintf(denied, GPU_NAME, "%.200s", path + strlen(root));
            count++;
        }
        if (file)
            fclose(file);
    }
    globfree(&found);
    return count;
}

bool ze_has_hardware(void) {
    char denied[GPU_NAME];
    return find_render_nodes(denied) > 0;
}

size_t ze_open_render_nodes(void) {
    char denied[GPU_NAME] = "";
    size_t nodes = find_render_nodes(denied);
    return *denied ? 0 : nodes;
}

static void explain_refusal(ze_result_t status) {
    char denied[GPU_NAME] = "";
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

static bool resolve(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static void start(void) {
    void *library = dlopen("libze_loader.so.1", RTLD_NOW);
    if (!library) {
        explain("there is no Level Zero loader (%s); for an Intel GPU, install libze1 "
                "and " ZE_DRIVER_PACKAGE,
                dlerror());
        return;
    }
    bool whole = true;
#define RESOLVE(name) whole = whole && resolve(library, "ze" #name, &ze.name);
    ZE_FUNCTIONS(RESOLVE)
    if (!whole) {
        explain("the Level Zero loader is too old (%s); update libze1", dlerror());
        return;
    }
    ze_result_t status = ze.Init(ZE_INIT_FLAG_GPU_ONLY);
    if (status != ZE_RESULT_SUCCESS)
        explain_refusal(status);
#define HAS(name) resolve(library, "zes" #name, &zes.name)
    if (!(HAS(Init) && HAS(DriverGet) && HAS(DeviceGet) && HAS(DeviceGetProperties) &&
          HAS(DeviceEnumMemoryModules) && HAS(MemoryGetState)))
        zes.Init = NULL;
}

bool ze_start(char problem[GPU_TEXT]) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    memcpy(problem, start_problem, GPU_TEXT);
    return !*problem;
}
