/* Shared libraries on Linux. */
#include "base/os/shared_library.h"

#include <dlfcn.h>
#include <string.h>

void *shared_library_open(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

bool shared_library_find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}

const char *shared_library_problem(void) {
    return dlerror();
}
