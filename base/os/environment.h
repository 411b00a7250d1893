/* Environment variables. */
#ifndef BASE_OS_ENVIRONMENT_H
#define BASE_OS_ENVIRONMENT_H

#include <stdlib.h>

/* The value in UTF-8, or NULL if the variable is not set. */
static inline const char *environment_get(const char *name) {
    return getenv(name);
}

#endif
