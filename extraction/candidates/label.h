/* Finds a field's name in the text before a value. */
#ifndef EXTRACTION_CANDIDATES_LABEL_H
#define EXTRACTION_CANDIDATES_LABEL_H

#include <stddef.h>

/* How many words of a field's name start a word on the line, shortly before `offset`. */
size_t label_words_before(const char *text, size_t offset, const char *label);

#endif
