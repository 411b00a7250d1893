/* DLLs, from the program's folder or the system's: never from the current one, with its documents.
 */
#include "base/os/shared_library.h"

#include "base/os/win32/api.h"

void *shared_library_open(const char *name) {
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

bool shared_library_find(void *library, const char *name, void *function) {
    FARPROC address = GetProcAddress(library, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}

const char *shared_library_problem(void) {
    return api_problem();
}
