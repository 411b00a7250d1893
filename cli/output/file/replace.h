/* Replaces a file whole: the new content goes to `.NAME.partial`, which is then renamed. Failures
 * leave their cause in errno. */
#ifndef CLI_OUTPUT_FILE_REPLACE_H
#define CLI_OUTPUT_FILE_REPLACE_H

#include <stdint.h>

#include "cli/common/io.h"

typedef struct {
    Arena *arena;
    const char *real_path;
    mode_t mode;
    const char *partial_path; /* NULL if there is no such file now */
} Replacement;

/* Gives the descriptor for the new content, or -1. It is a temporary file's where the folder allows
 * no new file. `old` is the file to be replaced, or zeros. */
int replace_begin(Replacement *replacement, const struct stat *old);
/* Copies the file to be replaced to `.NAME.HASH.backup`. `*path` stays NULL where the folder allows
 * no new file. */
bool replace_back_up(const Replacement *replacement, uint64_t hash, const char **path);
/* Puts the `length` bytes of `file` in place. */
bool replace_commit(Replacement *replacement, int file, off_t length);
/* Removes the partial file, if it was not committed. */
void replace_end(Replacement *replacement);

#endif
