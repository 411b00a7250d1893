/* What the rest of a document says of a word: headings, repeats and wrapped lines. */
#ifndef EXTRACTION_CANDIDATES_SCORING_WORD_CONTEXT_H
#define EXTRACTION_CANDIDATES_SCORING_WORD_CONTEXT_H

#include "extraction/candidates/scoring/text_word.h"

/* Fills in `section`, `is_wrap`, `repeats` and `elsewhere` of a WordList's words and cells. False
 * without memory. */
bool word_context_find(TextWord *words, size_t count, WordCell *cells);

#endif
