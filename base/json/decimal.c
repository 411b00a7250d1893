/* Exact comparison and divisibility of decimals. */
#include "base/json/decimal.h"

static int64_t read_exponent(const char *at, const char *end) {
    int64_t exponent = 0;
    bool negative = false;
    for (; at < end; at++) {
        negative |= *at == '-';
        if (*at >= '0' && *at <= '9')
            exponent = exponent * 10 + (*at - '0');
    }
    return negative ? -exponent : exponent;
}

Decimal decimal_from_text(const char *text, size_t length) {
    const char *at = text, *end = text + length, *point = NULL, *first = NULL, *last = NULL;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            point = at;
        } else if (*at > '0') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first)
        return (Decimal){0};
    point = point ? point : at;
    bool split = first < point && point < last;
    return (Decimal){
        .sign = *text == '-' ? -1 : 1,
        .digits = first,
        .count = last - first + 1 - split,
        .before_point = split ? point - first : INT64_MAX,
        .exponent = point - first + (point < first) + read_exponent(at, end),
    };
}

int decimal_digit(const Decimal *number, int64_t index) {
    if (index < 0 || index >= number->count)
        return 0;
    return number->digits[index + (index >= number->before_point)] - '0';
}

int decimal_compare_magnitudes(const Decimal *a, const Decimal *b) {
    if (a->sign == 0 || b->sign == 0)
        return (a->sign != 0) - (b->sign != 0);
    if (a->exponent != b->exponent)
        return a->exponent < b->exponent ? -1 : 1;
    for (int64_t i = 0; i < a->count && i < b->count; i++) {
        int difference = decimal_digit(a, i) - decimal_digit(b, i);
        if (difference != 0)
            return difference < 0 ? -1 : 1;
    }
    return (a->count > b->count) - (a->count < b->count);
}

int decimal_compare(const Decimal *a, const Decimal *b) {
    if (a->sign != b->sign)
        return a->sign < b->sign ? -1 : 1;
    return a->sign * decimal_compare_magnitudes(a, b);
}

bool decimal_is_integer(const Decimal *number) {
    return number->exponent >= number->count;
}

uint64_t decimal_significand(const Decimal *number) {
    uint64_t significand = 0;
    for (int64_t i = 0; i < number->count; i++)
        significand = significand * 10 + (uint64_t)decimal_digit(number, i);
    return significand;
}

bool decimal_is_multiple(const Decimal *number, const Decimal *step) {
    uint64_t modulus = decimal_significand(step), rest = 0;
    if (number->sign == 0 || modulus == 0)
        return number->sign == 0;
    int64_t zeros = (number->exponent - number->count) - (step->exponent - step->count);
    if (zeros < 0)
        return false;
    /* The modulus has fewer than 64 factors of two or five, so further zeros change nothing. */
    int64_t places = number->count + (zeros < 64 ? zeros : 64);
    for (int64_t i = 0; i < places; i++)
        rest = (rest * 10 + (uint64_t)decimal_digit(number, i)) % modulus;
    return rest == 0;
}
