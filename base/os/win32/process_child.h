/* What the two sides of process.h agree on. */
#ifndef BASE_OS_WIN32_PROCESS_CHILD_H
#define BASE_OS_WIN32_PROCESS_CHILD_H

/* The child's whole command line. Its standard input is a pipe that carries both directions. */
#define CHILD_COMMAND_LINE L"child on-pipe"

#endif
