/* The part of dirent.h that the sources use. */
#ifndef BASE_OS_WIN32_DIRENT_H
#define BASE_OS_WIN32_DIRENT_H

#include <stdbool.h>

struct dirent {
    bool is_hidden; /* by its attributes */
    char d_name[];
};

/* Leaves out "." and "..". `keep` may be NULL. */
int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **));

#endif
