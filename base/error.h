/* Errors as values. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#include "base/public.h"

/* One message, written where the failure is understood, that names cause and remedy. */
typedef ExtractError Error;

/* Writes the message, cut to fit on a character boundary. Arguments may point into `error`. */
void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `return fail(error, "...", ...);` ends a function that returns false on failure. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define OUT_OF_MEMORY "out of memory; free some, or use a smaller model or batch"
#define fail_memory(error) fail(error, OUT_OF_MEMORY)

#endif
