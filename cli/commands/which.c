/* `extract which`. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/common/text.h"
#include "cli/environment.h"
#include "cli/hub/hub.h"
#include "cli/output/output.h"

Status command_which(const Options *options) {
    Error error;
    char *model = hub_resolve(options->model, &error);
    if (!model)
        return stop(STATUS_SYSTEM, &error);
    Buffer text = {0};
    if (options->json) {
        char *cache = own_cache_folder();
        buffer_add_text(&text, "{\"model\":");
        text_write_json(&text, model);
        buffer_add_text(&text, ",\"cache\":");
        text_write_json(&text, cache);
        buffer_add_text(&text, "}\n");
        free(cache);
    } else {
        buffer_printf(&text, "%s\n", model);
    }
    free(model);
    return output_print(&text);
}
