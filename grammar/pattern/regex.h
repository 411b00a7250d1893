/* The syntax tree of an ECMA-262 regular expression. */
#ifndef GRAMMAR_PATTERN_REGEX_H
#define GRAMMAR_PATTERN_REGEX_H

#include "grammar/pattern/charset.h"

typedef enum {
    REGEX_SET,
    REGEX_SEQUENCE,
    REGEX_CHOICE,
    REGEX_REPEAT,
    REGEX_CAPTURE,
    REGEX_START,
    REGEX_END,
    REGEX_WORD_BOUNDARY,
    REGEX_LOOK_AHEAD,
    REGEX_LOOK_BEHIND,
    REGEX_BACK_REFERENCE,
} RegexKind;

enum { REGEX_UNBOUNDED = -1 };

typedef struct Regex {
    RegexKind kind;
    CharSet set;
    LIST(const struct Regex *) parts; /* of a sequence or choice */
    const struct Regex *inner;        /* of a repeat, capture or lookaround */
    int min, max;                     /* of a repeat */
    int group;                        /* of a back-reference */
    bool negated, lazy;
} Regex;

/* Refuses what is malformed. Also reads four spellings that Python's schemas carry: a leading
 * (?i), (?P<name>...), \A and \Z. Sets *irregular for a look-behind or back-reference. */
const Regex *regex_parse(WorkLimit *limit, const char *text, size_t length, bool *irregular);

#endif
