/* Named lists of words, such as those that mean "total", and the search for them in a text. */
#ifndef EXTRACTION_PROFILE_WORD_CLASSES_H
#define EXTRACTION_PROFILE_WORD_CLASSES_H

#include "extraction/profile/weights.h"

enum { MAX_WORD_CLASSES = 54, MAX_STEM_BYTES = 48, STEM_BUCKETS = 1024 };

typedef uint64_t ClassSet; /* a bit for each class */

/* With a space at each end at which the word must end. */
typedef struct Stem {
    const char *text;
    size_t length;
    ClassSet classes;
    const struct Stem *next; /* in its bucket */
} Stem;

typedef struct {
    Atom names[MAX_WORD_CLASSES]; /* [count], each with "@" before it */
    size_t count;
    const Stem *buckets[STEM_BUCKETS]; /* by their first three bytes */
} WordClasses;

/* From an object like {"total": ["total*", "*summe*", "amount due"]}, which may be NULL. */
bool word_classes_read(const Json *object, Arena *arena, WordClasses *classes, Error *error);

/* 0 if there is no class of that name. */
ClassSet word_class(const WordClasses *classes, const char *name);

/* The first stem that the text starts with, or with `after` the next one; NULL if there is none.
 * The text is in lower case, has one space around each word, and ends in a NUL. */
const Stem *word_classes_match(const WordClasses *classes, const char *text, const Stem *after);
/* The classes of all stems within such a text. */
ClassSet word_classes_in(const WordClasses *classes, const char *text);

#endif
