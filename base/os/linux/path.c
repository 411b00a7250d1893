/* The part of path.h that differs between systems. */
#include "base/os/path.h"

#include <math.h>
#include <sys/statvfs.h>

char *path_with_slashes(char *path) {
    return path;
}

size_t path_root_length(const char *path) {
    return *path == '/';
}

double folder_free_bytes(const char *path) {
    struct statvfs disk;
    bool is_known = statvfs(path, &disk) == 0 && disk.f_blocks > 0;
    return is_known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}
