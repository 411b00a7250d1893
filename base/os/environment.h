/* Environment variables, and the folders that stand in where they name none. */
#ifndef BASE_OS_ENVIRONMENT_H
#define BASE_OS_ENVIRONMENT_H

#include <stdlib.h>

/* The value in UTF-8, or NULL if the variable is not set. */
static inline const char *environment_get(const char *name) {
    return getenv(name);
}

/* The user's, by the system's account of them; or NULL. Not for several threads at once. */
const char *environment_home_folder(void);
const char *environment_temporary_folder(void);

#endif
