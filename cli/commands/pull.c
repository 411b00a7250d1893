/* `extract pull`. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/environment.h"
#include "cli/hub/hub.h"
#include "cli/hub/recommend.h"
#include "cli/output/output.h"

static bool is_agreed(void) {
    char answer[8];
    fputs("Download it? [y/N] ", stderr);
    return fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y');
}

/* A person is asked, and may leave `name` NULL. A script cannot be, so it gets the same model on
 * every machine. */
static Status recommend(const Options *options, const char **name) {
    Error error;
    Buffer reason = {0};
    const char *device = options->device ? options->device : setting("EXTRACT_DEVICE");
    const char *best = hub_recommend(device, options->memory, &reason, &error);
    bool can_ask = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    bool is_query = options->device || options->memory > 0;
    if (!best && (can_ask || is_query))
        return stop(STATUS_SYSTEM, &error);
    if (best)
        note("%s", must_data(&reason));
    buffer_free(&reason);
    if (can_ask)
        *name = is_agreed() ? best : NULL;
    else if (!is_query)
        *name = HUB_RECOMMENDED_MODEL;
    if (best && (!*name || strcmp(*name, best) != 0))
        note("to download it: extract pull --default %s", best);
    return STATUS_OK;
}

Status command_pull(const Options *options) {
    const char *name = options->argument_count > 0 ? options->arguments[0] : NULL;
    if (name && (options->device || options->memory > 0)) {
        note("--device and --memory choose a model; give them or a name, not both");
        return STATUS_USAGE;
    }
    Status status = name ? STATUS_OK : recommend(options, &name);
    if (!name)
        return status;
    Error error;
    Buffer path = {0};
    HubOutcome outcome = hub_pull(name, options->make_default, &path, &error);
    if (outcome == HUB_PULLED)
        return output_print(&path);
    return stop(outcome == HUB_BAD_NAME ? STATUS_USAGE : STATUS_SYSTEM, &error);
}
