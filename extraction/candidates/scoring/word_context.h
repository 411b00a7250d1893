/* What the rest of a document says of a word: headings, repeats and wrapped lines. */
#ifndef EXTRACTION_CANDIDATES_SCORING_WORD_CONTEXT_H
#define EXTRACTION_CANDIDATES_SCORING_WORD_CONTEXT_H

#include "extraction/candidates/scoring/word_list.h"

/* Fills in `section`, `is_wrap`, `repeats` and `elsewhere` of the list's own words and cells. False
 * without memory. */
bool word_context_find(const WordList *list, TextWord *words, WordCell *cells);

#endif
