/* Windows's API, with the conversions that its callers share. */
#ifndef BASE_OS_WIN32_API_H
#define BASE_OS_WIN32_API_H

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

/* These need windows.h before them. */
#include <bcrypt.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

/* The linker puts it at the start of this program or DLL. */
extern const char __ImageBase[];

typedef struct {
    wchar_t text[PATH_MAX + 16];
} WidePath;

/* Makes the path absolute, in the form that has no limit of 260 characters. Sets errno. */
bool api_widen_path(const char *path, WidePath *wide);
/* The reverse, with slashes. Sets errno. */
bool api_narrow_path(const wchar_t *wide, char path[PATH_MAX]);
/* As UTF-8, for the caller to free. NULL without memory. */
char *api_narrow(const wchar_t *wide);

/* Opens a file or folder, shared in every way. Sets errno. */
HANDLE api_open(const char *path, DWORD access, DWORD disposition);
/* Sets errno from GetLastError, and returns -1. */
int api_fail(void);
/* The same after a call on a path, which tells a file in place of a folder from a missing one. */
int api_fail_on(WidePath *wide);
/* The text of GetLastError, which lives until this thread's next call. */
const char *api_problem(void);

static inline HANDLE api_handle(int file) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return file < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(file);
}

#endif
