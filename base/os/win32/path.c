/* The part of path.h that differs between systems. */
#include "base/os/path.h"

#include <math.h>

#include "base/os/win32/api.h"

char *path_with_slashes(char *path) {
    for (char *at = path; at && (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

size_t path_root_length(const char *path) {
    static const char SEPARATORS[] = "/\\";
    if (path[0] && path[1] == ':')
        return 2 + (strspn(path + 2, SEPARATORS) > 0);
    size_t length = strspn(path, SEPARATORS);
    for (int names = length == 2 ? 2 : 0; names > 0; names--) { /* the server and the share */
        length += strcspn(path + length, SEPARATORS);
        length += path[length] != '\0';
    }
    return length;
}

double folder_free_bytes(const char *path) {
    WidePath wide;
    ULARGE_INTEGER bytes;
    bool is_known =
        api_widen_path(path, &wide) && GetDiskFreeSpaceExW(wide.text, &bytes, NULL, NULL);
    return is_known ? (double)bytes.QuadPart : INFINITY;
}
