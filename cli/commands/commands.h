/* The commands. Each prints its own messages and returns the exit status. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "cli/options.h"

Status command_main(const Options *options);
Status command_read(const Options *options);
Status command_score(const Options *options);
Status command_eval(const Options *options);
Status command_learn(const Options *options);
Status command_check(const Options *options);
Status command_check_model(const Options *options);
Status command_bench(const Options *options);
Status command_pull(const Options *options);
Status command_devices(const Options *options);
Status command_serve(const Options *options);
Status command_which(const Options *options);
Status command_cache(const Options *options);

#endif
