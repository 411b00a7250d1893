/* Environment variables, and the user's folders.
 *
 * Paths are built in an arena. One that cannot be had (no memory, or no home folder) is NULL, which
 * every function here passes on or reports, so that a run of calls needs one check. */
#ifndef CLI_ENVIRONMENT_H
#define CLI_ENVIRONMENT_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

/* An environment variable, or NULL if it is unset or empty. */
const char *setting(const char *variable);
const char *home_folder(Arena *arena);
/* A variable that holds a path, with the home folder for a leading tilde. */
const char *path_setting(Arena *arena, const char *variable);
/* The folder that the variable names, or else that one in the home folder. */
const char *xdg_folder(Arena *arena, const char *variable, const char *under_home);
const char *user_cache(Arena *arena);

/* The folder for packed weights: EXTRACT_CACHE, or else `extract` in the user's cache folder. It
 * is created, private to the user, if need be. The caller frees the path. NULL when there is no
 * such folder, which is no error: the program then runs without a cache. */
char *own_cache_folder(void);

/* Creates the folders that lead to a file. */
bool make_parents(const char *path, mode_t mode, Error *error);

#endif
