/* Libraries that are opened at run time, and stay open. */
#ifndef BASE_OS_SHARED_LIBRARY_H
#define BASE_OS_SHARED_LIBRARY_H

#include <stdbool.h>

/* NULL on failure. */
void *shared_library_open(const char *name);
/* Sets the function pointer that `function` points to: to NULL, if the library lacks it. */
bool shared_library_find(void *library, const char *name, void *function);
/* Why this thread's last call failed. */
const char *shared_library_problem(void);

#endif
