/* Sets of code points. */
#ifndef GRAMMAR_PATTERN_CHARSET_H
#define GRAMMAR_PATTERN_CHARSET_H

#include "grammar/work_limit.h"

enum { LAST_CODE_POINT = 0x10FFFF, FIRST_SURROGATE = 0xD800, LAST_SURROGATE = 0xDFFF };

typedef struct {
    uint32_t first, last;
} CharRange;

/* Once finished, the ranges ascend, do not touch, and hold no surrogates. */
typedef LIST(CharRange) CharSet;

void charset_add(WorkLimit *limit, CharSet *set, uint32_t first, uint32_t last);
/* Adds what ECMA-262 means by \d, \w or \s, or with a capital letter their complements. The
 * letter '.' adds what a dot matches. */
void charset_add_shorthand(WorkLimit *limit, CharSet *set, char letter);
/* Adds \p{name} or its complement. Refuses a name that Unicode lacks. */
void charset_add_property(WorkLimit *limit, CharSet *set, const char *name, bool negated);
/* Adds the other cases of the letters in the set. */
void charset_add_cases(WorkLimit *limit, CharSet *set);
void charset_finish(WorkLimit *limit, CharSet *set, bool negated);
/* The set is finished. */
bool charset_has(const CharSet *set, uint32_t code_point);

#endif
