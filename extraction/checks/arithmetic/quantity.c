/* Values are exact. Only the bounds on rounding are floating-point. */
#include "extraction/checks/arithmetic/quantity.h"

#include <math.h>
#include <stdio.h>
#include <unicode/uchar.h>

#include "base/json/decimal.h"
#include "base/utf8.h"
#include "extraction/checks/arithmetic/calendar.h"

static const double CENT = 0.01;
/* Tells a bound that is met from one that is passed, whatever the doubles' own rounding. */
static const double MARGIN = 1e-9;

static bool is_finer(double a, double b) {
    return a < b * (1 - MARGIN);
}

static double finest(double a, double b) {
    return a == 0 || b == 0 ? a + b : fmin(a, b);
}

static bool has_cents(double unit) {
    return unit > 0 && !is_finer(CENT, unit);
}

static Quantity with_value(Quantity quantity, Fixed value) {
    quantity.value = value;
    quantity.error += value.is_cut ? FIXED_EPSILON : 0;
    if (value.is_too_large)
        quantity.state = QUANTITY_TOO_LARGE;
    return quantity;
}

Quantity quantity_exact(Fixed value) {
    return with_value((Quantity){.state = QUANTITY_KNOWN}, value);
}

/* The power of ten of the last digit, by the count of those that the text shows. So 12.5 is good to
 * the cent where "12,50" is printed, and 2500000 only to 100000 for "2.5 million". */
static int64_t last_place(const Decimal *number, const char *text, size_t length) {
    int64_t digits = 0, significant = 0;
    for (size_t at = 0; at < length;) {
        int32_t digit = u_charDigitValue(utf8_next(text, length, &at));
        digits += digit >= 0;
        significant += digit > 0 || (digit == 0 && significant > 0);
    }
    if (number->sign == 0)
        return digits > 0 ? 1 - digits : 0;
    return number->exponent - (significant > number->count ? significant : number->count);
}

static bool starts_with_percent(const char *text, size_t length) {
    size_t at = 0;
    int32_t next = length > 0 ? utf8_next(text, length, &at) : 0;
    if (at < length && u_charType(next) == U_SPACE_SEPARATOR)
        next = utf8_next(text, length, &at);
    return next == '%';
}

Quantity quantity_printed(const char *number, size_t number_length, const char *printed,
                          size_t printed_length, size_t after_length) {
    Quantity quantity = quantity_exact(fixed_from_text(number, number_length));
    if (quantity.state != QUANTITY_KNOWN)
        return quantity;
    Decimal decimal = decimal_from_text(number, number_length);
    int64_t place = last_place(&decimal, printed, printed_length);
    quantity.unit = pow(10, fmax((double)place, -FIXED_DECIMALS));
    if (printed_length == 0) {
        quantity.unit = fmin(quantity.unit, CENT);
        return quantity;
    }
    bool is_scaled = place > 0;
    bool is_percent = starts_with_percent(printed + printed_length, after_length);
    quantity.term_slack = is_scaled || is_percent ? quantity.unit / 2 : 0;
    quantity.factor_unit =
        is_scaled || (has_cents(quantity.unit) && !is_percent) ? quantity.unit : 0;
    return quantity;
}

Quantity quantity_of_date(const char *text, size_t length, bool by_day) {
    Fixed days;
    return calendar_read(text, length, by_day, &days) ? quantity_exact(days)
                                                      : (Quantity){.state = QUANTITY_WRONG_TYPE};
}

Quantity quantity_negate(Quantity a) {
    a.value = fixed_negate(a.value);
    a.drift = -a.drift;
    return a;
}

Quantity quantity_add(Quantity a, Quantity b) {
    Quantity sum = {
        .state = a.state > b.state ? a.state : b.state,
        .error = a.error + b.error,
        .unit = finest(a.unit, b.unit),
        .products = a.products + b.products,
        .term_slack = a.term_slack + b.term_slack,
        .factor_unit = finest(a.factor_unit, b.factor_unit),
        .slack = a.slack + b.slack,
        .drift = a.drift + b.drift,
    };
    return sum.state == QUANTITY_KNOWN ? with_value(sum, fixed_add(a.value, b.value)) : sum;
}

