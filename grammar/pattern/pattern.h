/* A schema's patterns and string formats, run by PCRE2 with ECMA-262's meaning. */
#ifndef GRAMMAR_PATTERN_PATTERN_H
#define GRAMMAR_PATTERN_PATTERN_H

#include "grammar/pattern/regex.h"

typedef struct {
    const char *name;
    const char *regex;
    size_t max_length; /* 0 if only the regex limits the length */
    /* If not NULL, this decides in place of PCRE2. A NUL follows the text. */
    bool (*check)(const char *text, size_t length);
} Format;

/* NULL if we cannot enforce a format of that name. */
const Format *format_find(const char *name);

typedef struct {
    const Regex *regex;
    const Format *format; /* or NULL */
    bool irregular;       /* no automaton can match it exactly */
    void *code;           /* PCRE2's */
} Pattern;

/* Owns compiled patterns, one for each distinct text. Starts as {0}. */
typedef struct {
    Table by_text;
    LIST(Pattern *) all;
} Patterns;

/* A NUL follows the text. Refuses what is malformed. */
const Pattern *pattern_compile(WorkLimit *limit, Patterns *owner, const char *text, size_t length);
const Pattern *pattern_of_format(WorkLimit *limit, Patterns *owner, const Format *format);
/* Compiles it to machine code, where PCRE2 can, for a pattern that will be run at every step. */
void pattern_jit_compile(const Pattern *pattern);
/* Call it before freeing the arena. */
void patterns_free(Patterns *owner);

/* One thread's memory for matching. NULL without memory. */
typedef struct PatternScratch PatternScratch;
PatternScratch *pattern_scratch_new(void);
void pattern_scratch_free(PatternScratch *scratch);

typedef enum { PATTERN_NO, PATTERN_YES, PATTERN_GAVE_UP } PatternVerdict;

/* Whether it matches anywhere in valid UTF-8. For a format, a NUL must follow the text. */
PatternVerdict pattern_search(const Pattern *pattern, PatternScratch *scratch, const char *text,
                              size_t length);
/* PATTERN_NO only if nothing that starts with the text can match. Not for formats. */
PatternVerdict pattern_search_prefix(const Pattern *pattern, PatternScratch *scratch,
                                     const char *text, size_t length);

#endif
