/* Converts paths and errors between Windows's forms and ours. */
#include "base/os/win32/api.h"

#include "base/os/path.h"

#define LITERAL L"\\\\?\\"
#define LITERAL_SHARE LITERAL "UNC"
#define LENGTH(text) (sizeof(text) / sizeof(wchar_t) - 1)

bool api_widen_path(const char *path, WidePath *wide) {
    wchar_t given[PATH_MAX], *full = wide->text + LENGTH(LITERAL_SHARE);
    DWORD length = 0;
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, PATH_MAX))
        length = GetFullPathNameW(given, PATH_MAX, full, NULL);
    if (length == 0 || length >= PATH_MAX) {
        errno = length > 0 || strlen(path) >= PATH_MAX ? ENAMETOOLONG : ENOENT;
        return false;
    }
    bool is_share = full[0] == '\\' && full[1] == '\\';
    bool is_device = is_share && (full[2] == '.' || full[2] == '?') && full[3] == '\\';
    const wchar_t *prefix = is_device ? L"" : is_share ? LITERAL_SHARE : LITERAL;
    size_t skipped = is_share && !is_device;
    wmemmove(wide->text + wcslen(prefix), full + skipped, length + 1 - skipped);
    wmemcpy(wide->text, prefix, wcslen(prefix));
    return true;
}

bool api_narrow_path(const wchar_t *wide, char path[PATH_MAX]) {
    bool is_share = wcsncmp(wide, LITERAL_SHARE "\\", LENGTH(LITERAL_SHARE) + 1) == 0;
    if (wcsncmp(wide, LITERAL, LENGTH(LITERAL)) == 0)
        wide += is_share ? LENGTH(LITERAL_SHARE) : LENGTH(LITERAL);
    path[0] = '/';
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, path + is_share, PATH_MAX - 1, NULL, NULL)) {
        errno = ENAMETOOLONG;
        return false;
    }
    path_with_slashes(path);
    return true;
}

char *api_narrow(const wchar_t *wide) {
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc((size_t)size);
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

HANDLE api_open(const char *path, DWORD access, DWORD disposition) {
    WidePath wide;
    if (!api_widen_path(path, &wide))
        return INVALID_HANDLE_VALUE;
    DWORD or_folder = access & GENERIC_WRITE ? 0 : FILE_FLAG_BACKUP_SEMANTICS;
    HANDLE handle = CreateFileW(wide.text, access, SHARE_ALL, NULL, disposition,
                                FILE_ATTRIBUTE_NORMAL | or_folder, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        api_fail_on(&wide);
    return handle;
}

static int errno_of(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_LOGON_FAILURE:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
    case ERROR_NO_SYSTEM_RESOURCES:
    case ERROR_WORKING_SET_QUOTA:
        return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return EPIPE;
    case ERROR_NOT_SUPPORTED:
    case ERROR_INVALID_FUNCTION:
        return EOPNOTSUPP;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_CANT_RESOLVE_FILENAME:
        return ELOOP;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

int api_fail(void) {
    errno = errno_of(GetLastError());
    return -1;
}

int api_fail_on(WidePath *wide) {
    api_fail();
    for (wchar_t *last; errno == ENOENT && (last = wcsrchr(wide->text, '\\')) && last[-1] != ':' &&
                        last > wide->text + LENGTH(LITERAL);) {
        *last = '\0';
        DWORD attributes = GetFileAttributesW(wide->text);
        if (attributes != INVALID_FILE_ATTRIBUTES) {
            errno = attributes & FILE_ATTRIBUTE_DIRECTORY ? ENOENT : ENOTDIR;
            break;
        }
    }
    return -1;
}

const char *api_problem(void) {
    static _Thread_local char text[512];
    wchar_t wide[sizeof text / 3];
    DWORD code = GetLastError();
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                  code, 0, wide, ARRAYSIZE(wide), NULL);
    while (length > 0 && wcschr(L".\r\n", wide[length - 1]))
        wide[--length] = '\0';
    if (length == 0 || !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL))
        snprintf(text, sizeof text, "error %lu", code);
    return text;
}
