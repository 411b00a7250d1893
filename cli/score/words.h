/* Compares texts as words: without case, spacing, and the punctuation of sentences. */
#ifndef CLI_SCORE_WORDS_H
#define CLI_SCORE_WORDS_H

#include <stdint.h>

#include "cli/status.h"

/* What a character is to the comparison. */
typedef enum {
    ROLE_LETTER, /* also a digit, or a sign such as # or % */
    ROLE_SPACE,
    ROLE_OPTIONAL_MARK, /* punctuation that can be left out where it stands */
    ROLE_NEEDED_MARK,
    ROLE_NUMBER_MARK, /* a point or comma inside or at the start of a number */
} Role;

typedef struct {
    int32_t code;
    Role role;
} Character;

typedef struct {
    const Character *characters; /* [count] */
    size_t count;
} Words;

/* `folded` is as fold_text gives it. The result lives in the arena. */
Words words_read(Arena *arena, const char *folded, size_t length);
bool words_same(const Words *a, const Words *b);
/* Without marks, words that are the same have the same hash. With the needed marks, most do. */
uint64_t words_hash(const Words *words, bool with_marks);

#endif
