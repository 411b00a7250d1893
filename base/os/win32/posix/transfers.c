/* Reads and writes descriptors. */
#include "base/os/win32/api.h"

enum { MAX_TRANSFER = 1 << 30, MAX_TYPED_UNITS = 4096, CTRL_Z = 26 };

static DWORD bounded(size_t count) {
    return count < MAX_TRANSFER ? (DWORD)count : MAX_TRANSFER;
}

/* The console's own UTF-8 turns what is not ASCII into NULs. */
static ssize_t read_console(HANDLE console, char *bytes, size_t count) {
    wchar_t typed[MAX_TYPED_UNITS];
    DWORD units = 0, most = count / 3 < MAX_TYPED_UNITS ? (DWORD)(count / 3) : MAX_TYPED_UNITS;
    if (!ReadConsoleW(console, typed, most, &units, NULL))
        return api_fail();
    if (units == 0 || typed[0] == CTRL_Z)
        return 0;
    return WideCharToMultiByte(CP_UTF8, 0, typed, (int)units, bytes, (int)bounded(count), NULL,
                               NULL);
}

static ssize_t end_or_failure(int file) {
    if (GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE)
        return 0;
    api_fail();
    int cause = errno;
    struct stat status;
    errno = fstat(file, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR : cause;
    return -1;
}

ssize_t read(int file, void *bytes, size_t count) {
    HANDLE handle = api_handle(file);
    if (isatty(file))
        return read_console(handle, bytes, count);
    DWORD done;
    do /* an empty write to a pipe arrives as an empty read, and is not its end */
        if (!ReadFile(handle, bytes, bounded(count), &done, NULL))
            return end_or_failure(file);
    while (done == 0 && count > 0 && PeekNamedPipe(handle, NULL, 0, NULL, NULL, NULL));
    return done;
}

/* Through the library, which knows of O_APPEND. */
ssize_t write(int file, const void *bytes, size_t count) {
    _doserrno = 0;
    int done = _write(file, bytes, bounded(count));
    if (done >= 0 || _doserrno == 0)
        return done;
    SetLastError(_doserrno);
    return api_fail();
}

/* Windows moves the position of a file that is not overlapped, so it is put back. */
static ssize_t transfer_at(int file, void *bytes, size_t count, off_t offset, bool is_write) {
    HANDLE handle = api_handle(file);
    LARGE_INTEGER position = {0};
    OVERLAPPED place = {.Offset = (DWORD)offset,
                        .OffsetHigh = (DWORD)(offset >> 32),
                        .hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
    if (!place.hEvent)
        return api_fail();
    SetFilePointerEx(handle, position, &position, FILE_CURRENT);
    DWORD done = 0;
    bool is_done =
        (is_write ? WriteFile(handle, bytes, bounded(count), &done, &place)
                  : ReadFile(handle, bytes, bounded(count), &done, &place)) ||
        (GetLastError() == ERROR_IO_PENDING && GetOverlappedResult(handle, &place, &done, TRUE));
    ssize_t result = is_done ? (ssize_t)done : is_write ? api_fail() : end_or_failure(file);
    SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
    CloseHandle(place.hEvent);
    return result;
}

ssize_t pread(int file, void *bytes, size_t count, off_t offset) {
    return transfer_at(file, bytes, count, offset, false);
}

ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset) {
    size_t done = 0;
    for (ssize_t part = 1; done < count && part > 0; done += (size_t)part)
        if ((part = transfer_at(file, (char *)bytes + done, count - done, offset + (off_t)done,
                                true)) < 0)
            return -1;
    return (ssize_t)done;
}
