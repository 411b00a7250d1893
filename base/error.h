/* Errors as values. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#include "base/public.h"

/* One message, written where the failure is understood, that names cause and remedy. */
typedef ExtractError Error;

/* Writes the message, cut to fit on a character boundary. Arguments may point into `error`. The
 * code is kept if error->message is one of them, and is otherwise EXTRACT_ERROR_OTHER. */
void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same with a code. */
void error_set_as(Error *error, ExtractErrorCode code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `return fail(error, "...", ...);` ends a function that returns false on failure. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_as(...) (error_set_as(__VA_ARGS__), false)
#define fail_memory(error)                                                                         \
    fail_as(error, EXTRACT_ERROR_OUT_OF_MEMORY,                                                    \
            "out of memory; free some, or use a smaller model or batch")

#endif
