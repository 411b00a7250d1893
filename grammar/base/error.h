/* Errors as values. This folder holds plumbing that grammar/, engine/ and cli/ share. */
#ifndef GRAMMAR_BASE_ERROR_H
#define GRAMMAR_BASE_ERROR_H

#include <stdbool.h>

/* One message, written where the failure is understood, that names cause and remedy. */
typedef struct ExtractError Error;

/* The public header must stand alone, so it holds the same definition under the same guard. */
#ifndef EXTRACT_ERROR_DEFINED
#define EXTRACT_ERROR_DEFINED
struct ExtractError {
    char message[1024];
};
#endif

/* Writes the message, cut to fit on a character boundary. Arguments may point into `error`. */
void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `return fail(error, "...", ...);` ends a function that returns false on failure. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define OUT_OF_MEMORY "out of memory; free some, or use a smaller model or batch"
#define fail_memory(error) fail(error, OUT_OF_MEMORY)

#endif
