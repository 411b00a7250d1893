/* Finds where a string stands in a document, and on which page and line. */
#ifndef EXTRACTION_VALUES_LOCATE_H
#define EXTRACTION_VALUES_LOCATE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* In bytes, end excluded. */
typedef struct {
    size_t start, end;
} TextSpan;

static inline bool spans_overlap(TextSpan a, TextSpan b) {
    return a.start < b.end && b.start < a.end;
}

typedef struct {
    bool found;
    TextSpan span;
    bool exact;       /* the same bytes */
    bool whole_words; /* neither end is inside a word or a run of digits */
} TextMatch;

typedef struct {
    size_t code_point; /* from 0 */
    size_t page;       /* from 1; a form feed ends a page */
    size_t line;       /* from 1, through the whole text; LF, CRLF or CR ends a line */
} TextPosition;

/* For one thread at a time. The UTF-8 text must outlive it. */
typedef struct TextIndex TextIndex;

TextIndex *text_index_open(const char *text, size_t length, Error *error);
void text_index_close(TextIndex *index);

/* Looks for the value as it is, and also ignoring case, Unicode normalisation, the style of quotes
 * and dashes, and runs of white space. Whole words count most, then exactness, then being the first
 * at or after the byte `from`, then being the first. A blank value is never found. Takes time
 * linear in text and value, and fails only for lack of memory. */
bool text_locate(TextIndex *index, const char *value, size_t length, size_t from, TextMatch *match,
                 Error *error);

/* Of the byte at `offset`, which may be the text's length. Takes constant time. */
TextPosition text_position(const TextIndex *index, size_t offset);

#endif
