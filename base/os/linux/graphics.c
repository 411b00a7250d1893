/* Finds GPUs and NPUs by their device files. */
#include "base/os/graphics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/os/path.h"

/* The hexadecimal number in a file of sysfs, or 0. */
static unsigned long read_id(const char *folder, const char *device, const char *name) {
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/sys/%s/%s/%s", machine_system_root(), folder, device, name);
    int file = file_open(path, OPEN_READ);
    char text[16] = "";
    bool is_read = file >= 0 && file_read_at(file, text, sizeof text - 1, 0) > 0;
    file_close(file);
    return is_read ? strtoul(text, NULL, 16) : 0;
}

static bool is_intel_render_node(const char *node) {
    return wildcard_matches("renderD*", node, false) &&
           read_id("class/drm", node, "device/vendor") == PCI_INTEL;
}

static FolderList list_in_root(Arena *arena, const char *folder) {
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", machine_system_root(), folder);
    FolderList list;
    folder_list(arena, path, &list);
    return list;
}

GraphicsAdapters graphics_adapters(PciVendor vendor) {
    if (vendor == PCI_NVIDIA)
        return (GraphicsAdapters){.count = path_exists("/dev/nvidiactl")};
    const char *root = machine_system_root();
    char path[MAX_PATH_BYTES];
    Arena arena = {0};
    FolderList nodes = list_in_root(&arena, "sys/class/drm");
    GraphicsAdapters found = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (!is_intel_render_node(nodes.names[i]))
            continue;
        snprintf(path, sizeof path, "%s/dev/dri/%s", root, nodes.names[i]);
        if (!path_is_read_writable(path))
            snprintf(found.denied, sizeof found.denied, "%.200s", path + strlen(root));
        found.count++;
    }
    arena_free(&arena);
    return found;
}

uint64_t graphics_budget(PciVendor vendor, uint32_t device_id) {
    (void)vendor, (void)device_id;
    return UINT64_MAX;
}

/* Its PCI class would not do: Intel's FPGAs have the same. */
static const char *npu_generation(unsigned long id) {
    static const struct {
        uint16_t id;
        const char *name;
    } NPUS[] = {{0x7d1d, "Meteor Lake"},
                {0xad1d, "Arrow Lake"},
                {0x643e, "Lunar Lake"},
                {0xb03e, "Panther Lake"},
                {0xfd3e, "Wildcat Lake"}};
    for (size_t i = 0; i < sizeof NPUS / sizeof *NPUS; i++)
        if (NPUS[i].id == id)
            return NPUS[i].name;
    return NULL;
}

bool graphics_find_npu(char *name, size_t capacity) {
    Arena arena = {0};
    *name = '\0';
    FolderList devices = list_in_root(&arena, "sys/bus/pci/devices");
    for (size_t i = 0; !*name && i < devices.count; i++) {
        unsigned long id = read_id("bus/pci/devices", devices.names[i], "device");
        const char *generation = npu_generation(id);
        if (generation && read_id("bus/pci/devices", devices.names[i], "vendor") == PCI_INTEL)
            snprintf(name, capacity, "Intel %s NPU [%04lx]", generation, id);
    }
    FolderList nodes = list_in_root(&arena, "dev/accel");
    for (size_t i = 0; !*name && i < nodes.count; i++)
        if (wildcard_matches("accel*", nodes.names[i], false))
            snprintf(name, capacity, "the accelerator at /dev/accel/%s", nodes.names[i]);
    arena_free(&arena);
    return *name;
}
