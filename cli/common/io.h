/* Paths and descriptors of output files. Failures leave their cause in errno. */
#ifndef CLI_COMMON_IO_H
#define CLI_COMMON_IO_H

#include <sys/stat.h>

#include "cli/status.h"

/* Whether both are the same plain file. */
bool is_same_file(const struct stat *a, const struct stat *b);
/* Whether the path names that plain file. "-" is stdin, and NULL names nothing. */
bool names_file(const char *path, const struct stat *file);
/* The absolute path, without links, where a plain file is or would be created; else NULL. */
const char *find_real_path(const char *path, Arena *arena);
/* The path of the hidden file `.NAME.ending` in the same folder. */
const char *hidden_path(const char *real_path, Arena *arena, const char *ending);
/* The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. */
int inherited_descriptor(const char *path);

/* Opens an empty file without a name, in TMPDIR or /tmp. Gives a descriptor, or -1. */
int temporary_file(void);
bool write_all(int file, const char *bytes, size_t length);

#endif
