/* Files, over POSIX calls. */
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open(const char *path, OpenMode mode) {
    static const int FLAGS[] = {[OPEN_READ] = O_RDONLY | O_NONBLOCK,
                                [OPEN_PEEK] = O_RDONLY | O_NONBLOCK | O_NOATIME,
                                [OPEN_UPDATE] = O_RDWR | O_CREAT};
    return open(path, FLAGS[mode] | O_CLOEXEC, 0600);
}

int file_create_unique(char *path) {
    return mkostemp(path, O_CLOEXEC);
}

bool file_close(int file) {
    return file < 0 || close(file) == 0;
}

static bool describe(int result, const struct stat *status, FileInfo *info) {
    *info = (FileInfo){0};
    if (result != 0)
        return false;
    *info = (FileInfo){.is_regular = S_ISREG(status->st_mode),
                       .is_folder = S_ISDIR(status->st_mode),
                       .bytes = (uint64_t)status->st_size,
                       .accessed = status->st_atim.tv_sec,
                       .modified = status->st_mtim.tv_sec,
                       .modified_nanoseconds = status->st_mtim.tv_nsec,
                       .changed = status->st_ctim.tv_sec,
                       .inode = status->st_ino};
    return true;
}

bool file_info(int file, FileInfo *info) {
    struct stat status;
    return describe(fstat(file, &status), &status, info);
}

bool file_info_by_path(const char *path, FileInfo *info) {
    struct stat status;
    return describe(stat(path, &status), &status, info);
}

ptrdiff_t file_read_at(int file, void *bytes, size_t count, uint64_t offset) {
    ssize_t done;
    do
        done = pread(file, bytes, count, (off_t)offset);
    while (done < 0 && errno == EINTR);
    return done;
}

bool file_write_at(int file, const void *bytes, size_t count, uint64_t offset) {
    return pwrite(file, bytes, count, (off_t)offset) == (ssize_t)count;
}

bool file_truncate(int file, uint64_t bytes) {
    return ftruncate(file, (off_t)bytes) == 0;
}

bool file_allocate(int file, uint64_t bytes) {
    errno = posix_fallocate(file, 0, (off_t)bytes);
    return errno == 0;
}

bool file_sync(int file) {
    return fdatasync(file) == 0;
}

bool file_lock(int file, bool is_exclusive) {
    return flock(file, is_exclusive ? LOCK_EX : LOCK_SH) == 0;
}

void file_set_accessed_now(int file) {
    futimens(file, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
}

void file_set_modified(int file, int64_t seconds) {
    futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = seconds}});
}
