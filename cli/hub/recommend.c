/* Chooses among the Qwen models by the free memory of the CPU and of each usable GPU. */
#include "cli/hub/recommend.h"

#include <stdio.h>
#include <string.h>

#include "cli/hub/hub.h"
#include "cli/status.h"
#include "extraction/extract.h"

#define GB 1e9

/* The most accurate first. `needed` is the packed weights, and room for a few documents. */
static const struct {
    const char *name;
    double file, needed;
    bool wants_gpu; /* on a CPU it is half as fast as its neighbours */
} MODELS[] = {
    {"unsloth/Qwen3.6-35B-A3B-GGUF:UD-Q4_K_XL", 22.3 * GB, .needed = 27 * GB},
    {"unsloth/Qwen3.6-35B-A3B-GGUF:UD-IQ4_XS", 17.7 * GB, .needed = 21 * GB},
    {"unsloth/Qwen3.5-9B-GGUF:Q4_K_M", 5.7 * GB, 8 * GB, .wants_gpu = true},
    {HUB_RECOMMENDED_MODEL, 2.7 * GB, .needed = 4.5 * GB},
    {"unsloth/Qwen3.5-2B-GGUF:Q4_K_M", 1.3 * GB, .needed = 2.5 * GB},
    {"unsloth/Qwen3.5-0.8B-GGUF:Q4_K_M", 0.5 * GB, .needed = 1.2 * GB},
};

typedef struct {
    size_t limit;
    bool wants_cpu;
    size_t model; /* the best so far */
    double bytes;
    char device[32];
} Search;

static void consider(void *context, const ExtractDevice *device) {
    Search *search = context;
    bool is_gpu = device->driver;
    if (device->problem || device->is_too_small || (is_gpu && search->wants_cpu))
        return;
    double bytes = (double)(search->limit ? search->limit : device->free_bytes);
    size_t model = 0;
    while (model + 1 < COUNT_OF(MODELS) &&
           (MODELS[model].needed > bytes || (MODELS[model].wants_gpu && !is_gpu)))
        model++;
    /* A GPU reads so much faster that it comes first, if it holds the usual model. */
    bool is_preferred = is_gpu && MODELS[model].needed >= 4.5 * GB;
    if (model <= search->model || (is_preferred && strcmp(search->device, "cpu") == 0)) {
        search->model = model;
        search->bytes = bytes;
        snprintf(search->device, sizeof search->device, "%s", device->name);
    }
}

const char *hub_recommend(const char *device, size_t memory, Buffer *reason, Error *error) {
    Search search = {memory, device && strcmp(device, "cpu") == 0, .model = COUNT_OF(MODELS)};
    ExtractModelOptions options = {.device = search.wants_cpu ? "auto" : device};
    if (!extract_devices_visit(&options, false, consider, &search, error))
        return NULL;
    if (search.model == COUNT_OF(MODELS)) {
        error_set(error, "the device %s cannot be used; 'extract devices' says why", device);
        return NULL;
    }
    bool fits = MODELS[search.model].needed <= search.bytes;
    buffer_printf(reason, "with %.1f GB of memory on %s, the %s is %s (%.1f GB)", search.bytes / GB,
                  search.device, fits ? "best model" : "nearest to fit", MODELS[search.model].name,
                  MODELS[search.model].file / GB);
    return MODELS[search.model].name;
}
