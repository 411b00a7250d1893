/* Opens a library and finds its functions. */
#include "cli/library.h"

#include "base/os/shared_library.h"

bool library_load(const char *file, const char *remedy, const char *const *names, void *table,
                  Error *error) {
    void *library = shared_library_open(file);
    bool is_whole = library != NULL;
    for (size_t i = 0; is_whole && names[i]; i++)
        is_whole = shared_library_find(library, names[i], (char *)table + i * sizeof(void *));
    return is_whole ||
           fail(error, "this command needs %s (%s); %s", file, shared_library_problem(), remedy);
}
