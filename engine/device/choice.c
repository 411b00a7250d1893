/* Reads device names, and ranks GPUs for "auto". */
#include "engine/device/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/environment.h"
#include "base/os/graphics.h"
#include "base/os/machine.h"
#include "engine/cache/disk_cache.h"
#include "kernels/gpu/cuda/energy.h"
#include "kernels/gpu/ze/ze.h"

/* The integrated GPUs that are sold as Arc have 7 Xe cores or more; UHD Graphics has 1 or 2. */
enum { MIN_INTEGRATED_CORES = 7 };

static bool has_nvidia_hardware(void) {
    return graphics_adapters(PCI_NVIDIA).count > 0;
}

const Vendor GPU_VENDORS[VENDORS] = {{"ze", &ze_api, ze_has_hardware, ze_energy_counter},
                                     {"cuda", &cuda_api, has_nvidia_hardware, cuda_energy_counter}};

size_t vendor_list(const Vendor *vendor, Gpu *gpus, char problem[MAX_GPU_TEXT]) {
    GpuDevice found[MAX_GPUS];
    problem[0] = '\0';
    size_t count = vendor->api->list(found, MAX_GPUS, problem);
    for (size_t i = 0; i < count; i++) {
        gpus[i].info = found[i];
        snprintf(gpus[i].name, MAX_DEVICE_NAME, "%s:%u", vendor->prefix, found[i].index);
        size_t shared = found[i].is_integrated ? machine_memory() / 8 * 7 : SIZE_MAX;
        gpus[i].info.memory = found[i].memory < shared ? found[i].memory : shared;
    }
    return count;
}

static int by_rank(const void *a, const void *b) {
    const GpuDevice *left = &((const Gpu *)a)->info;
    const GpuDevice *right = &((const Gpu *)b)->info;
    if (left->is_integrated != right->is_integrated)
        return left->is_integrated ? 1 : -1;
    /* In whole GiB, so that equal cards keep their order from run to run. */
    if (left->memory >> 30 != right->memory >> 30)
        return left->memory < right->memory ? 1 : -1;
    return strverscmp(((const Gpu *)a)->name, ((const Gpu *)b)->name);
}

static void find_candidates(DeviceChoice *choice) {
    for (const Vendor *vendor = GPU_VENDORS; vendor < GPU_VENDORS + VENDORS; vendor++) {
        Gpu gpus[MAX_GPUS];
        char problem[MAX_GPU_TEXT];
        size_t count = vendor_list(vendor, gpus, problem);
        if (*problem && vendor->has_hardware())
            error_set(&choice->passed_over, "%s", problem);
        for (const Gpu *gpu = gpus; gpu < gpus + count && choice->count < MAX_GPUS; gpu++) {
            if (gpu_is_too_small(gpu))
                continue;
            if (*gpu->info.problem)
                error_set(&choice->passed_over, "%s: %s", gpu->name, gpu->info.problem);
            else
                choice->gpus[choice->count++] = *gpu;
        }
    }
    qsort(choice->gpus, choice->count, sizeof *choice->gpus, by_rank);
}

/* The vendor of "ze" or "ze:N", or NULL. */
static const Vendor *parse_name(const char *word, size_t length, size_t *index) {
    for (const Vendor *vendor = GPU_VENDORS; vendor < GPU_VENDORS + VENDORS; vendor++) {
        size_t prefix = strlen(vendor->prefix);
        if (strncmp(word, vendor->prefix, prefix) != 0)
            continue;
        size_t digits = word[prefix] == ':' ? strspn(word + prefix + 1, "0123456789") : 0;
        *index = digits > 0 ? strtoul(word + prefix + 1, NULL, 10) : SIZE_MAX;
        if (length == (digits > 0 ? prefix + 1 + digits : prefix) && digits < 10)
            return vendor;
    }
    return NULL;
}

static bool add_named(DeviceChoice *choice, const char *word, int length, Error *error) {
    size_t index;
    const Vendor *vendor = parse_name(word, (size_t)length, &index);
    if (!vendor)
        return fail(error,
                    "'%.*s' is no GPU's name; a device is auto, cpu, ze[:N], cuda[:N], or a list "
                    "of GPUs such as ze:0,ze:1 or ze:0+ze:1",
                    length, word);
    Gpu gpus[MAX_GPUS];
    char problem[MAX_GPU_TEXT];
    size_t count = vendor_list(vendor, gpus, problem);
    if (count == 0)
        return fail_as(error, EXTRACT_ERROR_DEVICE, "cannot use %.*s: %s", length, word, problem);
    if (index == SIZE_MAX) {
        qsort(gpus, count, sizeof *gpus, by_rank);
        for (index = 0; index + 1 < count && *gpus[index].info.problem;)
            index++;
    }
    if (index >= count)
        return fail_as(error, EXTRACT_ERROR_DEVICE,
                       "there is no %.*s: the last is %s; see the device list", length, word,
                       gpus[count - 1].name);
    const Gpu *gpu = &gpus[index];
    if (*gpu->info.problem)
        return fail_as(error, EXTRACT_ERROR_DEVICE, "cannot use %s: %s", gpu->name,
                       gpu->info.problem);
    for (size_t i = 0; i < choice->count; i++)
        if (strcmp(choice->gpus[i].name, gpu->name) == 0)
            return fail(error, "%s is named twice; name each device once", gpu->name);
    if (choice->count == MAX_GPUS)
        return fail(error, "at most %d devices can be used; name fewer", MAX_GPUS);
    choice->gpus[choice->count++] = *gpu;
    return true;
}

bool device_choose(const char *name, DeviceChoice *choice, Error *error) {
    name = name ? name : environment_get("EXTRACT_DEVICE");
    name = name && *name ? name : "auto";
    choice->is_automatic = strcmp(name, "auto") == 0;
    choice->is_split = strchr(name, '+') != NULL;
    choice->count = 0;
    choice->passed_over.message[0] = '\0';
    if (choice->is_automatic)
        find_candidates(choice);
    if (choice->is_automatic || strcmp(name, "cpu") == 0)
        return true;
    if (choice->is_split && strchr(name, ','))
        return fail(error,
                    "'%s' has both ',' and '+'; join the GPUs with '+' to split the model over "
                    "them, or with ',' to split it only if need be",
                    name);
    for (const char *end;; name = end + 1) {
        end = name + strcspn(name, ",+");
        if (!add_named(choice, name, (int)(end - name), error))
            return false;
        if (!*end)
            return true;
    }
}

bool gpu_is_too_small(const Gpu *gpu) {
    return gpu->info.is_integrated && gpu->info.cores < MIN_INTEGRATED_CORES;
}

void gpu_announce(const Gpu *gpu, const char *doing, const ExtractModelOptions *options) {
    char text[64];
    snprintf(text, sizeof text, "%s %s", doing, gpu->name);
    if (options->activity)
        options->activity(options->progress_context, text);
}

Driver *gpu_open(const Gpu *gpu, const char *cache_dir, Error *error) {
    CachePath folder = {""};
    if (cache_dir) {
        disk_cache_make_room(cache_dir, CACHE_KERNELS, 0);
        folder = disk_cache_folder(cache_dir, CACHE_KERNELS);
    }
    char problem[MAX_GPU_TEXT];
    Driver *driver = gpu->info.api->open(&gpu->info, cache_dir ? folder.text : NULL, problem);
    if (!driver)
        error_set_as(error, EXTRACT_ERROR_DEVICE, "%s: %s", gpu->name, problem);
    return driver;
}
