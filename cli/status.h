/* Exit statuses, messages on stderr, and the end of the program when memory runs out. */
#ifndef CLI_STATUS_H
#define CLI_STATUS_H

#include <stddef.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "cli/remedy.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef enum {
    STATUS_OK = 0,
    STATUS_DOCUMENT = 1, /* a document failed; the others are still written */
    STATUS_USAGE = 2,    /* wrong call, or an unusable schema or golden file */
    STATUS_SYSTEM = 3,   /* model, device or output unusable */
    STATUS_GATE = 4,
} Status;

/* Prints "extract: ..." and a line end. Control characters are shown as "?". */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the error and returns the status. */
static inline Status stop(Status status, const Error *error) {
    note("%s", remedy_with_flags(error->code, error->message).message);
    return status;
}

/* Replaces the progress line, if stderr is a terminal. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, as ExtractModelOptions.activity. */
void progress_activity(void *context, const char *doing);
void progress_clear(void);

/* Seconds on a clock that never goes back. */
double clock_now(void);

/* The program cannot go on without memory, so these end it with STATUS_SYSTEM rather than return a
 * failure. Records that were written are kept. */

void *must(void *allocated) __attribute__((returns_nonnull));
void *must_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_copy(Arena *arena, const char *text) __attribute__((returns_nonnull));
/* The buffer's bytes, with a NUL after them even if nothing was added. */
char *must_data(Buffer *buffer) __attribute__((returns_nonnull));
/* Appends one item to a buffer that is used as an array. */
void must_push(Buffer *array, const void *item, size_t size);

#endif
