/* `extract cache`. */
#include <stdlib.h>
#include <time.h>

#include "cli/commands/commands.h"
#include "cli/common/text.h"
#include "cli/environment.h"
#include "cli/output/output.h"
#include "extraction/extract.h"

typedef struct {
    Buffer text;
    size_t files;
    unsigned long long bytes;
} Listing;

static void add_line(void *context, const ExtractCacheFile *file) {
    Listing *listing = context;
    char used[32];
    struct tm local;
    strftime(used, sizeof used, "%F %R", localtime_r(&(time_t){file->last_used}, &local));
    buffer_printf(&listing->text, "%-8s %9.1f MB  %s  %s\n", file->kind, (double)file->bytes / 1e6,
                  used, file->model);
    listing->files++;
    listing->bytes += file->bytes;
}

static void add_object(void *context, const ExtractCacheFile *file) {
    Buffer *text = &((Listing *)context)->text;
    buffer_printf(text, "{\"kind\":\"%s\",\"path\":", file->kind);
    text_write_json(text, file->path);
    buffer_add_text(text, ",\"model\":");
    text_write_json(text, file->model);
    buffer_printf(text, ",\"bytes\":%llu,\"last_used\":%lld}\n", file->bytes, file->last_used);
}

Status command_cache(const Options *options) {
    char *folder = own_cache_folder();
    if (!folder) {
        note("there is no cache folder; set EXTRACT_CACHE to one that can be written");
        return STATUS_SYSTEM;
    }
    Listing listing = {0};
    Error error;
    bool done = extract_cache_visit(folder, options->clear, options->json ? add_object : add_line,
                                    &listing, &error);
    if (!options->json)
        buffer_printf(&listing.text, "%zu files, %.1f MB %s %s\n", listing.files,
                      (double)listing.bytes / 1e6, options->clear ? "removed from" : "in", folder);
    free(folder);
    Status status = output_print(&listing.text);
    return done ? status : stop(STATUS_SYSTEM, &error);
}
