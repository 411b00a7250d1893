/* Makes, moves, removes and resolves the names of files. */
#include "base/os/win32/api.h"

int access(const char *path, int mode) {
    DWORD rights = FILE_READ_ATTRIBUTES | (mode & R_OK ? FILE_READ_DATA : 0) |
                   (mode & W_OK ? FILE_WRITE_DATA : 0);
    HANDLE handle = api_open(path, rights, OPEN_EXISTING);
    return handle != INVALID_HANDLE_VALUE && CloseHandle(handle) ? 0 : -1;
}

int mkdir(const char *path, mode_t mode) {
    (void)mode;
    WidePath wide;
    if (!api_widen_path(path, &wide))
        return -1;
    return CreateDirectoryW(wide.text, NULL) ? 0 : api_fail_on(&wide);
}

/* Virus scanners and indexers hold a new file open for a moment. */
int rename(const char *from, const char *to) {
    enum { TRIES = 10, PAUSE_MILLISECONDS = 50 };
    WidePath wide_from, wide_to;
    if (!api_widen_path(from, &wide_from) || !api_widen_path(to, &wide_to))
        return -1;
    for (int i = 1; !MoveFileExW(wide_from.text, wide_to.text, MOVEFILE_REPLACE_EXISTING); i++) {
        api_fail();
        if (i == TRIES || (errno != EBUSY && errno != EACCES))
            return -1;
        Sleep(PAUSE_MILLISECONDS);
    }
    return 0;
}

int unlink(const char *path) {
    WidePath wide;
    if (!api_widen_path(path, &wide))
        return -1;
    return DeleteFileW(wide.text) ? 0 : api_fail_on(&wide);
}

char *realpath(const char *path, char *resolved) {
    HANDLE handle = api_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    WidePath wide;
    DWORD length = GetFinalPathNameByHandleW(handle, wide.text, PATH_MAX, VOLUME_NAME_DOS);
    CloseHandle(handle);
    /* Drives that a program provides, such as RAM disks, give no final path. */
    bool is_found = (length > 0 && length < PATH_MAX) || api_widen_path(path, &wide);
    return is_found && api_narrow_path(wide.text, resolved) ? resolved : NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
ssize_t readlink(const char *path, char *target, size_t size) {
    (void)path, (void)target, (void)size;
    errno = EINVAL;
    return -1;
}

int symlink(const char *target, const char *path) {
    (void)target;
    errno = access(path, F_OK) == 0 ? EEXIST : EPERM;
    return -1;
}
