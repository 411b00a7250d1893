/* Logits whose row the test holds. */
#ifndef TESTS_EXTRACTION_HOST_LOGITS_H
#define TESTS_EXTRACTION_HOST_LOGITS_H

#include "engine/run/logits.h"

static inline const float *whole_row(const void *row, size_t index) {
    (void)index;
    return row;
}

static inline bool gather_from_row(const void *row, size_t index, const Token *tokens, size_t count,
                                   float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = whole_row(row, index)[tokens[i]];
    return true;
}

#define HOST_LOGITS(pick, row, vocabulary)                                                         \
    (&(Logits){pick, vocabulary, whole_row, gather_from_row, row, 0})

#endif
