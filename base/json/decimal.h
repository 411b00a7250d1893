/* Exact decimal arithmetic on the text of JSON numbers. */
#ifndef BASE_JSON_DECIMAL_H
#define BASE_JSON_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The value is 0.DIGITS times ten to `exponent`, without leading or trailing zeros in DIGITS.
 * Points into the text. */
typedef struct {
    int sign;           /* -1, 0 or 1 */
    const char *digits; /* a decimal point may stand among them, after `before_point` digits */
    int64_t count, before_point, exponent;
} Decimal;

/* The text is a JSON number, or the start of one, with at most 9 digits of exponent. */
Decimal decimal_from_text(const char *text, size_t length);
/* The digit at `index` of DIGITS; 0 outside them. */
int decimal_digit(const Decimal *number, int64_t index);
/* Both give -1, 0 or 1. */
int decimal_compare(const Decimal *a, const Decimal *b);
int decimal_compare_magnitudes(const Decimal *a, const Decimal *b);
bool decimal_is_integer(const Decimal *number);

enum { MAX_STEP_DIGITS = 18 };

/* DIGITS as a whole number; there are at most MAX_STEP_DIGITS of them. */
uint64_t decimal_significand(const Decimal *number);
/* `step` is positive and has at most MAX_STEP_DIGITS digits. */
bool decimal_is_multiple(const Decimal *number, const Decimal *step);

#endif
