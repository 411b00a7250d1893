/* Files and folders, by name. A call that fails sets errno. */
#ifndef BASE_OS_PATH_H
#define BASE_OS_PATH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/os/system.h"

/* With the NUL. */
enum { MAX_PATH_BYTES = 4096, MAX_FILE_NAME_BYTES = BY_SYSTEM(256, 768) };

/* Paths are split at slashes. Where the system also has another separator, this replaces it in a
 * path that a user gave. Returns `path`, which may be NULL. */
char *path_with_slashes(char *path);
/* The length of "/", "C:/" or "//server/share/" at its start; 0 if the path is relative. */
size_t path_root_length(const char *path);
/* What follows the last separator. */
const char *path_file_name(const char *path);
/* The absolute path without links, written to `resolved`; or on failure `path` itself. */
const char *path_resolve(const char *path, char resolved[MAX_PATH_BYTES]);
/* Whether the text fits a pattern with *, ? and [...], in which a separator is not special. */
bool wildcard_matches(const char *pattern, const char *text, bool ignore_case);

/* A link that leads nowhere exists. */
bool path_exists(const char *path);
bool path_is_read_writable(const char *path);
/* Replaces `to` in one step. */
bool path_rename(const char *from, const char *to);
bool path_remove(const char *path);

/* Makes each missing folder that a separator follows in `path`, private to the user. */
void folder_make_parents(const char *path);
/* What the user may still write to the folder's disk; infinite if that is not known. */
double folder_free_bytes(const char *path);

typedef struct {
    const char **names;
    size_t count;
} FolderList;

/* The names that do not start with a dot, in the order of strcmp. Empty on failure. */
bool folder_list(Arena *arena, const char *path, FolderList *list);

#endif
