/* Single characters of UTF-8. */
#include "base/utf8.h"

#include <unicode/utf8.h>

int32_t utf8_next(const char *text, size_t length, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text + *at;
    int32_t left = length - *at < U8_MAX_LENGTH ? (int32_t)(length - *at) : U8_MAX_LENGTH;
    int32_t used = 0;
    UChar32 code_point = 0;
    U8_NEXT(bytes, used, left, code_point);
    *at += (size_t)used;
    return code_point;
}

size_t utf8_put(char *bytes, uint32_t code_point) {
    size_t length = 0;
    U8_APPEND_UNSAFE((uint8_t *)bytes, length, code_point);
    return length;
}

size_t utf8_count(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !U8_IS_TRAIL(text[i]);
    return count;
}
