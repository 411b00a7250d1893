/* Tells a printed soft hyphen from a hint for line breaking. */
#include "extraction/values/hyphens.h"

#include <stdint.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/utf8.h"

static bool word_has_digit(const char *text, size_t length, size_t at) {
    enum { MAX_REACH = 32 };
    size_t start = at;
    while (start > 0 && at - start < MAX_REACH && (unsigned char)text[start - 1] > ' ')
        start--;
    for (size_t i = start; i < length && i < at + MAX_REACH && (unsigned char)text[i] > ' '; i++)
        if (text[i] >= '0' && text[i] <= '9')
            return true;
    return false;
}

bool soft_hyphen_is_printed(const char *text, size_t length, size_t at) {
    size_t previous = at, next = at + SOFT_HYPHEN_BYTES;
    if (at == 0 || next == length)
        return true;
    do
        previous--;
    while (previous > 0 && at - previous < U8_MAX_LENGTH && U8_IS_TRAIL(text[previous]));
    int32_t before = utf8_next(text, length, &previous), after = utf8_next(text, length, &next);
    bool within_word = before >= 0 && after >= 0 &&
                       (U_GET_GC_MASK(before) & (U_GC_L_MASK | U_GC_M_MASK)) && u_isalpha(after) &&
                       !(u_islower(before) && u_isupper(after));
    return !within_word || word_has_digit(text, length, at);
}
