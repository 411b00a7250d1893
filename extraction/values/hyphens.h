/* Soft hyphens (U+00AD). Within a word one is an invisible hint for line breaking, but many PDF
 * fonts also map the printed hyphen and the minus sign to it. */
#ifndef EXTRACTION_VALUES_HYPHENS_H
#define EXTRACTION_VALUES_HYPHENS_H

#include <stdbool.h>
#include <stddef.h>

enum { SOFT_HYPHEN_BYTES = 2 };

static inline bool is_soft_hyphen(const char *text, size_t length, size_t at) {
    return text[at] == '\xC2' && at + 1 < length && text[at + 1] == '\xAD';
}

/* Whether the soft hyphen at `at` stands for a printed "-". */
bool soft_hyphen_is_printed(const char *text, size_t length, size_t at);

#endif
