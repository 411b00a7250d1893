/* Decimal fixed-point numbers with 72 digits before the point and 45 after it. */
#ifndef EXTRACTION_CHECKS_ARITHMETIC_FIXED_H
#define EXTRACTION_CHECKS_ARITHMETIC_FIXED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FIXED_LIMBS = 13,
    FIXED_DECIMALS = 45,
    FIXED_TEXT_SIZE = 128,
};

/* The value of the last digit. */
#define FIXED_EPSILON 1e-45

/* {0} is zero. */
typedef struct {
    uint32_t limbs[FIXED_LIMBS]; /* nine digits each, the lowest first */
    bool is_negative;
    bool is_cut;       /* the call that made it dropped digits past the last */
    bool is_too_large; /* and so has no meaning */
} Fixed;

/* The text is a JSON number, which may have leading zeros. */
Fixed fixed_from_text(const char *text, size_t length);
Fixed fixed_from_integer(int64_t integer);

Fixed fixed_negate(Fixed a);
Fixed fixed_add(Fixed a, Fixed b);
Fixed fixed_multiply(Fixed a, Fixed b);
/* `b` is not zero. */
Fixed fixed_divide(Fixed a, Fixed b);

/* -1, 0 or 1. */
int fixed_sign(Fixed a);
double fixed_to_double(Fixed a);
/* With at least `least` decimals. Those past `most` are written as "...". */
void fixed_write(Fixed a, int least, int most, char text[FIXED_TEXT_SIZE]);

#endif
