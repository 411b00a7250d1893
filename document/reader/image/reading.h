/* The words of one run of OCR, and what is done to them line by line. */
#ifndef DOCUMENT_READER_IMAGE_READING_H
#define DOCUMENT_READER_IMAGE_READING_H

#include "base/arena.h"
#include "document/layout/layout.h"

/* Starts as {0}. */
typedef struct {
    Buffer words;   /* PlacedWord, in pixels, line by line; a line's words share their baseline */
    size_t found;   /* letters and digits, those in noise included */
    size_t certain; /* those of them in words that were read with confidence */
} Reading;

static inline PlacedWord *reading_words(const Reading *reading) {
    return (PlacedWord *)reading->words.data;
}

static inline size_t reading_count(const Reading *reading) {
    return reading->words.length / sizeof(PlacedWord);
}

/* Takes the words from `first` on, whose texts end in NUL, as a line: counts it, drops its noise,
 * and sets its size and baseline. */
void reading_finish_line(Reading *reading, size_t first, float baseline, Arena *texts);
/* Appends the lines of `other` that have a word which is certain. */
void reading_add_certain_lines(Reading *reading, const Reading *other);
/* Shifts, then scales. */
void move_word(PlacedWord *word, float x, float y, float scale);

#endif
