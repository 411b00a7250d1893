/* Wraps the system calls that output files need. */
#include "cli/common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/environment.h"
#include "base/os/file.h"
#include "cli/environment.h"

bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool names_file(const char *path, const struct stat *file) {
    struct stat named;
    return path &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &named) : stat(path, &named)) == 0 &&
           is_same_file(file, &named);
}

const char *hidden_path(const char *real_path, Arena *arena, const char *ending) {
    const char *name = strrchr(real_path, '/') + 1;
    return must(
        arena_printf(arena, "%.*s.%s.%s", (int)(name - real_path), real_path, name, ending));
}

const char *find_real_path(const char *path, Arena *arena) {
    char found[PATH_MAX];
    struct stat file;
    if (stat(path, &file) == 0)
        return S_ISREG(file.st_mode) && realpath(path, found) ? must_copy(arena, found) : NULL;
    if (errno != ENOENT)
        return NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = slash ? must(arena_copy(arena, path, (size_t)(name - path))) : ".";
    ssize_t length = readlink(path, found, sizeof found - 1);
    if (length <= 0)
        return realpath(folder, found) ? must(path_join(arena, found, name)) : NULL;
    found[length] = '\0';
    return find_real_path(*found == '/' ? found : must(path_join(arena, folder, found)), arena);
}

int inherited_descriptor(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        char *end = NULL;
        long number = strncmp(path, folders[i], length) == 0 ? strtol(path + length, &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && end > path + length && !*end)
            return (int)number;
    }
    struct stat link, file;
    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode))
        for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
            if (fstat(standard, &file) == 0 && names_file(path, &file))
                return standard;
    return -1;
}

int temporary_file(void) {
    char path[PATH_MAX];
    const char *folder = setting("TMPDIR");
    snprintf(path, sizeof path, "%s/extract-XXXXXX",
             folder ? folder : environment_temporary_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

bool write_all(int file, const char *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        ssize_t written = write(file, bytes + at, length - at);
        if (written >= 0)
            at += (size_t)written;
        else if (errno == EAGAIN)
            file_await(file, true);
        else if (errno != EINTR)
            return false;
    }
    return true;
}
