/* The start and the end of a command-line program. Not for the library. */
#ifndef BASE_OS_PROGRAM_H
#define BASE_OS_PROGRAM_H

#include <stdbool.h>

/* Comes first in main. Afterwards the arguments are UTF-8 with their wildcards expanded, and the
 * standard streams carry bytes as they are. */
void program_start(int *count, char ***words);

/* Calls `clean_up` on Ctrl-C, a request to end, a hang-up or a closed pipe, and then ends the
 * program as that would have. It may call only what a signal handler may. */
void program_catch_stop(void (*clean_up)(bool is_closed_pipe));

/* Ends the program with that status after that time at the latest. */
void program_exit_within(unsigned seconds, int status);

#endif
