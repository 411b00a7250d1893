/* Checks number prefixes in fixed-point arithmetic that is wide enough for any number that the
 * matcher accepts. */
#include "grammar/number_rule.h"

#include <string.h>

/* digits[0] flags an overflow. */
enum { UNITS = MAX_DIGITS, LAST = 2 * MAX_DIGITS, MAX_SKIPPED_MULTIPLES = 256 };

typedef struct {
    uint8_t digits[LAST + 1];
} Magnitude;

/* The allowed magnitudes for one sign, ends included. */
typedef struct {
    Magnitude low, high;
    bool has_values;
} Side;

struct NumberRule {
    NumberRange range;
    bool is_unconstrained; /* only the syntax needs checking */
    Side positive, negative;
};

bool number_range_admits(const NumberRange *range, const Decimal *number) {
    if (range->lower.present &&
        decimal_compare(number, &range->lower.value) < range->lower.exclusive)
        return false;
    if (range->upper.present &&
        decimal_compare(&range->upper.value, number) < range->upper.exclusive)
        return false;
    for (size_t i = 0; i < range->non_steps.count; i++) {
        if (decimal_is_multiple(number, &range->non_steps.items[i]))
            return false;
    }
    return range->step.sign == 0 || decimal_is_multiple(number, &range->step);
}

static int compare(const Magnitude *a, const Magnitude *b) {
    return memcmp(a->digits, b->digits, sizeof a->digits);
}

static void add(Magnitude *magnitude, int64_t place, uint64_t amount) {
    for (; amount > 0 && place > 0; place--) {
        amount += magnitude->digits[place];
        magnitude->digits[place] = amount % 10;
        amount /= 10;
    }
    magnitude->digits[0] |= amount > 0;
}

/* The magnitude is not zero. */
static void step_down(Magnitude *magnitude) {
    int place = LAST;
    for (; place > 0 && magnitude->digits[place] == 0; place--)
        magnitude->digits[place] = 9;
    magnitude->digits[place]--;
}

/* Rounds towards zero, and returns whether that lost nothing. */
static bool to_fixed_point(Magnitude *magnitude, const Decimal *number) {
    *magnitude = (Magnitude){{number->exponent > MAX_DIGITS}};
    int64_t first = UNITS + 1 - number->exponent;
    for (int64_t i = 0; first > 0 && i < number->count && first + i <= LAST; i++)
        magnitude->digits[first + i] = (uint8_t)decimal_digit(number, i);
    return first + number->count - 1 <= LAST;
}

static void round_up_to_multiple(Magnitude *magnitude, const Decimal *step) {
    uint64_t modulus = decimal_significand(step), rest = 0;
    int64_t place = UNITS - (step->exponent - step->count);
    if (modulus == 0 || place > LAST)
        return;
    bool has_remainder = false;
    for (int64_t i = place < 0 ? 1 : place + 1; i <= LAST; i++) {
        has_remainder |= magnitude->digits[i] != 0;
        magnitude->digits[i] = 0;
    }
    add(magnitude, place, has_remainder);
    for (int64_t i = 1; modulus > 1 && i <= place; i++)
        rest = (rest * 10 + magnitude->digits[i]) % modulus;
    if (rest > 0)
        add(magnitude, place, modulus - rest);
}

static bool is_ruled_out(const NumberRange *range, const Magnitude *magnitude) {
    for (size_t i = 0; i < range->non_steps.count; i++) {
        Magnitude rounded = *magnitude;
        round_up_to_multiple(&rounded, &range->non_steps.items[i]);
        if (compare(&rounded, magnitude) == 0)
            return true;
    }
    return false;
}

/* Whether an allowed magnitude lies at or above `from` and below `end`. */
static bool has_value_between(const NumberRange *range, const Side *side, const Magnitude *from,
                              const Magnitude *end) {
    Magnitude value = compare(from, &side->low) < 0 ? side->low : *from;
    for (int i = 0; i < MAX_SKIPPED_MULTIPLES; i++) {
        round_up_to_multiple(&value, &range->step);
        if (value.digits[0] || compare(&value, end) >= 0 || compare(&value, &side->high) > 0)
            return false;
        if (!is_ruled_out(range, &value))
            return true;
        add(&value, LAST, 1);
    }
    return false;
}

