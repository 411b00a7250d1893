/* Schoolbook arithmetic in base 10^9. */
#include "extraction/checks/arithmetic/fixed.h"

#include <stdio.h>
#include <string.h>

#include "base/json/decimal.h"

enum {
    BASE = 1000000000,
    LIMB_DIGITS = 9,
    FRACTION_LIMBS = FIXED_DECIMALS / LIMB_DIGITS,
    DIGITS = FIXED_LIMBS * LIMB_DIGITS,
};

Fixed fixed_from_text(const char *text, size_t length) {
    Decimal decimal = decimal_from_text(text, length);
    Fixed number = {.is_negative =
                        decimal.sign<0, .is_cut = decimal.count - decimal.exponent> FIXED_DECIMALS,
                    .is_too_large = decimal.exponent > DIGITS - FIXED_DECIMALS};
    int64_t places = number.is_too_large ? 0 : decimal.exponent + FIXED_DECIMALS;
    for (int64_t i = 0; i < places; i++) {
        uint32_t *limb = &number.limbs[(places - 1 - i) / LIMB_DIGITS];
        *limb = *limb * 10 + (uint32_t)decimal_digit(&decimal, i);
    }
    return number;
}

Fixed fixed_from_integer(int64_t integer) {
    Fixed number = {.is_negative = integer < 0};
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    for (size_t i = FRACTION_LIMBS; rest > 0; i++, rest /= BASE)
        number.limbs[i] = (uint32_t)(rest % BASE);
    return number;
}

static bool are_zero(const uint32_t *limbs, size_t count) {
    while (count > 0 && limbs[count - 1] == 0)
        count--;
    return count == 0;
}

static bool is_less(const uint32_t *a, const uint32_t *b, size_t count) {
    while (count > 0 && a[count - 1] == b[count - 1])
        count--;
    return count > 0 && a[count - 1] < b[count - 1];
}

/* a -= times * b, which leaves it at or above zero. */
static void take_away(uint32_t *a, const uint32_t *b, uint32_t times, size_t count) {
    uint64_t borrow = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t owed = (uint64_t)b[i] * times + borrow;
        uint32_t low = (uint32_t)(owed % BASE);
        borrow = owed / BASE + (a[i] < low);
        a[i] = a[i] < low ? a[i] + BASE - low : a[i] - low;
    }
}

static double magnitude(const uint32_t *limbs, size_t count) {
    double sum = 0;
    while (count-- > 0)
        sum = sum * BASE + limbs[count];
    return sum;
}

Fixed fixed_negate(Fixed a) {
    a.is_negative = !a.is_negative;
    return a;
}

Fixed fixed_add(Fixed a, Fixed b) {
    if (is_less(a.limbs, b.limbs, FIXED_LIMBS))
        return fixed_add(b, a);
    uint32_t carry = 0;
    if (a.is_negative != b.is_negative)
        take_away(a.limbs, b.limbs, 1, FIXED_LIMBS);
    for (size_t i = 0; a.is_negative == b.is_negative && i < FIXED_LIMBS; i++) {
        uint32_t sum = a.limbs[i] + b.limbs[i] + carry;
        carry = sum >= BASE;
        a.limbs[i] = sum - carry * BASE;
    }
    a.is_cut = false;
    a.is_too_large = carry > 0;
    return a;
}

Fixed fixed_multiply(Fixed a, Fixed b) {
    uint32_t wide[2 * FIXED_LIMBS] = {0};
    for (size_t i = 0; i < FIXED_LIMBS; i++) {
        uint64_t carry = 0;
        for (size_t j = 0; a.limbs[i] > 0 && j < FIXED_LIMBS; j++) {
            carry += (uint64_t)a.limbs[i] * b.limbs[j] + wide[i + j];
            wide[i + j] = (uint32_t)(carry % BASE);
            carry /= BASE;
        }
        wide[i + FIXED_LIMBS] = (uint32_t)carry;
    }
    Fixed product = {
        .is_negative = a.is_negative != b.is_negative,
        .is_cut = !are_zero(wide, FRACTION_LIMBS),
        .is_too_large =
            !are_zero(wide + FRACTION_LIMBS + FIXED_LIMBS, FIXED_LIMBS - FRACTION_LIMBS),
    };
    memcpy(product.limbs, wide + FRACTION_LIMBS, sizeof product.limbs);
    return product;
}

Fixed fixed_divide(Fixed a, Fixed b) {
    enum { COUNT = FIXED_LIMBS + 1 };
    uint32_t rest[COUNT] = {0}, divisor[COUNT] = {0};
    memcpy(divisor, b.limbs, sizeof b.limbs);
    double size = magnitude(divisor, COUNT);
    Fixed quotient = {.is_negative = a.is_negative != b.is_negative};
    for (size_t i = FIXED_LIMBS + FRACTION_LIMBS; i-- > 0;) {
        memmove(rest + 1, rest, sizeof b.limbs);
        rest[0] = i < FRACTION_LIMBS ? 0 : a.limbs[i - FRACTION_LIMBS];
        /* The estimate is off by at most one, either way. */
        uint32_t limb = (uint32_t)(magnitude(rest, COUNT) / size);
        limb -= limb > 0;
        take_away(rest, divisor, limb, COUNT);
        for (; !is_less(rest, divisor, COUNT); limb++)
            take_away(rest, divisor, 1, COUNT);
        if (i < FIXED_LIMBS)
            quotient.limbs[i] = limb;
        else
            quotient.is_too_large |= limb > 0;
    }
    quotient.is_cut = !are_zero(rest, COUNT);
    return quotient;
}

int fixed_sign(Fixed a) {
    return are_zero(a.limbs, FIXED_LIMBS) ? 0 : a.is_negative ? -1 : 1;
}

double fixed_to_double(Fixed a) {
    return (a.is_negative ? -FIXED_EPSILON : FIXED_EPSILON) * magnitude(a.limbs, FIXED_LIMBS);
}

void fixed_write(Fixed a, int least, int most, char text[FIXED_TEXT_SIZE]) {
    enum { POINT = DIGITS - FIXED_DECIMALS };
    char digits[DIGITS + 1];
    for (size_t i = 0; i < FIXED_LIMBS; i++)
        snprintf(digits + i * LIMB_DIGITS, LIMB_DIGITS + 1, "%09u",
                 a.limbs[FIXED_LIMBS - 1 - i] % BASE);
    int first = 0, decimals = FIXED_DECIMALS;
    while (first < POINT - 1 && digits[first] == '0')
        first++;
    while (decimals > 0 && decimals > least && digits[POINT + decimals - 1] == '0')
        decimals--;
    snprintf(text, FIXED_TEXT_SIZE, "%s%.*s%s%.*s%s", fixed_sign(a) < 0 ? "-" : "", POINT - first,
             digits + first, decimals > 0 ? "." : "", decimals < most ? decimals : most,
             digits + POINT, decimals > most ? "..." : "");
}
