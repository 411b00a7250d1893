/* Takes and releases the lock of an output file. */
#include "cli/output/file/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The run that held the lock may have removed the file. */
static bool is_at_path(int file, const char *path) {
    struct stat opened, named;
    return fstat(file, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* Waits for a second, since a run that was just killed may still hold the lock. */
int lock_take(const char *path) {
    enum { TRIES = 100, PAUSE_MICROSECONDS = 10000 };
    for (int i = 0; i < TRIES; i++, usleep(PAUSE_MICROSECONDS)) {
        int file =
            open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
        if (file < 0 || ((flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                         is_at_path(file, path)))
            return file;
        close(file);
    }
    errno = EWOULDBLOCK;
    return -1;
}

void lock_release(int file, const char *path) {
    if (lseek(file, 0, SEEK_END) == 0 && is_at_path(file, path))
        unlink(path);
    close(file);
}