/* Zero counts as positive, so a minus sign is refused if only -0 could follow it. */
static Side make_side(const NumberRange *range, int sign) {
    const Limit *near = sign > 0 ? &range->lower : &range->upper;
    const Limit *far = sign > 0 ? &range->upper : &range->lower;
    const Magnitude beyond = {{1}}, zero = {{0}};
    Side side = {.high = beyond};
    if (near->present && near->value.sign == sign) {
        bool exact = to_fixed_point(&side.low, &near->value);
        add(&side.low, LAST, !exact || near->exclusive);
    } else {
        add(&side.low, LAST, sign < 0 || (near->exclusive && near->value.sign == 0));
    }
    if (far->present) {
        if (far->value.sign == -sign || (far->value.sign == 0 && far->exclusive))
            return side;
        if (to_fixed_point(&side.high, &far->value) && far->exclusive)
            step_down(&side.high);
    }
    side.has_values = has_value_between(range, &side, &zero, &beyond);
    return side;
}

const NumberRule *number_rule_new(WorkLimit *limit, const NumberRange *range) {
    NumberRule *rule = work_alloc(limit, 1, sizeof *rule);
    const Decimal one = decimal_from_text("1", 1);
    rule->range = *range;
    rule->is_unconstrained = !range->lower.present && !range->upper.present &&
                             !range->non_steps.count &&
                             (range->step.sign == 0 ||
                              (range->plain_integer && decimal_compare(&range->step, &one) == 0));
    work_spend(limit, MAX_SKIPPED_MULTIPLES * range->non_steps.count);
    rule->positive = make_side(range, 1);
    rule->negative = make_side(range, -1);
    return rule;
}

bool number_rule_has_values(const NumberRule *rule) {
    return rule->positive.has_values || rule->negative.has_values;
}

/* `text` has digits and at most one decimal point. */
static bool allows_digits(const NumberRule *rule, const Side *side, const char *text,
                          size_t length) {
    const char *point = memchr(text, '.', length);
    bool may_grow = !point && text[0] != '0';
    Decimal number = decimal_from_text(text, length);
    int64_t last_place = UNITS + (point ? text + length - point - 1 : 0);
    /* "12" is a prefix of the numbers from 12 to 13, from 120 to 130, and so on. */
    do {
        Magnitude from, end;
        to_fixed_point(&from, &number);
        if (compare(&from, &side->high) > 0)
            return false;
        end = from;
        add(&end, last_place--, 1);
        if (has_value_between(&rule->range, side, &from, &end))
            return true;
    } while (may_grow && ++number.exponent <= MAX_DIGITS);
    return false;
}

/* Tries every way to finish the exponent. `text` has room for that. */
static bool allows_exponent(const NumberRule *rule, char *text, size_t length, size_t digits) {
    if (digits > 0 && number_rule_allows(rule, text, length))
        return true;
    bool may_sign = text[length - 1] == 'e' || text[length - 1] == 'E';
    for (const char *next = may_sign ? "+-" : "0123456789"; *next && digits < MAX_EXPONENT_DIGITS;
         next++) {
        text[length] = *next;
        if (allows_exponent(rule, text, length + 1, digits + !may_sign))
            return true;
    }
    return false;
}

bool number_rule_allows_start(const NumberRule *rule, const char *text, size_t length) {
    char last = text[length - 1];
    if (rule->range.plain_integer && (last == '.' || last == 'e' || last == 'E'))
        return false;
    if (rule->is_unconstrained)
        return true;
    if (memchr(text, 'e', length) || memchr(text, 'E', length)) {
        char copy[MAX_DIGITS + MAX_EXPONENT_DIGITS + sizeof "-.e+"];
        size_t digits = 0;
        while (text[length - 1 - digits] >= '0' && text[length - 1 - digits] <= '9')
            digits++;
        return allows_exponent(rule, memcpy(copy, text, length), length, digits);
    }
    size_t minus = text[0] == '-';
    const Side *side = minus ? &rule->negative : &rule->positive;
    return side->has_values &&
           (length == minus || allows_digits(rule, side, text + minus, length - minus));
}

bool number_rule_allows(const NumberRule *rule, const char *text, size_t length) {
    if (rule->is_unconstrained)
        return true;
    Decimal number = decimal_from_text(text, length);
    return number_range_admits(&rule->range, &number);
}
