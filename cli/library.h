/* Libraries that only some commands need are opened at run time: loading libcurl and the thirty
 * libraries behind it would add over 10 ms to every start of the program. */
#ifndef CLI_LIBRARY_H
#define CLI_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

/* Over a list of functions, these declare a table of pointers to them, and list their names. */
#define LIBRARY_POINTER(prefix, name) __typeof__ (&prefix##name)(name);
#define LIBRARY_NAME(prefix, name) #prefix #name,

/* Fills `table` with a pointer for each name; NULL ends the names. The library stays loaded, as TLS
 * libraries leave handlers behind that run at exit. */
bool library_load(const char *file, const char *remedy, const char *const *names, void *table,
                  Error *error);

#endif
