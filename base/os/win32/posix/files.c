/* Opens, describes and locks files. The descriptors are the C library's. */
#include <xxhash.h>

#include "base/os/win32/api.h"

static const int64_t TICKS_A_SECOND = 10000000, SECONDS_BEFORE_1970 = 11644473600;

int open(const char *path, int flags, ...) {
    int use = flags & O_ACCMODE;
    DWORD access = (use != O_WRONLY ? GENERIC_READ : 0) |
                   (use != O_RDONLY ? GENERIC_WRITE | FILE_READ_ATTRIBUTES : 0);
    DWORD disposition = flags & O_EXCL ? CREATE_NEW : flags & O_CREAT ? OPEN_ALWAYS : OPEN_EXISTING;
    HANDLE handle = api_open(path, access, disposition);
    if (handle == INVALID_HANDLE_VALUE) {
        struct stat status = {0};
        int cause = errno;
        errno =
            cause == EACCES && stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR : cause;
        return -1;
    }
    int file = _open_osfhandle((intptr_t)handle, flags & O_APPEND);
    if (file < 0)
        CloseHandle(handle);
    else if (flags & O_TRUNC)
        ftruncate(file, 0);
    return file;
}

int mkostemp(char *path, int flags) {
    enum { LETTERS = 6, TRIES = 100 };
    int file = -1;
    errno = EEXIST;
    for (int i = 0; file < 0 && errno == EEXIST && i < TRIES; i++) {
        uint32_t random = 0;
        BCryptGenRandom(NULL, (UCHAR *)&random, sizeof random, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
        snprintf(path + strlen(path) - LETTERS, LETTERS + 1, "%06x", random >> 8);
        file = open(path, O_RDWR | O_CREAT | O_EXCL | flags);
    }
    return file;
}

static struct timespec to_timespec(LARGE_INTEGER ticks) {
    return (struct timespec){ticks.QuadPart / TICKS_A_SECOND - SECONDS_BEFORE_1970,
                             (long)(ticks.QuadPart % TICKS_A_SECOND * 100)};
}

/* Some network drives number no file, which would make them all the same one. */
static uint64_t file_number(HANDLE handle, const BY_HANDLE_FILE_INFORMATION *info) {
    uint64_t number = (uint64_t)info->nFileIndexHigh << 32 | info->nFileIndexLow;
    if (number != 0 && number != UINT64_MAX)
        return number;
    WidePath wide;
    DWORD length = GetFinalPathNameByHandleW(handle, wide.text, PATH_MAX, VOLUME_NAME_NT);
    return XXH3_64bits(wide.text, length < PATH_MAX ? length * sizeof(wchar_t) : 0);
}

static int describe(HANDLE handle, struct stat *status) {
    DWORD type = GetFileType(handle);
    if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE) {
        *status = (struct stat){.st_mode = type == FILE_TYPE_CHAR ? S_IFCHR : S_IFIFO};
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION info;
    FILE_BASIC_INFO basic;
    if (!GetFileInformationByHandle(handle, &info) ||
        !GetFileInformationByHandleEx(handle, FileBasicInfo, &basic, sizeof basic))
        return api_fail();
    *status = (struct stat){
        .st_dev = info.dwVolumeSerialNumber,
        .st_ino = file_number(handle, &info),
        .st_mode =
            info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR | 0777 : S_IFREG | 0666,
        .st_nlink = info.nNumberOfLinks,
        .st_size = (off_t)info.nFileSizeHigh << 32 | info.nFileSizeLow,
        .st_atim = to_timespec(basic.LastAccessTime),
        .st_mtim = to_timespec(basic.LastWriteTime),
        .st_ctim = to_timespec(basic.ChangeTime.QuadPart ? basic.ChangeTime : basic.LastWriteTime),
    };
    return 0;
}

/* An open file that cannot be described, such as one that Wine inherits, counts as a pipe. */
int fstat(int file, struct stat *status) {
    *status = (struct stat){.st_mode = S_IFIFO};
    return describe(api_handle(file), status) == 0 || GetFileType(api_handle(file)) ? 0 : -1;
}

int stat(const char *path, struct stat *status) {
    HANDLE handle = api_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (handle == INVALID_HANDLE_VALUE)
        return -1;
    int result = describe(handle, status);
    CloseHandle(handle);
    return result;
}

/* The library's own takes NUL for a terminal. */
int isatty(int file) {
    DWORD mode;
    return GetConsoleMode(api_handle(file), &mode);
}

int ftruncate(int file, off_t length) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = length};
    return SetFileInformationByHandle(api_handle(file), FileEndOfFileInfo, &end, sizeof end)
               ? 0
               : api_fail();
}

/* A file takes its room as it grows. Asking for less than its size would cut it. */
int fallocate(int file, int mode, off_t offset, off_t length) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return -1;
    if (offset + length <= status.st_size)
        return 0;
    if (mode != FALLOC_FL_KEEP_SIZE)
        return ftruncate(file, offset + length);
    return ftruncate(file, offset + length) == 0 ? ftruncate(file, status.st_size) : -1;
}

int posix_fallocate(int file, off_t offset, off_t length) {
    return fallocate(file, 0, offset, length) == 0 ? 0 : errno;
}

int fsync(int file) {
    return FlushFileBuffers(api_handle(file)) ? 0 : api_fail();
}

/* Windows's locks forbid reading and writing, so this one is on a byte that no file reaches. */
int flock(int file, int operation) {
    OVERLAPPED place = {.OffsetHigh = 1U << 30};
    DWORD flags = (operation & LOCK_EX ? LOCKFILE_EXCLUSIVE_LOCK : 0) |
                  (operation & LOCK_NB ? LOCKFILE_FAIL_IMMEDIATELY : 0);
    if (LockFileEx(api_handle(file), flags, 0, 1, 0, &place))
        return 0;
    api_fail();
    errno = errno == EBUSY ? EWOULDBLOCK : errno;
    return -1;
}

/* 0 leaves a time as it is. */
static LARGE_INTEGER to_ticks(struct timespec time) {
    if (time.tv_nsec == UTIME_OMIT)
        return (LARGE_INTEGER){0};
    if (time.tv_nsec == UTIME_NOW)
        clock_gettime(CLOCK_REALTIME, &time);
    return (LARGE_INTEGER){.QuadPart = (time.tv_sec + SECONDS_BEFORE_1970) * TICKS_A_SECOND +
                                       time.tv_nsec / 100};
}

int futimens(int file, const struct timespec times[2]) {
    HANDLE handle = ReOpenFile(api_handle(file), FILE_WRITE_ATTRIBUTES, SHARE_ALL, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return api_fail();
    FILE_BASIC_INFO basic = {.LastAccessTime = to_ticks(times[0]),
                             .LastWriteTime = to_ticks(times[1])};
    int result =
        SetFileInformationByHandle(handle, FileBasicInfo, &basic, sizeof basic) ? 0 : api_fail();
    CloseHandle(handle);
    return result;
}
