/* The part of file.h that POSIX has no calls for, or that Windows does otherwise. */
#include "base/os/file.h"

#include "base/os/win32/api.h"

int file_create_in_memory(void) {
    return -1;
}

/* A console's read waits for a whole line, which cannot be told from its events. */
bool file_has_input(int file) {
    HANDLE handle = api_handle(file);
    DWORD bytes = 0;
    if (GetFileType(handle) != FILE_TYPE_PIPE)
        return !isatty(file);
    return !PeekNamedPipe(handle, NULL, 0, NULL, &bytes, NULL) || bytes > 0;
}

/* No descriptor here gives EAGAIN. */
void file_await(int file, bool is_output) {
    (void)file, (void)is_output;
}

/* Overlapped, since Windows lets only one thread at a time read any other file. */
bool file_use_direct_reads(int file, void *block) {
    HANDLE handle = ReOpenFile(api_handle(file), GENERIC_READ, SHARE_ALL,
                               FILE_FLAG_NO_BUFFERING | FILE_FLAG_OVERLAPPED);
    int direct = handle == INVALID_HANDLE_VALUE ? -1 : _open_osfhandle((intptr_t)handle, 0);
    bool is_direct = direct >= 0 && pread(direct, block, DIRECT_READ_ALIGNMENT, 0) > 0 &&
                     dup2(direct, file) == 0;
    file_close(direct);
    return is_direct;
}

/* Windows has no such call. Its cache counts as free memory, and gives way. */
void file_evict(int file, uint64_t offset, uint64_t bytes) {
    (void)file, (void)offset, (void)bytes;
}
