/* Finds GPUs by their device files. */
#include "base/os/graphics.h"

#include <stdio.h>
#include <string.h>

#include "base/os/file.h"
#include "base/os/machine.h"
#include "base/os/path.h"

static bool is_intel_render_node(const char *node) {
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/sys/class/drm/%s/device/vendor", machine_system_root(), node);
    int file = wildcard_matches("renderD*", node, false) ? file_open(path, OPEN_READ) : -1;
    char vendor[16] = "";
    bool is_read = file >= 0 && file_read_at(file, vendor, sizeof vendor - 1, 0) > 0;
    file_close(file);
    return is_read && strcmp(vendor, "0x8086\n") == 0;
}

GraphicsAdapters graphics_adapters(PciVendor vendor) {
    if (vendor == PCI_NVIDIA)
        return (GraphicsAdapters){.count = path_exists("/dev/nvidiactl")};
    const char *root = machine_system_root();
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s/sys/class/drm", root);
    Arena arena = {0};
    FolderList nodes;
    folder_list(&arena, path, &nodes);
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