/* A product of amounts in cents is not rounded to less, even if "100" is printed for 100.00. */
static Quantity start_product(Quantity a, Quantity b) {
    QuantityState first = a.state == QUANTITY_NULL ? QUANTITY_UNKNOWN : a.state;
    QuantityState second = b.state == QUANTITY_NULL ? QUANTITY_UNKNOWN : b.state;
    bool in_cents = has_cents(finest(a.factor_unit, b.factor_unit)) ||
                    (a.products > 0 && has_cents(a.unit)) || (b.products > 0 && has_cents(b.unit));
    return (Quantity){
        .state = first > second ? first : second, .unit = in_cents ? CENT : 0, .products = 1};
}

/* Only one factor is taken for rounded: that with more decimals, or else that which matters less.
 * Otherwise 1.25 hours at 80.00 could come to 100.40. */
static double factor_slack(double a, double a_unit, double b, double b_unit) {
    double of_a = a_unit / 2 * fabs(b), of_b = b_unit / 2 * fabs(a);
    if (a_unit == 0 || b_unit == 0 || !has_cents(a_unit) || !has_cents(b_unit))
        return of_a + of_b;
    return is_finer(a_unit, b_unit) ? of_a : is_finer(b_unit, a_unit) ? of_b : fmin(of_a, of_b);
}

Quantity quantity_multiply(Quantity a, Quantity b) {
    Quantity product = start_product(a, b);
    if (product.state != QUANTITY_KNOWN)
        return product;
    double x = fixed_to_double(a.value), y = fixed_to_double(b.value);
    product.error = a.error * fabs(y) + b.error * fabs(x) + a.error * b.error;
    product.slack =
        a.slack * fabs(y) + b.slack * fabs(x) + factor_slack(x, a.factor_unit, y, b.factor_unit);
    product.drift = a.drift * y + b.drift * x;
    return with_value(product, fixed_multiply(a.value, b.value));
}

Quantity quantity_divide(Quantity a, Quantity b) {
    Quantity quotient = start_product(a, b);
    if (quotient.state != QUANTITY_KNOWN)
        return quotient;
    double x = fixed_to_double(a.value), y = fixed_to_double(b.value);
    if (fabs(y) <= 2 * b.error)
        return (Quantity){.state = QUANTITY_DIVIDED_BY_ZERO};
    double ratio = fabs(x / y);
    quotient.error = (a.error + b.error * ratio) / (fabs(y) - b.error);
    quotient.slack = (a.slack + b.slack * ratio) / fabs(y) +
                     factor_slack(x, a.factor_unit, y, b.factor_unit) / (y * y);
    quotient.drift = (a.drift - b.drift * x / y) / y;
    return with_value(quotient, fixed_divide(a.value, b.value));
}

/* A value may lie half a unit from what it was rounded to. Where roundings build on each other,
 * their bound is never reached, so that 1 * 12.50 is not 12.51. */
static bool is_within(double gap, double rounding, const Quantity *difference) {
    double bound = fmax(rounding, difference->term_slack) + difference->slack;
    return gap <= rounding * (1 + MARGIN) || gap < bound * (1 - MARGIN);
}

Closeness quantity_compare(Quantity a, Quantity b) {
    Quantity difference = quantity_add(a, quantity_negate(b));
    if (difference.state != QUANTITY_KNOWN)
        return (Closeness){.order = fixed_sign(a.value), .difference = a.value};
    double gap = fixed_to_double(difference.value);
    if (fabs(gap) <= difference.error * (1 + MARGIN))
        return (Closeness){.is_close = true};
    double rounding = (double)difference.products * difference.unit / 2;
    double coarser = fmin(fmax(a.unit, b.unit), CENT);
    if (difference.products == 0 && is_finer(difference.unit, coarser))
        rounding = coarser / 2;
    bool is_close =
        is_within(fabs(gap), rounding, &difference) ||
        (difference.drift != 0 &&
         is_within(fabs(gap + difference.drift), rounding + difference.unit / 2, &difference));
    return (Closeness){gap < 0 ? -1 : 1, is_close, difference.value};
}

void quantity_write(Quantity a, bool is_date, char text[FIXED_TEXT_SIZE]) {
    enum { MAX_DECIMALS = 12 };
    if (!is_date)
        fixed_write(a.value, has_cents(a.unit) ? (int)lround(-log10(a.unit)) : 0, MAX_DECIMALS,
                    text);
    else if (!calendar_write(a.value, text))
        snprintf(text, FIXED_TEXT_SIZE, "outside the years 1 to 9999");
}
