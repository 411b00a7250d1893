/* Paths, over POSIX calls. */
#include "base/os/path.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(MAX_PATH_BYTES >= PATH_MAX && MAX_FILE_NAME_BYTES > NAME_MAX, "room for any name");

const char *path_file_name(const char *path) {
    return basename(path);
}

const char *path_resolve(const char *path, char resolved[MAX_PATH_BYTES]) {
    return realpath(path, resolved) ? resolved : path;
}

bool wildcard_matches(const char *pattern, const char *text, bool ignore_case) {
    return fnmatch(pattern, text, ignore_case ? FNM_CASEFOLD : 0) == 0;
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_read_writable(const char *path) {
    return access(path, R_OK | W_OK) == 0;
}

bool path_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool path_remove(const char *path) {
    return unlink(path) == 0;
}

void folder_make_parents(const char *path) {
    char folder[MAX_PATH_BYTES];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (slash > path && slash - path < MAX_PATH_BYTES)
            mkdir(folder, 0700);
    }
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* Not alphasort, whose order changes with the locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool folder_list(Arena *arena, const char *path, FolderList *list) {
    *list = (FolderList){0};
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, compare_entries);
    if (count < 0)
        return false;
    const char **names = arena_alloc(arena, (size_t)count, sizeof *names);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (names && !(names[i] = arena_copy(arena, name, strlen(name))))
            names = NULL;
        free(entries[i]);
    }
    free(entries);
    if (names)
        *list = (FolderList){names, (size_t)count};
    else
        errno = ENOMEM;
    return names != NULL;
}
