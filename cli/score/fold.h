/* Removes from a text the differences of case and typography. */
#ifndef CLI_SCORE_FOLD_H
#define CLI_SCORE_FOLD_H

#include "cli/status.h"

/* Gives UTF-8 in the arena, with a NUL after it. Spaces, dashes and quotes become ASCII, and
 * ligatures and full-width forms their letters. Unlike in NFKC, 10² does not become 102, nor 1½
 * 11/2. */
const char *fold_text(Arena *arena, const char *text, size_t length, size_t *folded_length);

#endif
