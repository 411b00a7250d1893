/* `extract serve` on Windows, which has no libmicrohttpd. */
#include "cli/commands/commands.h"

Status command_serve(const Options *options) {
    (void)options;
    note("'extract serve' is not built for Windows; run it in WSL or on Linux, and reach it from "
         "here with --server");
    return STATUS_SYSTEM;
}
