/* Reads variables, and finds the user's folders. */
#include "cli/environment.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/environment.h"
#include "base/os/path.h"

const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* cron and systemd may start us without HOME. */
const char *home_folder(Arena *arena) {
    const char *home = setting("HOME");
    home = home ? home : environment_home_folder();
    return home ? path_with_slashes(arena_copy(arena, home, strlen(home))) : NULL;
}

/* A leading tilde reaches us from .env files and service units, where no shell expands it. */
const char *path_setting(Arena *arena, const char *variable) {
    const char *value = setting(variable);
    const char *path = value ? path_with_slashes(arena_copy(arena, value, strlen(value))) : NULL;
    return path && strncmp(path, "~/", 2) == 0 ? path_join(arena, home_folder(arena), path + 2)
                                               : path;
}

const char *xdg_folder(Arena *arena, const char *variable, const char *under_home) {
    const char *folder = path_setting(arena, variable);
    return folder ? folder : path_join(arena, home_folder(arena), under_home);
}

const char *user_cache(Arena *arena) {
    return xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
}

char *own_cache_folder(void) {
    Arena arena = {0};
    const char *folder = path_setting(&arena, "EXTRACT_CACHE");
    if (!folder)
        folder = path_join(&arena, user_cache(&arena), "extract");
    Error ignored;
    bool exists = folder && make_parents(path_join(&arena, folder, ""), 0700, &ignored);
    char *copy = exists ? strdup(folder) : NULL;
    arena_free(&arena);
    return copy;
}

bool make_parents(const char *path, mode_t mode, Error *error) {
    if (!path)
        return fail(error, "there is no home folder to keep files in; set HOME");
    char folder[PATH_MAX];
    if ((size_t)snprintf(folder, sizeof folder, "%s", path) >= sizeof folder)
        return fail(error, "the path is too long: %s", path);
    for (char *slash = strchr(folder + path_root_length(folder), '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int cause = mkdir(folder, mode) == 0 || errno == EEXIST ? ENOTDIR : errno;
        struct stat status;
        if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            return fail(error, "cannot create the folder %s: %s", folder, strerror(cause));
        *slash = '/';
    }
    return true;
}
