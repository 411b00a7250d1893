/* Runs of a document's words, looked up by their letters and digits alone. */
#ifndef EXTRACTION_CANDIDATES_PASSAGES_H
#define EXTRACTION_CANDIDATES_PASSAGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "extraction/values/locate.h"

enum { MAX_PASSAGE = 256 }; /* letters */

/* What lies between two letters, from the likeliest edge of a value to the least. */
typedef enum {
    GAP_FIELD,   /* the end of a line, a column or a label */
    GAP_WORD,    /* a space or punctuation */
    GAP_RUNS_ON, /* a line's or a column's end, but after a comma or an ampersand */
    GAP_NONE,
} Gap;

/* Letters are the text's bytes, less ASCII spaces and punctuation, with ASCII in lower case. */
typedef struct {
    const char *letters;     /* [count], then a NUL */
    const uint32_t *offsets; /* [count], in the text */
    const uint8_t *gaps;     /* [count + 1]: the Gap before each */
    size_t count;
    const uint32_t *starts; /* [start_count]: where words start, in order of what follows */
    size_t start_count;
} Passages;

/* A NUL follows the text. The result lives in the arena. False without memory. */
bool passages_index(const char *text, size_t length, Arena *arena, Passages *passages);

/* The byte as a letter, or 0. */
char passage_letter(char byte);

/* Indexes into `starts`. */
typedef struct {
    size_t first, end;
} StartRange;

/* The words at which these letters start. */
StartRange passages_starting(const Passages *passages, const char *letters, size_t count);

typedef struct {
    Gap before, after; /* `before` is GAP_NONE if the letters stand at no word's start */
    TextSpan span;
    const uint8_t *gaps; /* before each of its letters, and after the last */
} Passage;

/* The occurrence of 1 to MAX_PASSAGE letters with the best edges; its end counts only if `whole`.
 */
Passage passages_find(const Passages *passages, const char *letters, size_t count, bool whole);

#endif
