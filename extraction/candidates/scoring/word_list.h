/* A document's words, with their shapes, classes, gaps and cells. */
#ifndef EXTRACTION_CANDIDATES_SCORING_WORD_LIST_H
#define EXTRACTION_CANDIDATES_SCORING_WORD_LIST_H

#include "extraction/candidates/passages.h"
#include "extraction/candidates/scoring/text_word.h"
#include "extraction/values/values.h"

typedef struct {
    const char *text;
    const Passages *passages;
    const WordClasses *classes;
    const TextWord *words; /* [count + 1]; the last marks the end of the text */
    size_t count;
    const WordCell *cells; /* [cell_count + 1], likewise */
    size_t cell_count, line_count;
    const uint32_t *word_of; /* [passages->count + 1]: the word that has each letter */
} WordList;

/* The result lives in the arena. False without memory. */
bool word_list_read(const char *text, size_t length, const Passages *passages, const Values *values,
                    const WordClasses *classes, Arena *arena, WordList *list);

/* The first word that ends after the offset, or `count`. */
size_t word_list_find(const WordList *list, size_t offset);

/* Alike for "rate", "rates" and "rated". The letters are a passage's. */
uint32_t stem_of(const char *letters, size_t count);

static inline size_t word_letter_count(const TextWord *word) {
    return word[1].letter - word->letter;
}

#endif
