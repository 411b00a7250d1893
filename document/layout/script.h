/* What a word's script means for its order and spacing. */
#ifndef DOCUMENT_LAYOUT_SCRIPT_H
#define DOCUMENT_LAYOUT_SCRIPT_H

#include "document/layout/placed_word.h"

/* Negative for broken UTF-8. Words are not empty. */
int32_t first_character(const PlacedWord *word);
int32_t last_character(const PlacedWord *word);
bool starts_in_lower_case(const PlacedWord *word);

/* The count of right-to-left letters, less that of left-to-right ones. */
long right_to_left_balance(const PlacedWord *words, size_t count);
/* Reorders words that stand from left to right as they are read. */
void order_logically(PlacedWord *words, size_t count, bool in_right_to_left_text);
/* Whether a space is written between two neighbours. Chinese, Japanese and Thai have none. */
bool needs_space(const PlacedWord *before, const PlacedWord *after);

#endif
