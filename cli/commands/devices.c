/* `extract devices`. */
#include <math.h>
#include <stdlib.h>

#include "base/os/machine.h"
#include "cli/commands/commands.h"
#include "cli/common/text.h"
#include "cli/environment.h"
#include "cli/output/output.h"
#include "extraction/extract.h"

typedef struct {
    const Options *options;
    size_t gpus, failed;
    Status status;
} Listing;

static double gib(size_t bytes) {
    return (double)bytes / (1 << 30);
}

static void write_gpu(Buffer *out, const ExtractDevice *gpu) {
    buffer_printf(out, "%s, driver %s\n", gpu->description, gpu->driver);
    buffer_printf(out, "        %s, %u cores, sub-groups of %u, %s\n",
                  gpu->is_integrated ? "integrated" : "discrete", gpu->cores, gpu->sub_group_width,
                  gpu->has_matrix_units ? "matrix units" : "no matrix units");
    buffer_printf(out, "        %.1f GiB free, %.1f GiB in one piece\n", gib(gpu->free_bytes),
                  fmin(gib(gpu->free_bytes), gib(gpu->largest_allocation)));
    if (gpu->is_too_small)
        buffer_add_text(out, "        too small for --device auto\n");
    for (size_t i = 0; i < gpu->check_count; i++) {
        const ExtractCheck *check = gpu->checks[i];
        buffer_printf(out, "        %-6s %-44s error %7.1e of %.0e%s\n",
                      check->passed ? "ok" : "FAILED", check->name, check->error, check->tolerance,
                      check->is_used ? "" : ", not used");
    }
    buffer_printf(out, "        self-test: %s", gpu->self_test);
    if (gpu->check_count > 0)
        buffer_printf(out, ", %zu checks in %.1f s", gpu->check_count, gpu->test_seconds);
    buffer_add_text(out, "\n");
    if (gpu->problem)
        buffer_printf(out, "        unusable: %s\n", gpu->problem);
}

static void write_lines(Buffer *out, const ExtractDevice *device) {
    buffer_printf(out, "%-7s ", device->name);
    if (device->driver)
        write_gpu(out, device);
    else if (device->problem && device->description)
        buffer_printf(out, "%s, not used: %s\n", device->description, device->problem);
    else if (device->problem)
        buffer_printf(out, "none: %s\n", device->problem);
    else
        buffer_printf(out, "%s, %u cores, %.1f GiB free\n", device->description, device->cores,
                      gib(device->free_bytes));
}

static const char *json_bool(bool value) {
    return value ? "true" : "false";
}

static void write_check(Buffer *out, const ExtractCheck *check) {
    buffer_add_text(out, "{\"name\":");
    text_write_json(out, check->name);
    if (isfinite(check->error))
        buffer_printf(out, ",\"error\":%.3g", check->error);
    else
        buffer_add_text(out, ",\"error\":null");
    buffer_printf(out, ",\"tolerance\":%.3g,\"passed\":%s,\"used\":%s}", check->tolerance,
                  json_bool(check->passed), json_bool(check->is_used));
}

static void write_object(Buffer *out, const ExtractDevice *device) {
    buffer_printf(out, "{\"name\":\"%s\",\"description\":", device->name);
    text_write_json(out, device->description);
    buffer_add_text(out, ",\"problem\":");
    text_write_json(out, device->problem);
    buffer_printf(out, ",\"free_bytes\":%zu,\"cores\":%u", device->free_bytes, device->cores);
    if (device->driver) {
        buffer_add_text(out, ",\"driver\":");
        text_write_json(out, device->driver);
        buffer_printf(out,
                      ",\"largest_allocation\":%zu,\"sub_group_width\":%u,\"matrix_units\":%s,"
                      "\"integrated\":%s,\"too_small\":%s,\"self_test\":\"%s\",\"checks\":[",
                      device->largest_allocation, device->sub_group_width,
                      json_bool(device->has_matrix_units), json_bool(device->is_integrated),
                      json_bool(device->is_too_small), device->self_test);
        for (size_t i = 0; i < device->check_count; i++) {
            buffer_add_text(out, i > 0 ? "," : "");
            write_check(out, device->checks[i]);
        }
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "}\n");
}

static void print(Listing *listing, Buffer *text) {
    progress_clear();
    if (listing->status == STATUS_OK)
        listing->status = output_print(text);
    buffer_free(text);
}

/* At once, so that the report so far survives a driver that crashes. */
static void print_device(void *context, const ExtractDevice *device) {
    Listing *listing = context;
    Buffer text = {0};
    Error problem = remedy_with_flags(EXTRACT_ERROR_DEVICE, device->problem ? device->problem : "");
    ExtractDevice shown = *device;
    shown.problem = device->problem ? problem.message : NULL;
    (listing->options->json ? write_object : write_lines)(&text, &shown);
    print(listing, &text);
    listing->gpus += device->driver != NULL;
    listing->failed += device->driver && !option_is(device->self_test, "passed");
}

static void print_heading(Listing *listing) {
    MachineName machine = machine_name();
    Buffer text = {0};
    buffer_printf(&text, "extract " EXTRACT_VERSION " on %s\n", machine.system);
    print(listing, &text);
}

Status command_devices(const Options *options) {
    Listing listing = {.options = options};
    if (options->test && !options->json)
        print_heading(&listing);
    char *cache = options->no_cache ? NULL : own_cache_folder();
    ExtractModelOptions wanted = {
        .device = options->device, .cache_dir = cache, .activity = progress_activity};
    Error error;
    bool listed = extract_devices_visit(&wanted, options->test, print_device, &listing, &error);
    free(cache);
    if (!listed)
        return stop(STATUS_SYSTEM, &error);
    if (options->test && listing.gpus == 0)
        note("there is no GPU to test");
    if (!options->test || listing.failed == 0)
        return listing.status;
    note("%zu of %zu GPUs did not pass; please send this report to the maintainers", listing.failed,
         listing.gpus);
    return STATUS_SYSTEM;
}
