/* Classes of characters that no locale changes. Each takes a byte or a code point. */
#ifndef BASE_ASCII_H
#define BASE_ASCII_H

#include <stdbool.h>

static inline bool is_digit(int character) {
    return character >= '0' && character <= '9';
}

#endif
