/* A child process that exchanges bytes with its parent, and the limits that it runs under. */
#ifndef BASE_OS_PROCESS_H
#define BASE_OS_PROCESS_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"

/* The parent's side, for one thread at a time. */

typedef struct Process Process;

typedef struct {
    double deadline;                 /* by clock_seconds */
    const atomic_bool *is_cancelled; /* another thread may set it */
} ProcessWait;

typedef enum { PROCESS_OK, PROCESS_ENDED, PROCESS_TIMED_OUT, PROCESS_CANCELLED } ProcessStatus;

/* Sets `path` to a program of this package: beside the running program or this library, or in
 * libexec/extract under their prefix, /usr/local or /usr. */
bool process_find_program(const char *name, Buffer *path);
/* The child inherits no open file, its output is discarded, and it does not get the signals that
 * ask its parent to stop. */
Process *process_start(const char *path, Error *error);
ProcessStatus process_send(Process *process, const void *bytes, size_t length, ProcessWait wait);
/* Waits for exactly that many bytes. */
ProcessStatus process_receive(Process *process, void *bytes, size_t length, ProcessWait wait);
/* Whether the child runs and has sent nothing that is yet to be received. */
bool process_is_idle(Process *process);
/* Kills the child and waits for it. Accepts NULL. */
void process_stop(Process *process);

/* The child's side. */

/* False if process_start did not start this process. Otherwise it ends with its parent from now
 * on, and gets no more memory than that. Where the system can enforce it, it opens no socket,
 * starts no program and changes no file. */
bool process_confine(size_t max_memory_bytes);
/* Both are false once the parent has gone. */
bool process_receive_from_parent(void *bytes, size_t length);
bool process_send_to_parent(const void *bytes, size_t length);
/* In a build with AddressSanitizer, aborts if memory has leaked. A killed child cannot check that
 * at its exit. */
void process_check_leaks(void);

#endif
