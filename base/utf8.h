/* Single characters of UTF-8, through ICU's macros. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* The code point at *at, which is below `length` and moves past it; negative for broken UTF-8. */
int32_t utf8_next(const char *text, size_t length, size_t *at);
/* Writes one to four bytes and returns their count. */
size_t utf8_put(char *bytes, uint32_t code_point);
/* The code points in valid UTF-8. */
size_t utf8_count(const char *text, size_t length);

#endif
